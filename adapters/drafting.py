"""What the adapters' `Triager` classes have in common."""

from collections.abc import Iterable

from adapters.markup import is_signed
from adapters.report import Report
from adapters.tracker import Refused, Tracker
from adapters.triaging import Draft, Intent, Step

PEOPLE_FOUND = 10  # the most that `find_people` returns


def draft_of(*pairs: tuple[Step, Iterable[Step]], lasting: str | None = None) -> Draft:
    """Make a draft of steps, each given with those that reverse it."""
    steps = tuple(step for step, _ in pairs)
    return Draft(steps, tuple(tuple(undo) for _, undo in pairs), lasting)


def require_value(intent: Intent) -> None:
    if intent.verb not in ("accept", "assign") and not (intent.value.strip() or intent.product):
        missing = {"duplicate": "original", "move": "component", "ask": "question"}
        raise Refused(f"The {missing.get(intent.verb, intent.verb)} is missing.")


def original_of(tracker: Tracker, report: Report, id: str) -> Report:
    """Fetch the report that `report` is said to duplicate, as the person sees it."""
    original = tracker.fetch(id)
    if original is None:
        raise Refused(f"Report {id} does not exist, or is restricted.")
    if original.id == report.id:
        raise Refused("A report cannot be a duplicate of itself.")
    if original.duplicate_of == report.id:
        raise Refused(f"{original.name} is itself marked as a duplicate of {report.name}.")
    return original


def unsigned(text: str) -> str:
    """Return a person's comment such that nothing takes it for one of the bot's."""
    text = text.strip()
    if not is_signed(text):
        return text
    start, line_break, last = text.rpartition("\n")
    return f'{start}{line_break}"{last}"'
