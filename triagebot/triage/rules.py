"""Which reports are the bot's to answer."""

from collections.abc import Collection, Mapping

from adapters.report import Person, Report
from triagebot.config import Config
from triagebot.config.vocabulary import among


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


def is_live(report: Report, config: Config) -> bool:
    products = config.answer.live_products
    return not config.dry_run and (not products or among(report.product, products))
