"""The open, untriaged reports, each with what the bot would say of it now."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal

import structlog
from msgspec import Struct

from adapters.report import Report
from adapters.tracker import Defaults, TrackerError
from triagebot.config.mistakes import nearest
from triagebot.config.vocabulary import among
from triagebot.errors import UserError
from triagebot.tasks.registry import TASKS
from triagebot.tasks.selection import Context, Line
from triagebot.terminal import progress
from triagebot.triage import policy, rules
from triagebot.triage.context import AppContext

Order = Literal["severe", "oldest"]


class Hint(Struct, frozen=True, kw_only=True):
    """One suggestion in the queue. `url`, `summary` and `state` are those of a cited report."""

    section: str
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
    hints: dict[str, tuple[Hint, ...]] = {}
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
    order: Order = "severe",
    limit: int | None = None,
) -> tuple[list[Entry], int]:
    """Return the first `limit` entries, and the length of the whole queue."""
    waiting = _waiting(app, products, components)
    gone = app.verify([report.id for report in waiting])
    waiting = [report for report in waiting if report.id not in gone]
    # Which are the most severe is known only once all are answered.
    asked = waiting[:limit] if order == "oldest" else waiting
    adviser = _Adviser(app)
    plans = {r.id: adviser.plan(r) for r in progress(asked, "Answering", len(asked))}
    while app.verify({id for plan in plans.values() for id in plan.cited}):
        app.engine.refresh()
        for report in asked:
            if not all(map(app.history.get, plans[report.id].cited)):
                plans[report.id] = adviser.plan(report)
    entries = [adviser.entry(r, plans[r.id]) for r in asked if app.history.get(r.id)]
    if order == "severe":  # the sort is stable, so equals stay oldest first
        entries.sort(key=lambda entry: list(entry.urgency.values()))
    return entries[:limit], len(waiting)


def standing(report: Report) -> str:
    """Say in a word or two whether a report is open, or how it ended."""
    if report.resolution and report.resolved:
        return f"{report.resolution.lower()}, {report.resolved:%Y-%m-%d}"
    return (report.resolution or report.status or "open").lower()


def _waiting(app: AppContext, products: Sequence[str], components: Sequence[str]) -> list[Report]:
    """Oldest first. The rest of the history passes by without being held."""
    history = app.history
    participants = rules.Participants.of(history)
    known_products, known_components, waiting = set(), set(), []
    for report in progress(history.each(), "Reading the history", len(history)):
        known_products.add(report.product)
        if products and not among(report.product, products):
            continue
        known_components.add(report.component)
        if components and not among(report.component, components):
            continue
        if not rules.why_not_new(report, app.config, participants):
            waiting.append(report)
    _check_names("product", products, known_products)
    _check_names("component", components, known_components)
    return waiting


def _check_names(kind: str, wanted: Sequence[str], seen: Collection[str | None]) -> None:
    """A misspelt name is refused, since an empty queue would pass for good news."""
    known = sorted(filter(None, seen))
    for name in wanted:
        if not among(name, known):
            hint = f'the nearest is "{nearest(name, known)}"' if known else f"leave out --{kind}"
            raise UserError(f'no stored report is in the {kind} "{name}": {hint}')


class _Adviser:
    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._card = app.card
        self._roster = app.roster()
        self._tracker_answers = not app.unreachable

    def entry(self, report: Report, plan: policy.Plan) -> Entry:
        lines = {name: plan.by_task.get(name, ()) for name in TASKS}
        config = self._app.config
        return Entry(
            id=report.id,
            name=report.name,
            url=self._app.url(report),
            created=report.created,
            product=report.product,
            component=report.component,
            summary=report.summary,
            severity=report.severity,
            hints={name: tuple(map(self._hint, lines[name])) for name in TASKS},
            urgency={
                name: task.urgency(report, lines[name], config) for name, task in TASKS.items()
            },
            checked=self._app.checked({report.id, *plan.cited}),
        )

    def plan(self, report: Report) -> policy.Plan:
        app, config = self._app, self._app.config
        citable = policy.citable(app.history.get, app.tracker, report)
        suggestion = app.engine.suggest(report, now=app.now, top=policy.depth(config))
        defaults = self._defaults(report)
        parts = report, suggestion, self._card, config, self._roster, citable, defaults
        return policy.plan(Context(*parts))

    def _defaults(self, report: Report) -> Defaults:
        """Only the tracker knows whether a person holds the report by default or by choice."""
        held = report.assignee and not self._roster.not_a_person(report.assignee)
        if held and self._tracker_answers:
            try:
                return self._app.tracker.defaults(report)
            except TrackerError as error:
                self._tracker_answers = False
                structlog.get_logger().warning(
                    "no fixers are shown for reports that a default assignee holds", cause=error
                )
        return Defaults()

    def _hint(self, line: Line) -> Hint:
        other, about = line.report, line.prediction.report
        cited = other or (self._app.history.get(about) if about else None)
        name = cited.name if cited else line.prediction.value
        return Hint(
            section=line.section,
            kind=line.prediction.kind,
            name=name,
            display_name=self._roster.display_name(line.account) if line.account else name,
            label=line.label or line.text,
            probability=line.probability,
            why=str(line.why or ""),
            urgent=line.urgent,
            url=self._app.url(other) if other else None,
            summary=other.summary if other else None,
            state=standing(other) if other else None,
        )
