"""The open, untriaged reports, each with the best three of every task."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache
from typing import Literal

import structlog
from msgspec import Struct

from adapters.report import Report
from adapters.tracker import Defaults, TrackerError
from triagebot.config.mistakes import nearest
from triagebot.config.vocabulary import among
from triagebot.errors import UserError
from triagebot.storage.places import RENAMES
from triagebot.tasks.registry import TASKS
from triagebot.tasks.selection import Line
from triagebot.triage import policy, rules
from triagebot.triage.advice import BEST, Advice, Adviser, advise, standing
from triagebot.triage.awaiting import awaits_triage, snoozed_until
from triagebot.triage.context import AppContext
from triagebot.triage.precomputed import Precomputed

Order = Literal["severe", "oldest"]


class Hint(Struct, frozen=True, kw_only=True):
    """One suggestion in the queue. `url`, `summary` and `state` are those of a cited report."""

    section: str  # of the comment; empty for one that is not sure enough
    kind: str
    name: str  # the predicted value, or the cited report's name
    display_name: str  # the same, but for a person
    label: str
    probability: float | None  # None where it is not calibrated
    why: str
    urgent: bool = False
    url: str | None = None
    summary: str | None = None
    state: str | None = None


class Entry(Struct, frozen=True, kw_only=True):
    """One report in the queue, with each task's hints."""

    id: str
    name: str
    url: str | None
    created: datetime
    product: str | None
    component: str | None
    summary: str
    severity: str | None
    status: str | None = None
    assignee: str | None = None
    reporter: str | None = None
    hints: dict[str, tuple[Hint, ...]] = {}  # those that are sure enough for a comment
    best: dict[str, tuple[Hint, ...]] = {}  # whatever the thresholds
    urgency: dict[str, tuple[float, ...]] = {}  # each task's part of the sort key
    checked: datetime | None = None  # when the tracker last showed all of this to be public

    @property
    def place(self) -> str:
        return " / ".join(filter(None, (self.product, self.component)))


def build(
    app: AppContext,
    *,
    products: Sequence[str] = (),
    components: Sequence[str] = (),
    since: datetime | None = None,
    order: Order = "severe",
    limit: int | None = None,
) -> tuple[list[Entry], int]:
    """Return the first `limit` entries, and the length of the whole queue."""
    waiting = [r for r in _waiting(app, products, components) if not since or r.created >= since]
    gone = app.verify([report.id for report in waiting])
    waiting = [report for report in waiting if report.id not in gone]
    # Which are the most severe is known only once all are answered.
    asked = waiting[:limit] if order == "oldest" else waiting
    maker = _EntryMaker(app, asked)
    if order == "severe" and limit:
        asked = sorted(asked, key=lambda r: [*maker.advice(r, best=0).urgency.values()])[:limit]
    advice = [*map(maker.advice, asked)]
    while maker.finds_changes(advice):
        advice = [maker.advice(report) for report in asked if app.history.get(report.id)]
    if order == "severe":  # the sort is stable, so equals stay oldest first
        advice.sort(key=lambda one: [*one.urgency.values()])
    return [*map(maker.entry, advice)], len(waiting)


def _waiting(app: AppContext, products: Sequence[str], components: Sequence[str]) -> list[Report]:
    """Return them oldest first."""
    history, feedback = app.history, app.ledger.feedback
    check_names("product", products, history.products())
    reports = [r for r in history.unresolved() if not products or among(r.product, products)]
    renamed = [r for r in RENAMES.read(history) or () if among(r.old, components)]
    wanted = [*components, *(rename.new for rename in renamed)]
    seen = {name for report in reports for name in report.components} | {r.old for r in renamed}
    if not all(among(name, seen) for name in components):
        others = (r for r in history.each() if not products or among(r.product, products))
        check_names("component", components, seen.union(*(r.components for r in others)))
    participants, decided = rules.Participants.remembered(history), feedback.ids()

    def awaits(report: Report) -> bool:
        own = feedback.of(report.id) if report.id in decided else ()
        is_awake = (snoozed_until(own) or app.now) <= app.now
        return is_awake and awaits_triage(report, own, app.config, participants)

    chosen = (r for r in reports if not wanted or any(among(c, wanted) for c in r.components))
    return [report for report in chosen if awaits(report)]


