"""The duplicates task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from adapters.report import Report
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import Outcome
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Prediction
from triagebot.tasks.duplicates import selection
from triagebot.tasks.duplicates.settings import (
    ACTIONS_TEMPLATE,
    TEMPLATE,
    DuplicateActions,
    DuplicateSettings,
)
from triagebot.tasks.interface import (
    CommentSection,
    FieldChange,
    Requirement,
    Task,
    TaskModel,
    details,
)
from triagebot.tasks.selection import Context, Selection, Skipped

if TYPE_CHECKING:
    from triagebot.tasks.evaluation import TaskEvaluation


class DuplicateTask(Task):
    """Predicts, as the kind "duplicate", that people will see an older report as the same bug."""

    name = "duplicates"
    Settings = DuplicateSettings
    Actions = DuplicateActions
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    requirement = Requirement(
        "linked duplicates", "the resolution, its time and the duplicate links"
    )

    def model_class(self) -> type[TaskModel]:
        from triagebot.tasks.duplicates.model import DuplicateModel

        return DuplicateModel

    def evaluation_class(self) -> type[TaskEvaluation]:
        from triagebot.tasks.duplicates.evaluation import DuplicateEvaluation

        return DuplicateEvaluation

    def can_fork(self, config: Config) -> bool:
        return not config.get(DuplicateSettings).signals  # they read descriptions from the history

    def coverage(self, report: Report, vocabulary: Vocabulary) -> Mapping[str, object]:
        return {
            "usable": report.duplicate_of and report.resolved,
            "without a link": vocabulary.is_duplicate(report.resolution)
            and not report.duplicate_of,
            "without a closing time": report.duplicate_of and not report.resolved,
            "reports without a description": not report.description,
        }

    def sections(self, config: Config) -> list[CommentSection]:
        settings = config.get(DuplicateSettings)
        likely, similar = settings.likely_precision, settings.similar_precision
        return [
            CommentSection(
                "likely", "Likely a duplicate of", "Likely duplicates", "duplicate", likely
            ),
            CommentSection("similar", "Similar to", "Similar reports", "duplicate", similar),
        ]

    def actions(self, config: Config) -> list[FieldChange]:
        wanted = config.get(DuplicateActions)
        link = FieldChange("link", "duplicate", wanted.link_precision)
        label = FieldChange("label", "duplicate", wanted.label_precision)
        return [link] * wanted.link + [label] * bool(wanted.label)

    def depth(self, config: Config) -> int:
        return config.get(DuplicateSettings).top_n

    def why_never_shown(self, card: ModelCard, config: Config) -> str | None:
        """Without a calibration, close matches are still listed, with no figure."""
        return super().why_never_shown(card, config) if card.calibrated("duplicate") else None

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        return selection.select(predictions, context)

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        if outcome.labels.same_bug(outcome.final.id, prediction.value):
            return True
        if outcome.labels.is_unlinked_duplicate(outcome.final):
            return None
        return False if outcome.settled else None

    def to_json(self, predictions: Sequence[Prediction]) -> object:
        return [{"id": p.value, **details(p)} for p in predictions]

    def queue_json(self, hints: list[dict[str, Any]]) -> dict[str, object]:
        return {self.name: [{**hint, "likely": hint["section"] == "likely"} for hint in hints]}

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        return "duplicates", "duplicate_probability", "duplicate_reason"
