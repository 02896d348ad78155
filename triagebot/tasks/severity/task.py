"""The severity task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from adapters.edit import Edit
from adapters.report import Person, Report
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary, among
from triagebot.features.outcomes import Outcome
from triagebot.formats import percent
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import (
    CommentSection,
    FieldChange,
    Requirement,
    Task,
    TaskModel,
    details,
)
from triagebot.tasks.selection import Action, Context, Line, Selection, Skipped
from triagebot.tasks.severity.moves import level_move
from triagebot.tasks.severity.settings import (
    ACTIONS_TEMPLATE,
    TEMPLATE,
    SeverityActions,
    SeveritySettings,
)

if TYPE_CHECKING:
    from triagebot.tasks.evaluation import TaskEvaluation

_DIRECTIONS = {"raise": 1, "lower": -1}


class SeverityTask(Task):
    """Predicts each "level", the chosen one first.

    Where the present level looks wrong, a hint comes before them: that people will "raise" or
    "lower" it. Its probability is for that direction, and its value is the likeliest level there.
    """

    name = "severity"
    Settings = SeveritySettings
    Actions = SeverityActions
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    requirement = Requirement("reports with a severity", "the severity (on Jira, the priority)")

    def model_class(self) -> type[TaskModel]:
        from triagebot.tasks.severity.model import SeverityModel

        return SeverityModel

    def evaluation_class(self) -> type[TaskEvaluation]:
        from triagebot.tasks.severity.evaluation import SeverityEvaluation

        return SeverityEvaluation

    def coverage(self, report: Report, vocabulary: Vocabulary) -> Mapping[str, object]:
        unset = vocabulary.is_unset(report.severity)
        ranked = vocabulary.rank(report.severity) is not None
        return {
            "usable": ranked,
            "without one": unset,
            "outside vocabulary.severities": not (ranked or unset),
            "without a change history": report.history is None,
        }

    def sections(self, config: Config) -> list[CommentSection]:
        precision = config.get(SeveritySettings).precision
        return [CommentSection("severity", "Severity", "Severity", "raise", precision)]

    def actions(self, config: Config) -> list[FieldChange]:
        wanted = config.get(SeverityActions)
        return [FieldChange("severity", "raise", wanted.severity_precision)] * wanted.set_severity

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        settings, present = context.config.get(SeveritySettings), context.report.severity
        hint = _hint(predictions)
        if hint is None or among(present, [hint.value]):
            return Skipped("the model has nothing against the present level")
        upwards = hint.kind == "raise"
        if not upwards and not settings.suggest_lower:
            return Skipped("severity is only suggested upwards")
        if why := context.card.why_not(hint.kind, settings.precision, hint.probability):
            return Skipped(why)
        # The figure is for the direction, not for the exact level, so it stands beside that.
        line = context.line("severity", hint, f"Consider {'raising' if upwards else 'lowering'} it")
        start = "" if context.config.vocabulary.is_unset(present) else f" from {present}"
        label = f"{hint.kind.capitalize()} to {hint.value}"
        line = replace(line, tail=f",{start} to {hint.value}", label=label, urgent=upwards)
        return Selection([line], list(_actions(hint, context)))

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        if "severity" in outcome.unconfirmed:
            return None
        if prediction.kind == "level":
            right = among(outcome.final.severity, [prediction.value])
        elif (move := level_move(outcome)) is None:
            return None
        else:
            right = move == _DIRECTIONS[prediction.kind]
        return right if right or outcome.settled else None

    def listed(self, predictions: Sequence[Prediction]) -> Sequence[Prediction]:
        return predictions[:1]

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        is_hint = prediction.kind in _DIRECTIONS
        return f"{prediction.kind} to {prediction.value}" if is_hint else prediction.value

    def urgency(self, report: Report, lines: Sequence[Line], config: Config) -> tuple[float, ...]:
        """Sort by the level, as raised where the bot suggests so, then by how sure that is."""
        raised = next((line.prediction for line in lines if line.prediction.kind == "raise"), None)
        level, chance = (raised.value, raised.probability) if raised else (report.severity, 1)
        vocabulary = config.vocabulary
        rank: float | None = vocabulary.rank(level)
        if rank is None:  # an unrated report counts as middling, and a wish comes last
            rank = len(vocabulary.severities) / (2 if vocabulary.is_unset(level) else 1)
        return rank, -chance

    def to_json(self, predictions: Sequence[Prediction]) -> object:
        levels, hint = [p for p in predictions if p.kind == "level"], _hint(predictions)
        if not levels:
            return None
        return {
            "level": levels[0].value,
            "probabilities": {level.value: level.probability for level in levels},
            "reasons": details(levels[0])["reasons"],
            "hint": hint
            and {"level": hint.value, "upwards": hint.kind == "raise", **details(hint)},
        }

    def queue_json(self, hints: list[dict[str, Any]]) -> dict[str, object]:
        levels = ({**h, "level": h["name"], "upwards": h["kind"] == "raise"} for h in hints)
        return {"suggested_severity": next(levels, None)}

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        return "suggested_severity", "severity_probability", "severity_reason"


def _hint(predictions: Sequence[Prediction]) -> Prediction | None:
    return next((p for p in predictions if p.kind in _DIRECTIONS), None)


def _actions(hint: Prediction, context: Context) -> Iterator[Action]:
    wanted, level = context.config.get(SeverityActions), context.report.severity
    default = context.config.vocabulary.is_unset(level) or level == context.defaults.severity
    allowed = wanted.set_severity and default and not context.set_by_others("severity")
    if allowed and context.is_sure(hint, wanted.severity_precision):
        reason = f"{percent(hint.probability)} that people would {hint.kind} it"
        yield Action(Edit("severity", level, hint.value), reason)