def check_names(kind: str, wanted: Sequence[str], seen: Collection[str | None]) -> None:
    """A misspelt name is refused, since an empty queue would pass for good news."""
    known = sorted(filter(None, seen))
    for name in wanted:
        if not among(name, known):
            hint = f'the nearest is "{nearest(name, known)}"' if known else f"leave out --{kind}"
            raise UserError(f'no stored report is in the {kind} "{name}": {hint}')


class _EntryMaker:
    def __init__(self, app: AppContext, reports: Sequence[Report]) -> None:
        self._app = app
        self._card, self._found = app.precomputed(reports)
        self._adviser = Adviser(app.config, app.history, app.ledger, self._card, app.now)
        self._rejected = app.ledger.feedback.all_rejected()
        self._get = cache(app.history.get)
        self._named: set[str] = set()
        self._tracker_answers = not app.unreachable

    def advice(self, report: Report, best: int = BEST) -> Advice:
        found, rejected = self._found[report.id], self._rejected.get(report.id, frozenset())
        citable = policy.citable(self._get, self._app.tracker, report)
        defaults = self._defaults(report, found)
        return advise(self._adviser.context(report, found, rejected, citable, defaults), best=best)

    def finds_changes(self, advice: Sequence[Advice]) -> bool:
        """Check the reports and people that would be shown, and tell whether any must go."""
        app, people = self._app, self._app.history.people()
        lines = (line for one in advice for task in one.best.values() for line in task)
        names = {line.account for line in lines if line.account} - self._named
        self._named |= names
        app.verify_people(names)
        disabled = any(name in people and not people[name].enabled for name in names)
        if not app.verify({id for one in advice for id in one.cited}) and not disabled:
            return False
        self._get.cache_clear()
        self._adviser = Adviser(app.config, app.history, app.ledger, self._card, app.now)
        return True

    def entry(self, advice: Advice) -> Entry:
        report = advice.report
        return Entry(
            id=report.id,
            name=report.name,
            url=self._app.url(report),
            created=report.created,
            product=report.product,
            component=report.component,
            summary=report.summary,
            severity=report.severity,
            status=report.status,
            assignee=report.assignee,
            reporter=report.reporter,
            hints={name: tuple(map(self._hint, advice.sure.get(name, ()))) for name in TASKS},
            best={name: tuple(map(self._hint, advice.best.get(name, ()))) for name in TASKS},
            urgency={name: advice.urgency.get(name, ()) for name in TASKS},
            checked=self._app.checked({report.id, *advice.cited}),
        )

    def _defaults(self, report: Report, found: Precomputed) -> Defaults:
        """Only the tracker knows whether a person holds the report by default or by choice."""
        held = report.assignee and not self._adviser.roster(found).not_a_person(report.assignee)
        if held and self._tracker_answers:
            try:
                return self._app.tracker.defaults(report)
            except TrackerError as error:
                self._tracker_answers = False
                structlog.get_logger().warning(
                    "no fixers stand out for reports that a default assignee holds", cause=error
                )
        return Defaults()

    def _hint(self, line: Line) -> Hint:
        other, about = line.report, line.prediction.report
        cited = other or (self._get(about) if about else None)
        name = cited.name if cited else line.prediction.value
        return Hint(
            section=line.section,
            kind=line.prediction.kind,
            name=name,
            display_name=line.label if line.account else name,
            label=line.label or line.text,
            probability=line.probability,
            why=str(line.why or ""),
            urgent=line.urgent,
            url=self._app.url(other) if other else None,
            summary=other.summary if other else None,
            state=standing(other) if other else None,
        )
