"""Reading a part of a tracker, chosen by filing time, and telling beforehand what that costs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable

from adapters.tracker import Page


@dataclass(frozen=True)
class Period:
    """The reports that were filed from `start` up to and at `end`. None sets no bound."""

    start: datetime | None = None
    end: datetime | None = None
    changed_from: datetime | None = None  # leaves out those that have not changed since


@dataclass(frozen=True)
class Cost:
    """What it takes to read one report, on average."""

    requests: float
    seconds: float | None = None  # that the server takes, where that was measured


@runtime_checkable
class ReadsPeriods(Protocol):
    """Lets `tracker.since` save requests. Without it, the bot reads all and keeps a part."""

    def changes_in(self, period: Period, cursor: str | None) -> Iterator[Page]:
        """Do as `changes` does, but let the first pass skip what is outside the period.

        That is the pass which starts without a cursor, and it may resume with another period.
        Later passes give every change, so that older reports that are stored stay up to date.
        A period with an `end` is read between polls, so a hidden product must not fail it.
        """


@runtime_checkable
class EstimatesReading(Protocol):
    """Lets the bot say how long a first sync takes. Each method sends only a few requests."""

    def count_in(self, period: Period) -> int | None:
        """Return about how many reports the period holds, or None if the tracker does not tell."""

    def cost_in(self, period: Period) -> Cost:
        """Return what reading the period takes for each of its reports."""
