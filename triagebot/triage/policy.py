"""Chooses what is worth saying and doing. It needs no tracker, ledger or network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from adapters.report import Report
from adapters.tracker import Tracker
from triagebot.config import Config
from triagebot.features.roster import Roster
from triagebot.storage.predictions import Prediction, Suggestion
from triagebot.tasks.registry import TASKS
from triagebot.tasks.selection import Action, Context, Line, Lookup, Selection, Skipped

_SPARE = 10  # candidates beyond those shown, since some will be left out


@dataclass(frozen=True)
class Plan:
    """A comment and its edits. It is false when there is nothing to say."""

    by_task: dict[str, Sequence[Line]] = field(default_factory=dict)
    actions: tuple[Action, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)  # task -> why
    passed_over: dict[str, str] = field(default_factory=dict)  # predicted value -> why

    def __bool__(self) -> bool:
        return bool(self.lines or self.actions)

    @property
    def worth(self) -> tuple[float, ...]:
        """How useful the comment is, as a sort key: its best line decides, then the next."""
        return tuple(sorted((line.worth for line in self.lines), reverse=True))

    @property
    def lines(self) -> list[Line]:
        return [line for lines in self.by_task.values() for line in lines]

    @property
    def cited(self) -> set[str]:
        """Every report that the comment mentions."""
        return {id for line in self.lines for id in line.cites}

    @property
    def named(self) -> set[str]:
        """Every account that the comment names."""
        return {part.account for part in self.lines if part.account} | {
            action.account for action in self.actions if action.account
        }

    @property
    def shown(self) -> dict[str, tuple[Prediction, ...]]:
        """The predictions in each section, without their reasons, which may hold words."""
        shown: dict[str, tuple[Prediction, ...]] = {}
        for line in self.lines:
            bare = replace(line.prediction, reasons=())
            shown[line.section] = (*shown.get(line.section, ()), bare)
        return shown


def plan(context: Context) -> Plan:
    """Ask each task for its part of the comment."""
    by_task, left_out = {}, {}
    actions: list[Action] = []
    for name, selection in _selections(context).items():
        if isinstance(selection, Skipped):
            left_out[name] = selection.why
        elif any(
            (id := line.prediction.report) and not context.lookup(id) for line in selection.lines
        ):
            left_out[name] = "the report that it is about may not be cited"
        else:
            by_task[name] = selection.lines
            actions += selection.actions
    if not actions and not any(line.stands_alone for lines in by_task.values() for line in lines):
        left_out |= dict.fromkeys(by_task, "it only joins a comment that is written anyway")
        by_task = {}
    return Plan(by_task, tuple(actions), left_out, passed_over(context.suggestion, context.roster))


def lines(context: Context) -> dict[str, Sequence[Line]]:
    """Return each task's lines for the queue, also those that would only join a comment."""
    return {
        name: part.queue_lines or (part.lines if isinstance(part, Selection) else ())
        for name, part in _selections(context).items()
        if part.queue_lines or isinstance(part, Selection)
    }


def _selections(context: Context) -> dict[str, Selection | Skipped]:
    found = {
        name: task.select(context.suggestion.of(name), context)
        if task.is_enabled(context.config)
        else Skipped("switched off in the config")
        for name, task in TASKS.items()
    }
    if any(isinstance(part, Selection) and part.too_vague for part in found.values()):
        for name, part in found.items():
            if TASKS[name].needs_details and isinstance(part, Selection):
                found[name] = Skipped("the report says too little, so the comment asks for more")
    return found


def passed_over(suggestion: Suggestion, roster: Roster) -> dict[str, str]:
    """Map the predicted values that a comment may not name to the reason."""
    return {
        prediction.value: why
        for name, task in TASKS.items()
        for prediction in suggestion.of(name)
        if (why := task.why_passed_over(prediction, roster))
    }


def depth(config: Config) -> int:
    """Return how many candidates to ask the models for."""
    return _SPARE + max(task.depth(config) for task in TASKS.values())


def citable(get: Lookup, tracker: Tracker, report: Report) -> Lookup:
    """Narrow `get` to what the readers of `report` may be told about."""
    return _narrowed(get, lambda other: tracker.may_cite(report, other))


def citable_by_settings(get: Lookup, config: Config, report: Report) -> Lookup:
    """Do as `citable` does without the adapter, which may need a key to be opened."""
    shares_readers = config.tracker.shares_readers
    return _narrowed(get, lambda other: shares_readers(report.product, other.product))


def _narrowed(get: Lookup, allowed: Callable[[Report], bool]) -> Lookup:
    return lambda id: other if (other := get(id)) and allowed(other) else None
