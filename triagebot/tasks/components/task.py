"""The components task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from adapters.report import Person, Report
from adapters.triaging import Intent
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import Outcome
from triagebot.features.places import is_in, place_of
from triagebot.storage.predictions import Prediction
from triagebot.tasks.components import selection
from triagebot.tasks.components.settings import (
    ACTIONS_TEMPLATE,
    TEMPLATE,
    ComponentActions,
    ComponentSettings,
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

_PLACE_FIELDS = frozenset({"product", "component", "other_components"})


class ComponentTask(Task):
    """Predicts the "component" in which a report ends up, given that it gets one.

    The thresholds are for the kinds "move", which is the best place but the present one, and
    "route", which is the best place for a report that has no component.
    """

    name = "components"
    verb = "move"
    needs_details = True
    Settings = ComponentSettings
    Actions = ComponentActions
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    requirement = Requirement("reports with a component", ("component",))

    def model_class(self) -> type[TaskModel]:
        from triagebot.tasks.components.model import ComponentModel

        return ComponentModel

    def evaluation_class(self) -> type[TaskEvaluation]:
        from triagebot.tasks.components.evaluation import ComponentEvaluation

        return ComponentEvaluation

    def coverage(self, report: Report, vocabulary: Vocabulary) -> Mapping[str, object]:
        return {"usable": report.component, "without one": not report.component}

    def sections(self, config: Config) -> list[CommentSection]:
        precision, meaning = config.get(ComponentSettings).precision, "likely to end up there"
        return [
            CommentSection("move", "It may belong elsewhere", "Moves", "move", precision, meaning),
            CommentSection("route", "Where it belongs", "Components", "route", precision, meaning),
        ]

    def actions(self, config: Config) -> list[FieldChange]:
        wanted = config.get(ComponentActions)
        kind = "route" if config.tracker.adds_components else "move"  # the usual case there
        return [FieldChange("component", kind, wanted.move_precision)] * wanted.move

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        return selection.select(predictions, context)

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        final = outcome.final
        if outcome.unconfirmed & _PLACE_FIELDS or not final.component:
            return None
        moved = (final.product, final.component) != (
            outcome.before.product,
            outcome.before.component,
        )
        right = is_in(final, prediction.value)
        return right if right or moved or outcome.settled else None

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        return selection.in_words(prediction)

    def intent(self, prediction: Prediction, report: Report) -> Intent | None:
        product, component = place_of(prediction.value)
        return None if is_in(report, prediction.value) else Intent("move", component or "", product)

    def to_json(self, predictions: Sequence[Prediction], lines: Sequence[Line]) -> object:
        pairs = ((place_of(p.value), details(p)) for p in predictions)
        return [{"product": place[0], "component": place[1], **rest} for place, rest in pairs]

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        return "suggested_component", "component_probability", "component_reason"
