"""What stops a live bot from writing. `status` imports this, so it must stay light."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from adapters.report import Report
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.storage.notes import Record
from triagebot.triage.rules import may_write

CAPPED = "answer.writes_per_hour is used up"
REFUSED = "the tracker refused it"

Guard = Callable[[Report], None]  # raises `Paused` if nothing may be written to the report


class Paused(UserError):
    """Nothing may be written for now. The report keeps its turn."""


class Collision(Struct, frozen=True):
    """A comment of another daemon's that came just before this one's."""

    time: datetime
    report: str

    def __str__(self) -> str:
        return (
            f"another triagebot commented on {self.report} at the same moment, so this one has"
            " stopped writing: stop one of the two, and run `triagebot resume` if this one stays"
        )


COLLISION = Record("collision", Collision)


def always(report: Report) -> None:
    """Allow every write."""


def while_config_is_live(load_config: Callable[[], Config]) -> Guard:
    """Make a guard that reads the config anew, so that going dry needs no reload."""

    def guard(report: Report) -> None:
        try:
            config = load_config()
        except UserError as error:
            raise Paused(f"writing is paused until the config is good: {error}") from None
        if not may_write(report, config):
            raise Paused("writing is paused, since the config file is no longer live: reload")

    return guard
