"""The open reports that are one bug, and the bursts among them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from adapters.report import Report
from triagebot.config import Config
from triagebot.features import bursts
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Prediction, Suggestion
from triagebot.tasks.registry import enabled_tasks
from triagebot.tasks.selection import EVEN_ODDS
from triagebot.triage.context import AppContext

Ties = Mapping[str, Sequence[Prediction]]  # by report, the older ones that are one bug with it


class Member(Struct, frozen=True):
    """One report of a group, and what ties it to an older one."""

    id: str
    name: str
    url: str | None
    created: datetime
    summary: str
    assignee: str | None
    probability: float | None = None  # None for the first, and where it is a fact or uncalibrated
    why: str = ""
    sure: bool = False  # it is tied to the first by facts, or by at least even odds each


class Group(Struct, frozen=True):
    """Reports that are one bug, oldest first."""

    reports: list[Member]
    burst: int = 0  # how many of them came in a burst that is still going on
    since: datetime | None = None  # when that began


def find_groups(app: AppContext) -> list[Group]:
    """Find the groups among all open reports, and check their members with the tracker."""
    reports = {r.id: r for r in app.history.unresolved() if app.config.vocabulary.is_open(r)}
    card, found = app.precomputed([*reports.values()])
    rejected = app.ledger.feedback.all_rejected()
    ties = {
        id: ties_of(answer.suggestion.without_values(rejected.get(id, ())), app.config)
        for id, answer in found.items()
    }
    while True:
        groups = group(reports, ties, card, app.url, app.now)
        if not (gone := app.verify({member.id for g in groups for member in g.reports})):
            return groups
        reports = {id: report for id, report in reports.items() if id not in gone}


def ties_of(suggestion: Suggestion, config: Config) -> list[Prediction]:
    tasks = enabled_tasks(config)
    return [tie for task in tasks for tie in task.same_bug(suggestion.of(task.name))]


def group(
    reports: Mapping[str, Report],
    ties: Ties,
    card: ModelCard,
    url: Callable[[Report], str | None],
    now: datetime,
) -> list[Group]:
    """Return the bursts, then the other groups, each largest first."""

    def member(report: Report, ids: set[str], certain: set[str]) -> Member:
        facts = report.id, report.name, url(report), report.created, report.summary
        own = (tie for tie in ties.get(report.id, ()) if tie.report in ids)
        tie = max(own, key=lambda tie: tie.probability, default=None)
        if tie is None or tie.report is None:
            return Member(*facts, report.assignee)
        reason = next((reason.text for reason in tie.reasons if not reason.reports), "one burst")
        chance = tie.probability if card.calibrated(tie.kind) else None
        why = f"with {reports[tie.report].name}: {reason}"
        return Member(*facts, report.assignee, chance, why, report.id in certain)

    def members(ids: set[str]) -> list[Member]:
        in_order = sorted((reports[id] for id in ids), key=_filing_order)
        certain = surely_with.get(in_order[0].id, set())
        return [member(report, ids, certain) for report in in_order]

    groups, rest = [], set(reports)
    sure = {id: [tie for tie in own if tie.probability >= EVEN_ODDS] for id, own in ties.items()}
    certainties = _connected(rest, sure)
    surely_with = {id: ids for ids in certainties for id in ids}
    for ids in certainties:
        times = bursts.burst(reports[id].created for id in ids)
        if times and now - times[-1] <= bursts.WINDOW:
            groups.append(Group(members(ids), len(times), times[0]))
            rest -= ids
    groups += (Group(members(ids)) for ids in _connected(rest, ties))
    return sorted(groups, key=lambda g: (-g.burst, -len(g.reports), -_strength(g)))


def _connected(reports: set[str], ties: Ties) -> list[set[str]]:
    sets: dict[str, set[str]] = {}
    for id, own in ties.items():
        for other in (tie.report for tie in own if id in reports and tie.report in reports):
            ours, theirs = sets.setdefault(id, {id}), sets.setdefault(other or "", {other or ""})
            smaller, larger = sorted((ours, theirs), key=len)
            if smaller is not larger:
                larger |= smaller
                sets |= dict.fromkeys(smaller, larger)
    return [ids for id, ids in sets.items() if id == min(ids)]


def _filing_order(report: Report) -> tuple[datetime, int, str]:
    return report.created, len(report.id), report.id


def _strength(group: Group) -> float:
    return max(member.probability or member.sure for member in group.reports)
