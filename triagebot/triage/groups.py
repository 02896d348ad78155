"""The open reports that are one bug, and the bursts among them."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct

from adapters.report import Report
from triagebot.features import bursts
from triagebot.storage.predictions import Prediction
from triagebot.tasks.registry import enabled_tasks
from triagebot.terminal import progress
from triagebot.triage.context import AppContext

_TOP = 5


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


class Group(Struct, frozen=True):
    """Reports that are one bug, oldest first."""

    reports: list[Member]
    burst: int = 0  # how many of them came in a burst that is still going on
    since: datetime | None = None  # when that began


def find_groups(app: AppContext) -> list[Group]:
    """Return the bursts, then the other groups, each largest first."""
    is_open = app.config.vocabulary.is_open
    reports = {report.id: report for report in app.history.each() if is_open(report)}
    ties = {id: _ties(app, reports[id]) for id in progress(reports, "Comparing", len(reports))}
    members = _components(reports, ties)
    while gone := app.verify({id for group in members for id in group}):
        reports = {id: report for id, report in reports.items() if id not in gone}
        members = _components(reports, ties)
    groups = [_group(app, [reports[id] for id in ids], ties) for ids in members]
    return sorted(groups, key=lambda g: (-g.burst, -len(g.reports), -_strength(g)))


def _ties(app: AppContext, report: Report) -> list[Prediction]:
    tasks = [task for task in enabled_tasks(app.config) if task.finds_groups]
    suggestion = app.engine.suggest(report, now=app.now, top=_TOP, tasks=tasks)
    return [tie for task in tasks for tie in task.same_bug(suggestion.of(task.name))]


def _components(
    reports: Mapping[str, Report], ties: Mapping[str, Iterable[Prediction]]
) -> list[list[str]]:
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(reports)
    for id in reports:
        for tie in ties[id]:
            if tie.report in reports:
                sets.merge(id, tie.report)
    groups: dict[str, list[str]] = {}
    for id in reports:
        groups.setdefault(sets[id], []).append(id)
    return [ids for ids in groups.values() if len(ids) > 1]


def _group(app: AppContext, reports: list[Report], ties: Mapping[str, list[Prediction]]) -> Group:
    names = {report.id: report.name for report in reports}

    def member(report: Report) -> Member:
        facts = report.id, report.name, app.url(report), report.created, report.summary
        tie = next((tie for tie in ties[report.id] if tie.report in names), None)
        if tie is None or tie.report is None:
            return Member(*facts, report.assignee)
        reason = next((reason.text for reason in tie.reasons if not reason.reports), "one burst")
        chance = tie.probability if app.card.calibrated(tie.kind) else None
        return Member(*facts, report.assignee, chance, f"with {names[tie.report]}: {reason}")

    times = bursts.burst(report.created for report in reports)
    if times and app.now - times[-1] <= bursts.WINDOW:
        return Group([*map(member, reports)], len(times), times[0])
    return Group([*map(member, reports)])


def _strength(group: Group) -> float:
    return max(member.probability or bool(member.why) for member in group.reports)
