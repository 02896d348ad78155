"""How the bot is doing, as plain data: what `status --json` prints."""

from datetime import datetime

from msgspec import Struct

from triagebot.evaluation.live import Tally
from triagebot.service.records import Failure, Poll, Training
from triagebot.service.schedule import Schedule


class Serving(Struct, frozen=True):
    """The model that answers."""

    version: str
    trained: datetime
    reports: int
    held: bool


class Health(Struct, frozen=True, kw_only=True):
    """The facts of one state folder, and the alarms that follow from them."""

    alarms: list[str]
    running: bool
    last_poll: Poll | None
    reports: int
    decisions: dict[str, int]
    unsettled_writes: int
    set_aside: dict[str, str]  # report -> cause
    model: Serving | None
    sections_off: dict[str, str]  # section -> why
    training: bool
    last_training: Training | None
    training_failure: Failure | None
    schedule: Schedule
    live_accuracy: list[Tally]
