"""The open, untriaged reports, each with what the bot would say of it now."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal

import structlog
from msgspec import Struct

from adapters.report import Report
from adapters.tracker import Defaults, TrackerError
from triagebot.config.mistakes import nearest
from triagebot.config.vocabulary import Vocabulary
from triagebot.desk.candidates import standing
from triagebot.desk.desk import Desk
from triagebot.errors import UserError
from triagebot.terminal import progress
from triagebot.triage import policy, rules

Order = Literal["severe", "oldest"]


class Duplicate(Struct, frozen=True):
    name: str
    url: str | None
    summary: str
    state: str
    likely: bool  # else only similar
    probability: float | None  # None where it is not calibrated
    why: str


class Level(Struct, frozen=True):
    level: str
    upwards: bool
    probability: float
    why: str


class Fixer(Struct, frozen=True):
    name: str
    display_name: str
    probability: float
    why: str


class Entry(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    url: str | None
    created: datetime
    product: str | None
    component: str | None
    summary: str
    severity: str | None
    suggested_severity: Level | None
    duplicates: tuple[Duplicate, ...]
    fixers: tuple[Fixer, ...]
    checked: datetime | None = None  # when the tracker last showed all of this to be public

    @property
    def place(self) -> str:
        return " / ".join(filter(None, (self.product, self.component)))


def build(
    desk: Desk,
    *,
    products: Sequence[str] = (),
    components: Sequence[str] = (),
    order: Order = "severe",
    limit: int | None = None,
) -> tuple[list[Entry], int]:
    """The first `limit` entries, and the length of the whole queue."""
    waiting = _waiting(desk, products, components)
    gone = desk.verify([report.id for report in waiting])
    waiting = [report for report in waiting if report.id not in gone]
    # Which are the most severe is known only once all are answered.
    asked = waiting[:limit] if order == "oldest" else waiting
    adviser = _Adviser(desk)
    plans = {r.id: adviser.plan(r) for r in progress(asked, "Answering", len(asked))}
    while desk.verify({id for plan in plans.values() for id in plan.cited}):
        desk.engine.refresh()
        for report in asked:
            if not all(map(desk.history.get, plans[report.id].cited)):
                plans[report.id] = adviser.plan(report)
    entries = [adviser.entry(r, plans[r.id]) for r in asked if desk.history.get(r.id)]
    if order == "severe":  # the sort is stable, so equals stay oldest first
        entries.sort(key=lambda entry: urgency(entry, desk.config.vocabulary))
    return entries[:limit], len(waiting)


def urgency(entry: Entry, vocabulary: Vocabulary) -> tuple[float, float]:
    """Lowest first: the level, as raised where the bot suggests so, then how sure that is."""
    hint = entry.suggested_severity
    level, chance = (hint.level, hint.probability) if hint and hint.upwards else (entry.severity, 1)
    rank: float | None = vocabulary.rank(level)
    if rank is None:  # an unrated report counts as middling, and a wish comes last
        rank = len(vocabulary.severities) / (2 if vocabulary.is_unset(level) else 1)
    return rank, -chance


def _waiting(desk: Desk, products: Sequence[str], components: Sequence[str]) -> list[Report]:
    """Oldest first. The rest of the history passes by without being held."""
    history = desk.history
    bots, people = history.own_accounts(), history.people()
    known_products, known_components, waiting = set(), set(), []
    for report in progress(history.each(), "Reading the history", len(history)):
        known_products.add(report.product)
        if products and not rules.among(report.product, products):
            continue
        known_components.add(report.component)
        if components and not rules.among(report.component, components):
            continue
        if not rules.why_not_new(report, desk.config, bots, people):
            waiting.append(report)
    _check_names("product", products, known_products)
    _check_names("component", components, known_components)
    return waiting


def _check_names(kind: str, wanted: Sequence[str], seen: Collection[str | None]) -> None:
    """A misspelt name is refused, since an empty queue would pass for good news."""
    known = sorted(filter(None, seen))
    for name in wanted:
        if not rules.among(name, known):
            mend = f'the nearest is "{nearest(name, known)}"' if known else f"leave out --{kind}"
            raise UserError(f'no stored report is in the {kind} "{name}": {mend}')


class _Adviser:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._card = desk.card
        self._roster = desk.roster()
        self._tracker_answers = not desk.unreachable

    def entry(self, report: Report, plan: policy.Plan) -> Entry:
        level = plan.severity
        return Entry(
            id=report.id,
            name=report.name,
            url=self._url(report),
            created=report.created,
            product=report.product,
            component=report.component,
            summary=report.summary,
            severity=report.severity,
            suggested_severity=(
                Level(level.level, level.upwards, level.probability, _words(level.why))
                if level
                else None
            ),
            duplicates=tuple(
                self._duplicate(match, match in plan.likely)
                for match in (*plan.likely, *plan.similar)
            ),
            fixers=tuple(
                Fixer(f.name, f.display_name, f.probability, _words(f.why)) for f in plan.fixers
            ),
            checked=self._desk.checked({report.id, *plan.cited}),
        )

    def plan(self, report: Report) -> policy.Plan:
        desk, config = self._desk, self._desk.config
        citable = policy.citable(desk.history.get, desk.tracker, report)
        suggestion = desk.engine.suggest(report, now=desk.now, top=policy.depth(config))
        defaults = self._defaults(report)
        return policy.plan(report, suggestion, self._card, config, self._roster, citable, defaults)

    def _defaults(self, report: Report) -> Defaults:
        """Only the tracker knows whether a person holds the report by default or by choice."""
        held = report.assignee and not self._roster.not_a_person(report.assignee)
        if held and self._tracker_answers:
            try:
                return self._desk.tracker.defaults(report)
            except TrackerError as error:
                self._tracker_answers = False
                structlog.get_logger().warning(
                    "no fixers are shown for reports that a default assignee holds", cause=error
                )
        return Defaults()

    def _duplicate(self, match: policy.Match, likely: bool) -> Duplicate:
        other, why = match.report, _words(match.why)
        url = self._url(other)
        return Duplicate(
            other.name, url, other.summary, standing(other), likely, match.probability, why
        )

    def _url(self, report: Report) -> str | None:
        url = self._desk.tracker.url(report)
        return url if url and url.lower().startswith(("https://", "http://")) else None


def _words(why: policy.Why | None) -> str:
    return f"{why.text} {', '.join(r.name for r in why.reports)}".strip() if why else ""
