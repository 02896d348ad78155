"""Keeps track of the older reports that have yet to be read, since no poll would bring them.

They are those that an earlier `tracker.since` adds, and those from before it that are stored and
may have changed unseen.
"""

import dataclasses
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from adapters.period import Period
from triagebot.storage.history import History
from triagebot.storage.notes import Record

_EVER = datetime(1970, 1, 1, tzinfo=UTC)
_SLACK = timedelta(hours=14)  # an export's times may have been read in the wrong zone


class Job(Struct, frozen=True):
    """A period to read, and how far that has come."""

    period: Period
    widens: bool  # if not, it only brings stored reports up to date
    cursor: str | None = None
    read: int = 0


_START = Record("sync.start", datetime)  # as of the last sync; none means all reports
_JOBS = Record("sync.backfill", list[Job])
_STALE_FROM = Record("sync.stale_from", datetime)


class Backfill:
    """The jobs, which are notes in the history. So a sync can stop, and resume them."""

    def __init__(self, history: History) -> None:
        self._history = history

    def jobs_for(self, start: datetime | None) -> list[Job]:
        """Return the jobs that a sync from `start` on has to do, without storing them."""
        jobs, before = _JOBS.read(self._history) or [], _START.read(self._history)
        if before and (start is None or start < before):
            return [*jobs, Job(Period(start, before), widens=True)]
        if start is None or start == before:
            return jobs
        return [narrowed for job in jobs if (narrowed := _narrowed(job, start))]

    def follow(self, start: datetime | None) -> None:
        """Take up a change of `tracker.since`."""
        if start != _START.read(self._history):
            with self._history.transaction():
                _JOBS.write(self._history, self.jobs_for(start))
                _START.write(self._history, start)

    def clear(self) -> None:
        """Drop the jobs, for a reading of the whole tracker that takes their place."""
        _JOBS.write(self._history, None)

    def drop_widening(self) -> None:
        """Keep only the jobs that a reading from `tracker.since` on would not do."""
        if jobs := _JOBS.read(self._history):
            _JOBS.write(self._history, [job for job in jobs if not job.widens])

    @property
    def is_stale(self) -> bool:
        return _STALE_FROM.read(self._history) is not None

    def mark_stale(self, changed_from: datetime | None = None) -> None:
        """Note that stored reports may have missed the changes from this time on, or any."""
        changed_from = changed_from or _EVER
        with self._history.transaction():
            known = _STALE_FROM.read(self._history) or changed_from
            _STALE_FROM.write(self._history, min(known, changed_from))

    def next_job(self, start: datetime | None) -> Job | None:
        """Stale reports come last, since it is known only by then which no other reading met."""
        history = self._history
        if not _JOBS.read(history) and self.is_stale:
            with history.transaction():
                if period := self._stale_period(start):
                    _JOBS.write(history, [Job(period, widens=False)])
                _STALE_FROM.write(history, None)
        return next(iter(_JOBS.read(history) or ()), None)

    def update(self, job: Job, later: Job | None) -> None:
        """Put a job's later state in its place. With None it is done."""
        with self._history.transaction():
            jobs = (later if other == job else other for other in _JOBS.read(self._history) or ())
            _JOBS.write(self._history, [kept for kept in jobs if kept])

    def _stale_period(self, start: datetime | None) -> Period | None:
        if start is None:
            return None
        filed = (report.created for report in self._history.each())
        older = list(takewhile(lambda time: time < start, filed))
        if not older:
            return None
        first, last = max(older[0], _EVER + _SLACK) - _SLACK, min(older[-1] + _SLACK, start)
        changed_from = _STALE_FROM.read(self._history) or _EVER
        return Period(first, last, changed_from - _SLACK if changed_from > _EVER + _SLACK else None)


def _narrowed(job: Job, start: datetime) -> Job | None:
    period = job.period
    if not job.widens or (period.start and period.start >= start):
        return job
    if period.end and period.end <= start:
        return None
    return replace(job, period=dataclasses.replace(period, start=start))
