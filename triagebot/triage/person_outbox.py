"""Writes a person's decisions as that person. Each write is in the ledger before it is sent."""

from collections.abc import Iterable, Iterator

import structlog

from adapters.report import Report
from adapters.tracker import LoginFailed, Refused
from adapters.triaging import Step, Triager
from triagebot.clock import Clock
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.writes import Write
from triagebot.triage.stops import REFUSED, Guard

log = structlog.get_logger()


class PersonOutbox:
    """These writes are outside the hourly cap. None is ever sent again, by anyone."""

    def __init__(
        self, triager: Triager, who: str, ledger: Ledger, clock: Clock, guard: Guard
    ) -> None:
        self._triager, self._who = triager, who
        self._writes, self._clock, self._guard = ledger.writes, clock, guard

    def send(self, report: Report, steps: Iterable[Step]) -> Iterator[Step]:
        """Make the writes in order, and yield each once it is made."""
        for step in steps:
            self._guard(report)
            write = Write(
                id=report.id,
                kind="decision",
                time=self._clock(),
                state="unclear",
                reason=step.words,
                who=self._who,
            )
            write = self._writes.add(write)
            try:
                self._triager.send(report, step)
            except (Refused, LoginFailed):
                self._writes.mark(write, "dropped", note=REFUSED)
                raise
            self._writes.mark(write, "done")
            log.info("wrote", report=report.id, what=step.words, who=self._who)
            yield step
