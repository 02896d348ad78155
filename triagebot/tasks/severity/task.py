"""The severity task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import structs

from adapters.report import Person, Report
from adapters.triaging import Intent
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary, among
from triagebot.features.outcomes import Outcome
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import (
    CommentSection,
    FieldChange,
    Requirement,
    Task,
    TaskModel,
    details,
)
from triagebot.tasks.selection import Context, Line, Selection, Skipped
from triagebot.tasks.severity import selection
from triagebot.tasks.severity.moves import DIRECTIONS, level_move
from triagebot.tasks.severity.settings import (
    ACTIONS_TEMPLATE,
    TEMPLATE,
    SeverityActions,
    SeveritySettings,
)

if TYPE_CHECKING:
    from triagebot.tasks.evaluation import TaskEvaluation


class SeverityTask(Task):
    """Predicts each "level", the chosen one first.

    Where the present level looks wrong, a hint comes before them: that people will "raise" or
    "lower" it. Its probability is for that direction, and its value is the likeliest level there.
    Where the history shows no changes, it is only that most similar reports are "rated" higher.
    """

    name = "severity"
    verb = "severity"
    needs_details = True
    Settings = SeveritySettings
    Actions = SeverityActions
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    requirement = Requirement("reports with a severity", ("severity",))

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
        return [
            CommentSection(
                "severity", "Severity", "Severity", "raise", precision, "chance that people will"
            ),
            CommentSection("level", "Suggested severity", "Unset severity", "level", 0),
            CommentSection("higher", "Severity", "Perhaps more severe", "raise", 0),
        ]

    def actions(self, config: Config) -> list[FieldChange]:
        wanted = config.get(SeverityActions)
        return [FieldChange("severity", "raise", wanted.severity_precision)] * wanted.set_severity

    def why_never_shown(self, card: ModelCard, config: Config) -> str | None:
        """With a model, a line can always join a comment. `doctor` checks the action apart."""
        return None if card.calibrated("level") else super().why_never_shown(card, config)

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        return selection.select(predictions, context)

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        if "severity" in outcome.unconfirmed or prediction.kind == "rated":
            return None
        if prediction.kind == "level":
            if outcome.vocabulary.is_unset(outcome.final.severity):
                return None
            right = among(outcome.final.severity, [prediction.value])
        elif (move := level_move(outcome)) is None:
            return None
        else:
            right = move == DIRECTIONS[prediction.kind]
        return right if right or outcome.settled else None

    def listed(self, predictions: Sequence[Prediction]) -> Sequence[Prediction]:
        return predictions[:1]

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        if prediction.kind == "rated":
            return f"perhaps {prediction.value}"
        is_hint = prediction.kind in DIRECTIONS
        return f"{prediction.kind} to {prediction.value}" if is_hint else prediction.value

    def best(self, predictions: Sequence[Prediction], context: Context) -> Iterator[Line]:
        """Rank the levels by their own probability, each with the reasons that there are for it."""
        reasons = {p.value: p.reasons for p in reversed(predictions) if p.reasons}
        levels = (p for p in predictions if p.kind == "level")
        for level in sorted(levels, key=lambda level: -level.probability):
            explained = structs.replace(level, reasons=reasons.get(level.value, ()))
            yield context.line("", explained, level.value)

    def intent(self, prediction: Prediction, report: Report) -> Intent | None:
        is_so = among(report.severity, [prediction.value])
        return None if is_so else super().intent(prediction, report)

    def urgency(self, report: Report, lines: Sequence[Line], config: Config) -> tuple[float, ...]:
        """Sort by the level, as raised where the bot suggests so, then by how sure that is."""
        raised = next((line.prediction for line in lines if line.prediction.kind == "raise"), None)
        level, chance = (raised.value, raised.probability) if raised else (report.severity, 1)
        vocabulary = config.vocabulary
        rank: float | None = vocabulary.rank(level)
        if rank is None:  # an unrated report counts as middling, and a wish comes last
            rank = len(vocabulary.severities) / (2 if vocabulary.is_unset(level) else 1)
        return rank, -chance

    def to_json(self, predictions: Sequence[Prediction], lines: Sequence[Line]) -> object:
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
    return next((p for p in predictions if p.kind in DIRECTIONS), None)
