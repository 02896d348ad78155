"""The duplicates task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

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
from triagebot.tasks.selection import Context, Line, Selection, Skipped

if TYPE_CHECKING:
    from triagebot.tasks.evaluation import TaskEvaluation

_WORTH_GROUPING = 0.15  # far more such pairs are one bug than people ever mark
_MEANING = "chance of the same bug"
_NOTES = {"sibling": ("the same template",), "member": ("one bug with another match",)}
_VERDICTS = {"likely": "duplicate", "fixed_earlier": "fixed_earlier", "similar": "related"}


class DuplicateTask(Task):
    """Ranks older reports by the probability that people will see them as the same bug.

    The kind is "duplicate", unless the texts show more: a "copy", or a "sibling" from the same
    template. A "member" is one bug with a report that ranks above it, though nobody has marked it.
    After the list, a "burst" names the recent reports that are one bug with the first.
    """

    name = "duplicates"
    verb = "duplicate"
    Settings = DuplicateSettings
    Actions = DuplicateActions
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    requirement = Requirement("linked duplicates", ("resolved", "duplicate_of"))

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
                *("likely", "This looks like a duplicate of", "Likely duplicates", "duplicate"),
                precision=likely,
                meaning=_MEANING,
                advice="If it is the same problem, please follow that one, and add any news there.",
            ),
            CommentSection(
                *("fixed_earlier", "This looks like a problem that was fixed", "Fixed earlier"),
                kind="duplicate",
                precision=0,
                meaning=_MEANING,
                advice=(
                    "Please check whether your version has that fix. If it has, this is a"
                    " regression: say so here, and name your version."
                ),
            ),
            CommentSection(
                *("similar", "Possibly related, in case it helps", "Similar reports", "duplicate"),
                precision=similar,
                meaning=_MEANING,
            ),
            CommentSection("burst", "", "Bursts", "burst", 0),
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
        """People mark only some copies, so an unmarked one is no mistake."""
        if prediction.kind == "burst":
            return None
        if outcome.labels.same_bug(outcome.final.id, prediction.value):
            return True
        if prediction.kind == "copy" or outcome.labels.is_unlinked_duplicate(outcome.final):
            return None
        return False if outcome.settled else None

    def listed(self, predictions: Sequence[Prediction]) -> Sequence[Prediction]:
        return [prediction for prediction in predictions if prediction.kind != "burst"]

    def best(self, predictions: Sequence[Prediction], context: Context) -> Iterator[Line]:
        for line in super().best(predictions, context):
            yield replace(line, notes=_NOTES.get(line.prediction.kind, ()))

    def same_bug(self, predictions: Sequence[Prediction]) -> Iterable[Prediction]:
        for rank, p in enumerate(predictions):
            if p.kind in ("copy", "burst"):
                yield replace(p, probability=1)
            elif p.kind == "duplicate" and not rank and p.probability >= _WORTH_GROUPING:
                yield p

    def to_json(self, predictions: Sequence[Prediction], lines: Sequence[Line]) -> object:
        verdicts = {x.prediction.value: _VERDICTS[x.section] for x in lines if x.report}
        listed = self.listed(predictions)
        return [{"id": p.value, "verdict": verdicts.get(p.value), **details(p)} for p in listed]

    def queue_json(self, hints: list[dict[str, Any]]) -> dict[str, object]:
        return {
            self.name: [
                {
                    **hint,
                    "likely": hint["section"] == "likely",
                    "verdict": _VERDICTS[hint["section"]],
                }
                for hint in hints
                if hint["section"] in _VERDICTS
            ]
        }

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        return "duplicates", "duplicate_probability", "duplicate_reason"
