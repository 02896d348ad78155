"""What the daemon, the training process and the commands tell each other through the ledger."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from adapters.tracker import TrackerError
from model_store import StoreError
from triagebot.desk.accuracy import Tally
from triagebot.errors import UserError
from triagebot.storage.ledger import Ledger

T = TypeVar("T")
# Failures of the surroundings, not of the code: their message says all, and needs no traceback.
EXPECTED = (UserError, TrackerError, StoreError, OSError, sqlite3.Error)


@dataclass(frozen=True)
class Record(Generic[T]):
    name: str
    kind: type[T]

    def read(self, ledger: Ledger) -> T | None:
        text = ledger.notes.get(self.name)
        return None if text is None else msgspec.json.decode(text, type=self.kind)

    def write(self, ledger: Ledger, value: T | None) -> None:
        ledger.notes.set(self.name, None if value is None else msgspec.json.encode(value).decode())


class Poll(Struct, frozen=True):
    time: datetime
    dry_run: bool
    error: str | None = None
    failing_since: datetime | None = None


class Training(Struct, frozen=True):
    """A training that ran to its end."""

    time: datetime
    version: str
    outcome: Literal["promoted", "refused", "held"]
    objections: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()  # damaged versions, and those that learnt from a purged report


class Failure(Struct, frozen=True):
    time: datetime
    error: str


class ScheduleOverride(Struct, frozen=True):
    time: datetime
    cron: str


LAST_POLL = Record("last poll", Poll)
LAST_TRAINING = Record("last training", Training)
TRAINING_FAILURE = Record("training failure", Failure)  # cleared by the next one that ends
LIVE_ACCURACY = Record("live accuracy", list[Tally])  # too slow for `status` to count itself
SCHEDULE = Record("schedule", ScheduleOverride)
# Each section that a promoted model has switched on, and the precision that was wanted then.
SECTIONS_ONCE_ON = Record("sections once on", dict[str, float])


def cause(error: Exception) -> str:
    """Fit to be stored. An unforeseen message could quote a key or a report, so it is left out."""
    return str(error) if isinstance(error, EXPECTED) else f"{type(error).__name__}; see the log"
