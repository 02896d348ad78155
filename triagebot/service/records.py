"""What the daemon, the training process and the commands tell each other through the ledger."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from triagebot.evaluation.live import Tally
from triagebot.storage.notes import Record


class Poll(Struct, frozen=True):
    """The outcome of the latest poll."""

    time: datetime
    dry_run: bool
    error: str | None = None
    failing_since: datetime | None = None
    problems: tuple[str, ...] = ()  # what it had to leave undone, though it did not fail


class Training(Struct, frozen=True):
    """A training that ran to its end."""

    time: datetime
    version: str
    outcome: Literal["promoted", "refused", "held"]
    objections: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()  # the damaged versions
    reports: int = 0  # in the history that it learnt from


class Failure(Struct, frozen=True):
    """Something that went wrong, and has not gone right since."""

    time: datetime
    error: str


class ScheduleOverride(Struct, frozen=True):
    """A retraining schedule that was set by command."""

    time: datetime
    cron: str


LAST_POLL = Record("last poll", Poll)
POLLS = Record("polls", int)  # that went well, ever
LAST_TRAINING = Record("last training", Training)
TRAINING_FAILURE = Record("training failure", Failure)  # cleared by the next one that ends
RELOAD_FAILURE = Record("reload failure", Failure)
LIVE_DAEMON = Record("live daemon", bool)  # whether the latest `run` was a daemon that could write
LIVE_ACCURACY = Record("live accuracy", list[Tally])  # too slow for `status` to count itself
SCHEDULE = Record("schedule", ScheduleOverride)
# Each section that a promoted model has switched on, and the precision that was wanted then.
SECTIONS_ONCE_ON = Record("sections once on", dict[str, float])
