"""Which reports are the bot's to answer."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from adapters.report import TRIAGE_FIELDS, Person, Report
from triagebot.config import Config
from triagebot.config.vocabulary import among
from triagebot.storage.history import History
from triagebot.storage.team import Team

_WATCHING = frozenset({"cc", "watchers", "votes"})  # no triage, whoever does it


@dataclass(frozen=True)
class Participants:
    """What is known about the accounts that appear on reports."""

    bots: Collection[str]
    people: Mapping[str, Person]
    team: Team

    @classmethod
    def of(cls, history: History) -> "Participants":
        return cls(history.own_accounts(), history.people(), history.team)

    @classmethod
    def remembered(cls, history: History) -> "Participants":
        """Read each account only once, for a pass over many reports."""
        return cls(history.own_accounts(), history.people().remembered(), history.team)

    def is_robot(self, name: str, config: Config) -> bool:
        person = self.people.get(name)
        is_app = person is not None and not person.human and not person.customer
        return is_app or config.vocabulary.is_named_like_inbox(name)


def why_not_due(report: Report, config: Config) -> str | None:
    """Name the setting that leaves the report out, if any does."""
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


def why_not_new(report: Report, config: Config, participants: Participants) -> str | None:
    """Say why a report no longer awaits triage, if it does not.

    Triage is a change of a triage field, or anything but watching by one of the team. The
    reporter, a robot and a bystander who says "me too" leave a report new.
    """
    if not config.vocabulary.is_open(report):
        return "it is closed"
    triage = next(triage_acts(report, config, participants), None)
    if triage and triage[1] in TRIAGE_FIELDS:
        return f"a person has changed its {triage[1]}"
    return "one of the team has taken it up" if triage else None


def triage_acts(
    report: Report, config: Config, participants: Participants
) -> Iterator[tuple[datetime, str]]:
    """Yield when people triaged the report, each time with the field, in no order."""
    for name, time, field in visits(report, participants.bots):
        if name and participants.is_robot(name, config):
            continue
        team = participants.team
        if field in TRIAGE_FIELDS or not name or team.includes(name, apart_from=report.id, at=time):
            yield time, field


def why_no_comment(report: Report, config: Config, participants: Participants) -> str | None:
    """Say why a report that is due gets no comment, whatever the models say."""
    if why := why_not_new(report, config, participants):
        return why
    by_robot = report.reporter and participants.is_robot(report.reporter, config)
    return (
        "a robot filed it, and answer.robots is off"
        if by_robot and not config.answer.robots
        else None
    )


def visits(report: Report, bots: Collection[str]) -> Iterator[tuple[str | None, datetime, str]]:
    """Yield who did what when, apart from the reporter and the bot. None is someone unnamed."""
    ignored = {report.reporter, *report.bot_accounts(bots)}
    acts = [(c.author, c.time, "comment") for c in report.comments]
    acts += [(c.who, c.time, c.field) for c in report.history or () if c.field not in _WATCHING]
    if report.filed_by:  # adding to a report that one has filed for another is no triage
        acts = [act for act in acts if act[0] != report.filed_by or act[2] in TRIAGE_FIELDS]
    return (act for act in acts if act[0] not in ignored)


def additions(report: Report) -> int:
    """Count the times that the reporter has added to the report's text."""
    edits = (c for c in report.history or () if c.field in ("summary", "description"))
    said = sum(comment.author == report.reporter for comment in report.comments)
    return said + sum(edit.who == report.reporter for edit in edits)


def may_write(report: Report, config: Config) -> bool:
    """Tell whether anything may be written to the report: a decision, or an undo."""
    products = config.answer.live_products
    return not config.dry_run and (not products or among(report.product, products))


def is_live(report: Report, config: Config) -> bool:
    """Tell whether the bot may write its own suggestions to the report."""
    return config.answer.comments and may_write(report, config)
