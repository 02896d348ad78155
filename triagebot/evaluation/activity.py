"""What came in over a span, how soon it was triaged, what the bot said and what people took."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from statistics import median

from msgspec import Struct

from adapters.report import Report
from triagebot.config import Config
from triagebot.config.vocabulary import among
from triagebot.errors import UserError
from triagebot.formats import out_of, span, stamp
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.feedback import Feedback
from triagebot.tasks.registry import comment_sections, enabled_tasks
from triagebot.triage import rules

_WAITS = {"Within an hour": 1, "Within a day": 24, "Within a week": 168, "Later": float("inf")}
_MOST_BARS = 62
_PLACES = 8


class Period(Struct, frozen=True):
    """The reports of a day, or of a few."""

    start: date
    filed: int
    triaged: int  # of those, by the end of the whole span


class Uptake(Struct, frozen=True):
    """What people did with one task's suggestions on the page."""

    task: str
    first: int  # decisions that took the first suggestion
    other: int  # those that took the second or third
    own: int  # those with a value that was not suggested
    rejected: int


class Activity(Struct, frozen=True, kw_only=True):
    """The figures of `triagebot report`."""

    since: datetime
    until: datetime
    product: str | None
    filed: int
    period_days: int
    periods: list[Period]
    places: dict[str, int]  # those with the most reports
    triaged: int
    median_hours: float | None  # to the first triage, among the triaged
    waits: dict[str, int]
    comments: int
    dry_comments: int
    sections: dict[str, int]  # in how many of both kinds each stood
    decisions: dict[str, int]  # made on the page, by verb
    uptake: list[Uptake]


def activity(
    config: Config,
    history: History,
    ledger: Ledger,
    since: datetime,
    until: datetime,
    product: str | None = None,
    visible: Callable[[Collection[str]], set[str]] = set,
) -> Activity:
    """Count only the reports that `visible` returns."""
    if since >= until:
        raise UserError("the span must start before it ends")
    said = [d for d in ledger.decisions.since(since) if d.time < until]
    said = [d for d in said if d.state in ("answered", "dry") and d.shown]
    feedback = [f for f in ledger.feedback.since(since) if f.time < until and not f.undone]
    filed = [report for report in history.reports(since=since) if report.created < until]
    ids = {record.id for records in (said, feedback) for record in records}
    reports = [*filed, *filter(None, map(history.get, ids - {report.id for report in filed}))]
    counted = visible([r.id for r in reports if not product or among(r.product, [product])])
    filed = [report for report in filed if report.id in counted]
    said = [decision for decision in said if decision.id in counted]
    feedback = [f for f in feedback if f.id in counted]

    hours = _hours_to_triage(filed, feedback, config, rules.Participants.remembered(history), until)
    limits = [*_WAITS.values()]
    waits = Counter(bisect_left(limits, wait) for wait in hours.values())
    days, periods = _periods(filed, hours, since, until)
    places = Counter(" / ".join(filter(None, (r.product, r.component))) or "none" for r in filed)
    shown = Counter(section for decision in said for section in decision.shown)
    return Activity(
        since=since,
        until=until,
        product=product,
        filed=len(filed),
        period_days=days,
        periods=periods,
        places=dict(places.most_common(_PLACES)),
        triaged=len(hours),
        median_hours=median(hours.values()) if hours else None,
        waits={name: waits[n] for n, name in enumerate(_WAITS)}
        | {"Not yet": len(filed) - len(hours)},
        comments=sum(decision.state == "answered" for decision in said),
        dry_comments=sum(decision.state == "dry" for decision in said),
        sections={s.title: shown[s.name] for _, s in comment_sections(config) if shown[s.name]},
        decisions=dict(Counter(f.verb for f in feedback).most_common()),
        uptake=[_uptake(task.name, feedback) for task in enabled_tasks(config)],
    )


def as_text(found: Activity) -> str:
    """Write it for a mail."""
    return "\n".join(_lines(found))


def _lines(found: Activity) -> Iterator[str]:
    def counts(table: dict[str, int]) -> Iterator[str]:
        return (f"  {count:>6,}  {name}" for name, count in table.items())

    where = f" of {found.product}" if found.product else ""
    yield f"Triage{where}, {stamp(found.since)} to {stamp(found.until)}"
    yield f"\nReports that came in: {found.filed:,}"
    yield from counts(found.places)
    if found.filed:
        yield f"\nTriaged: {out_of(found.triaged, found.filed)}"
        if found.median_hours is not None:
            yield f"Half of those within {span(timedelta(hours=found.median_hours))}"
        yield from counts(found.waits)
    dry = f", and {found.dry_comments:,} in a dry run" if found.dry_comments else ""
    yield f"\nThe bot's comments: {found.comments:,}{dry}"
    yield from counts(found.sections)
    yield f"\nDecisions on the page: {sum(found.decisions.values()):,}"
    yield from counts(found.decisions)
    for u in found.uptake:
        if decided := u.first + u.other + u.own:
            taken = f"the first suggestion in {out_of(u.first, decided)}, another in {u.other:,}"
            yield f"For {u.task.replace('_', ' ')}, people took {taken}."
        if u.rejected:
            yield f"For {u.task.replace('_', ' ')}, they rejected {u.rejected:,}."


def _hours_to_triage(
    filed: Sequence[Report],
    feedback: Sequence[Feedback],
    config: Config,
    participants: rules.Participants,
    until: datetime,
) -> dict[str, float]:
    decided = {f.id: f.time for f in reversed(feedback) if f.finished}
    hours = {}
    for report in filed:
        acts = (time for time, _ in rules.triage_acts(report, config, participants))
        first = min(filter(None, (*acts, report.resolved, decided.get(report.id))), default=until)
        if first < until:
            hours[report.id] = max(first - report.created, timedelta()) / timedelta(hours=1)
    return hours


def _periods(
    filed: Sequence[Report], triaged: Collection[str], since: datetime, until: datetime
) -> tuple[int, list[Period]]:
    first = since.astimezone(UTC).date()
    length = ((until - timedelta.resolution).astimezone(UTC).date() - first).days + 1
    days = next((days for days in (1, 7, 28, 91) if length <= days * _MOST_BARS), 364)
    numbers = {r.id: (r.created.astimezone(UTC).date() - first).days // days for r in filed}
    came, done = Counter(numbers.values()), Counter(numbers[id] for id in triaged)
    starts = enumerate(range(0, length, days))
    return days, [Period(first + timedelta(start), came[n], done[n]) for n, start in starts]


def _uptake(task: str, feedback: Sequence[Feedback]) -> Uptake:
    theirs = [f for f in feedback if f.task == task]
    ranks = Counter(f.rank for f in theirs if f.verb != "reject")
    other = ranks.total() - ranks[1] - ranks[None]
    return Uptake(task, ranks[1], other, ranks[None], len(theirs) - ranks.total())
