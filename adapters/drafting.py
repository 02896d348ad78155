"""What the adapters' `Triager` classes have in common."""

import re
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from adapters.markup import is_signed
from adapters.report import Report
from adapters.tracker import LoginFailed, Refused
from adapters.triaging import Draft, Intent, Step

PEOPLE_FOUND = 10  # the most that `find_people` returns
KEEP_SECONDS = 300

_WAITING = re.compile(
    r"needs?[ _-]?(more )?info|more info|info(rmation)? (needed|required|requested)"
    r"|(a?waiting|pending)[ _-]((for|on)[ _-])?(reporter|customer|user|info|feedback)",
    re.IGNORECASE,
)

T = TypeVar("T")


class Cache:
    """Keeps what a tracker says about itself for a few minutes."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[float, Any]] = {}

    def get(self, key: Hashable, read: Callable[[], T]) -> T:
        if key not in self._kept or self._kept[key][0] <= time.monotonic():
            self._kept[key] = (time.monotonic() + KEEP_SECONDS, read())
        value: T = self._kept[key][1]
        return value


@contextmanager
def login_failure(message: str) -> Iterator[None]:
    """Reword a failed login for a person, whom advice on the bot's config does not help."""
    try:
        yield
    except LoginFailed:
        raise LoginFailed(message) from None


def draft_of(*pairs: tuple[Step, Iterable[Step]], lasting: str | None = None) -> Draft:
    """Make a draft of steps, each given with those that reverse it."""
    steps = tuple(step for step, _ in pairs)
    return Draft(steps, tuple(tuple(undo) for _, undo in pairs), lasting)


def require_value(intent: Intent) -> None:
    """Refuse a blank value, except where it means nobody, or a product without components."""
    if intent.verb in ("accept", "assign") or (intent.verb == "move" and intent.product):
        return
    if not intent.value.strip():
        missing = {"duplicate": "original", "move": "component", "ask": "question"}
        raise Refused(f"The {missing.get(intent.verb, intent.verb)} is missing.")


def require_original(report: Report, id: str, original: Report | None) -> Report:
    """Return the report that was fetched for `id`, if `report` can be closed as its duplicate."""
    if report.resolved:
        raise Refused(f"Report {report.name} is already closed.")
    if original is None:
        raise Refused(f"Report {id} does not exist, or is restricted.")
    if original.id == report.id:
        raise Refused("A report cannot be a duplicate of itself.")
    if original.duplicate_of == report.id:
        raise Refused(f"Report {original.name} is itself marked as a duplicate of this one.")
    return original


def means_waiting(status: str) -> bool:
    """Tell whether this is the name of a status in which a report waits for its reporter."""
    return _WAITING.search(status) is not None


def unsigned(text: str) -> str:
    """Return a person's comment such that nothing takes it for one of the bot's."""
    text = text.strip()
    if not is_signed(text):
        return text
    start, line_break, last = text.rpartition("\n")
    return f'{start}{line_break}"{last}"'
