"""Tells how far a long reading has come, in log lines, which a terminal and the journal show."""

import time
from contextlib import suppress
from datetime import timedelta

import structlog

from adapters.period import EstimatesReading, Period
from adapters.tracker import Tracker, TrackerError
from triagebot.ingest.estimate import roughly

_STEP = 1000  # reports between two lines
_LONGEST_SILENCE = 30  # seconds, for a tracker that is slow

log = structlog.get_logger()


class Progress:
    """Follows one reading, of which `read` reports were done before. A poll has no `period`."""

    def __init__(self, event: str, tracker: Tracker, period: Period | None, read: int = 0) -> None:
        self.read = self._read_before = read
        self._event = event
        self._tracker = tracker
        self._uncounted = period
        self._total: int | None = None
        self._began = self._spoke = time.monotonic()
        # A poll speaks only if it is long. A whole reading also shows that it has begun.
        self._next_line = read + 1 if period else _STEP

    def add(self, reports: int) -> None:
        self.read += reports
        now = time.monotonic()
        overdue = now - self._spoke >= _LONGEST_SILENCE
        if not reports or (self.read < self._next_line and not overdue):
            return
        if overdue or self.read >= _STEP:  # a short reading is not worth the requests
            self._count()
        outlook = {}
        if self._total and self._total > self.read:
            pace = (now - self._began) / (self.read - self._read_before)
            left = timedelta(seconds=pace * (self._total - self.read))
            outlook = {"of_about": self._total, "left": roughly(left)}
        log.info(self._event, read=self.read, **outlook)
        self._next_line, self._spoke = (self.read // _STEP + 1) * _STEP, time.monotonic()

    def _count(self) -> None:
        period, self._uncounted = self._uncounted, None
        if period and isinstance(self._tracker, EstimatesReading):
            with suppress(TrackerError):  # the reading can do without
                self._total = self._tracker.count_in(period)
