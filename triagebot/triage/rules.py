"""Which reports are the bot's to answer, and which fields are its to change."""

import re
from collections.abc import Collection, Mapping

from adapters.report import Person, Report
from triagebot.config import Config


def why_not_due(report: Report, config: Config) -> str | None:
    """The setting that leaves the report out, if any does."""
    if config.answer_from and report.created < config.answer_from:
        return "it was filed before answer_from"
    for setting, wanted, value in (
        ("tracker.products", config.tracker.products, report.product),
        ("answer.products", config.answer.products, report.product),
        ("answer.components", config.answer.components, report.component),
        ("answer.types", config.answer.types, report.type),
    ):
        if wanted and not among(value, wanted):
            return f"{setting} leaves it out"
    if among(config.answer.opt_out_label, report.labels):
        return f"it is opted out with {config.answer.opt_out_label}"
    return None


def why_not_new(
    report: Report,
    config: Config,
    bots: Collection[str],
    people: Mapping[str, Person] | None = None,
) -> str | None:
    """New means open, and not yet touched by any person but its reporter."""
    if not config.vocabulary.is_open(report):
        return "it is closed"
    for name in visitors(report, bots):
        person = people.get(name) if name and people is not None else None
        robot = name and config.vocabulary.is_named_like_inbox(name)
        if not robot and (person is None or person.human):
            return "a person other than its reporter has touched it"
    return None


def visitors(report: Report, bots: Collection[str]) -> set[str | None]:
    """Who touched the report, apart from its reporter and the bot. None is someone unnamed."""
    names = {c.author for c in report.comments} | {c.who for c in report.history or ()}
    return names - {report.reporter, *report.bot_accounts(bots)}


def set_by_others(report: Report, field: str, bots: Collection[str]) -> bool:
    """Whether anyone but the bot has changed the field since the report was filed."""
    bots = report.bot_accounts(bots)
    return any(c.field == field and c.who not in bots for c in report.history or ())


def already_knows(report: Report, other: Report) -> bool:
    """Whether the two are linked, or the report mentions the other."""
    if other.id in (*report.links, report.duplicate_of):
        return True
    if report.id in (*other.links, other.duplicate_of):
        return True
    name = re.escape(other.name)
    # A short number alone is more often a count or a version than a report.
    short = other.name.isdigit() and len(other.name) < 5
    before = (
        r"(?:\b(?:bugs?|issues?|reports?|duplicate of|id)[ =:#]*|#)" if short else r"(?<![\w.])"
    )
    text = f"{report.summary}\n{report.description or ''}"
    return re.search(rf"{before}{name}(?!\w|\.\d)", text, re.IGNORECASE) is not None


def is_live(report: Report, config: Config) -> bool:
    products = config.answer.live_products
    return not config.dry_run and (not products or among(report.product, products))


def among(value: str | None, names: Collection[str]) -> bool:
    return value is not None and value.casefold() in {name.casefold() for name in names}
