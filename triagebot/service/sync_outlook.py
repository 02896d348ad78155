"""The lines of `doctor` on what the next sync has to read, and how long that takes."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from adapters.period import Period, ReadsPeriods
from adapters.tracker import Finding, Refused, Tracker, Unavailable
from triagebot.config import Config
from triagebot.formats import stamp
from triagebot.ingest.backfill import Backfill
from triagebot.ingest.estimate import estimate, roughly
from triagebot.ingest.since import start_of
from triagebot.ingest.sync import read_so_far
from triagebot.storage.history import History

_LONG = timedelta(minutes=30)


def outlook(config: Config, tracker: Tracker, history: History, now: datetime) -> Iterator[Finding]:
    start = start_of(config)
    if start:
        yield Finding("since", True, _since(config, tracker, start))
    if config.tracker.has_url is False:  # a file is read in one go
        return
    if (read := read_so_far(history, start)) is not None:
        period = Period(start if isinstance(tracker, ReadsPeriods) else None)
        detail, is_long = _reading(config, tracker, period, read)
        if is_long and isinstance(tracker, ReadsPeriods):
            example = "" if start else f", such as {now.year - 2}-01-01"
            detail += f"; to start sooner, set {'a later ' * bool(start)}tracker.since{example}"
        yield Finding("first sync", True, detail)
    for job in Backfill(history).jobs_for(start):
        period = job.period if isinstance(tracker, ReadsPeriods) else Period()
        yield Finding("older reports", True, _reading(config, tracker, period, job.read)[0])


def _since(config: Config, tracker: Tracker, start: datetime) -> str:
    detail = f"the history takes the reports filed from {stamp(start)} on"
    if start != config.tracker.since:
        detail += ": that is answer_from, which is earlier than tracker.since"
    if config.tracker.has_url is not False and not isinstance(tracker, ReadsPeriods):
        detail += "; this adapter still reads them all"
    return detail


def _reading(config: Config, tracker: Tracker, period: Period, read: int) -> tuple[str, bool]:
    """Describe the reading, and tell whether it may be long."""
    rate = config.tracker.requests_per_minute
    try:
        found = estimate(tracker, period, rate, read)
    except (Refused, Unavailable) as error:  # a sync may work where a count times out
        return f"the reports could not be counted, so the time is not known ({error})", True
    if found is None:
        return "the tracker gives no count of its reports, so the time is not known", True
    if not found.reports:
        return "next to nothing is left to read" if read else "there is no report to read", False
    detail = f"about {int(float(f'{found.reports:.2g}')):,} {'more ' * bool(read)}reports, in "
    detail += f"{'at least' if found.is_lower_bound else 'about'} {roughly(found.time)}"
    detail += f" at {rate:,g} requests a minute"
    detail += " (the server is slower than that)" * found.limited_by_server
    return detail, found.time >= _LONG
