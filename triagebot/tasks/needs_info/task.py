"""The task of telling which reports lack information."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from adapters.report import Person, Report
from adapters.triaging import Intent
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import Outcome, needed_info
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import CommentSection, Requirement, Task, TaskModel, details
from triagebot.tasks.needs_info.gaps import KIND, Value
from triagebot.tasks.needs_info.request import draft_request, request_for
from triagebot.tasks.needs_info.settings import TEMPLATE, NeedsInfoSettings
from triagebot.tasks.selection import Context, Line, Selection, Skipped

if TYPE_CHECKING:
    from triagebot.tasks.evaluation import TaskEvaluation

_WORTH = 0.4  # below a likely duplicate, and above fixers' names


class NeedsInfoTask(Task):
    """Predicts "needs_info": that people will ask for more, or give up for want of it.

    The probability is learnt. The `Value` and the first reason come from rules on the text, and
    so need no history.
    """

    name = "needs_info"
    Settings = NeedsInfoSettings
    template = TEMPLATE
    verb = "ask"
    requirement = Requirement("examples of missing information", ())

    def model_class(self) -> type[TaskModel]:
        from triagebot.tasks.needs_info.model import NeedsInfoModel

        return NeedsInfoModel

    def evaluation_class(self) -> type[TaskEvaluation]:
        from triagebot.tasks.needs_info.evaluation import NeedsInfoEvaluation

        return NeedsInfoEvaluation

    def coverage(self, report: Report, vocabulary: Vocabulary) -> Mapping[str, object]:
        return {"usable": needed_info(report, vocabulary)}

    def sections(self, config: Config) -> list[CommentSection]:
        precision = config.get(NeedsInfoSettings).ask_precision or 0
        return [
            CommentSection(Value.EMPTY.value, "", "Empty reports", KIND, 0),
            CommentSection(Value.INCOMPLETE.value, "", "Incomplete reports", KIND, precision),
        ]

    def why_never_shown(self, card: ModelCard, config: Config) -> str | None:
        """An empty report needs no history, and keeping to the queue is a choice."""
        settings = config.get(NeedsInfoSettings)
        if settings.ask_if_empty or settings.ask_precision is None:
            return None
        return super().why_never_shown(card, config)

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        if not predictions:
            return Skipped("the model has no candidate")
        best, settings = predictions[0], context.config.get(NeedsInfoSettings)
        line = replace(context.line(best.value, best), label="needs info")
        if why := _why_not_ask(best, context):
            unlikely = context.card.why_not(KIND, settings.precision, best.probability)
            return Skipped(why, [line] if best.value == Value.EMPTY or not unlikely else [])
        # The reporter is asked a question, and not told the odds that their report is poor.
        request = replace(line, text=_request(best), probability=None, why=None, worth=_WORTH)
        return Selection([request], queue_lines=[line], too_vague=best.value == Value.EMPTY)

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        """Nobody knows where the reporter added to it first, which a request is meant to cause."""
        if outcome.needed_info:
            return True
        later = outcome.final.comments[len(outcome.before.comments) :]
        answered = bool(later) and later[0].author == outcome.final.reporter
        return False if outcome.settled and not answered else None

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        return "people will ask for more, or give up"

    def intent(self, prediction: Prediction, report: Report) -> Intent | None:
        return Intent("ask", _request(prediction))

    def draft(self, report: Report, config: Config) -> str:
        return draft_request(report, config.vocabulary)

    def to_json(self, predictions: Sequence[Prediction], lines: Sequence[Line]) -> object:
        request = lines[0].text if lines else None
        found = ({"value": p.value, **details(p), "request": request} for p in predictions)
        return next(found, None)

    def queue_json(self, hints: list[dict[str, Any]]) -> dict[str, object]:
        return {self.name: next(iter(hints), None)}


def _request(prediction: Prediction) -> str:
    return next((r.public for r in prediction.reasons if r.public), request_for(()))


def _why_not_ask(prediction: Prediction, context: Context) -> str | None:
    settings = context.config.get(NeedsInfoSettings)
    if prediction.value == Value.NO_GAP:
        return "there is nothing in particular to ask for"
    if prediction.value == Value.EMPTY:
        return None if settings.ask_if_empty else "needs_info.ask_if_empty is off"
    if settings.ask_precision is None:
        return "a comment asks only where a report says next to nothing"
    return context.card.why_not(KIND, settings.ask_precision, prediction.probability)
