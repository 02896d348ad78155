"""The fixers task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from adapters.edit import Edit
from adapters.report import Person, Report
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import Outcome
from triagebot.features.roster import Roster
from triagebot.formats import percent, person
from triagebot.storage.predictions import Prediction
from triagebot.tasks.fixers.settings import ACTIONS_TEMPLATE, TEMPLATE, FixerActions, FixerSettings
from triagebot.tasks.interface import (
    CommentSection,
    FieldChange,
    Requirement,
    Task,
    TaskModel,
    details,
)
from triagebot.tasks.selection import Action, Context, Line, Selection, Skipped

if TYPE_CHECKING:
    from triagebot.tasks.evaluation import TaskEvaluation

_WORTH_NAMING = 0.05


class FixerTask(Task):
    """Predicts the "assignee" who will fix a report, given that it gets fixed.

    The section's threshold is for the kind "fixers": the sum of the top N probabilities.
    """

    name = "fixers"
    Settings = FixerSettings
    Actions = FixerActions
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    requirement = Requirement("fixes with an assignee", "the resolution, its time and the assignee")

    def model_class(self) -> type[TaskModel]:
        from triagebot.tasks.fixers.model import FixerModel

        return FixerModel

    def evaluation_class(self) -> type[TaskEvaluation]:
        from triagebot.tasks.fixers.evaluation import FixerEvaluation

        return FixerEvaluation

    def coverage(self, report: Report, vocabulary: Vocabulary) -> Mapping[str, object]:
        fixed = vocabulary.is_fixed(report.resolution)
        return {
            "usable": fixed and report.assignee and report.resolved,
            "without an assignee": fixed and not report.assignee,
            "without a closing time": fixed and not report.resolved,
            "reports without a component": not report.component,
        }

    def sections(self, config: Config) -> list[CommentSection]:
        precision = config.get(FixerSettings).precision
        return [CommentSection("fixers", "Who could fix it", "Fixers", "fixers", precision)]

    def actions(self, config: Config) -> list[FieldChange]:
        wanted = config.get(FixerActions)
        return [FieldChange("assignee", "assignee", wanted.assign_precision)] * wanted.assign

    def depth(self, config: Config) -> int:
        return config.get(FixerSettings).top_n

    def why_passed_over(self, prediction: Prediction, roster: Roster) -> str | None:
        return roster.why_not(prediction.value)

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        settings = context.config.get(FixerSettings)
        if _is_assigned(context):
            return Skipped("a person has already assigned it")
        top = [p for p in predictions if not context.roster.why_not(p.value)][: settings.top_n]
        if not top:
            return Skipped("there is nobody to suggest")
        together = sum(fixer.probability for fixer in top)
        if why := context.card.why_not("fixers", settings.precision, together):
            return Skipped(why)
        top = [fixer for fixer in top if fixer.probability >= _WORTH_NAMING]
        if not top:
            return Skipped(f"nobody has a chance of {_WORTH_NAMING:.0%} or more")
        if [fixer.value for fixer in top] == [context.report.assignee]:
            return Skipped("it would only name the present assignee")
        return Selection([_line(fixer, context) for fixer in top], list(_actions(top[0], context)))

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        fixer = outcome.labels.fixer(outcome.final)
        if fixer is None or "assignee" in outcome.unconfirmed:
            return None
        return fixer == prediction.value

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        login, known = prediction.value, people.get(prediction.value)
        return person(known.display_name if known else None, login)

    def to_json(self, predictions: Sequence[Prediction]) -> object:
        return [{"name": p.value, **details(p)} for p in predictions]

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        return "fixers", "fixer_probability", "fixer_reason"


def _line(fixer: Prediction, context: Context) -> Line:
    name = context.roster.display_name(fixer.value)
    # Where the only name is an e-mail address, a public comment should not spread it.
    line = context.line("fixers", fixer, name.partition("@")[0] or name)
    return replace(line, label=name, account=fixer.value, probability=fixer.probability)


def _is_assigned(context: Context) -> bool:
    assignee = context.report.assignee
    if assignee is None or context.roster.not_a_person(assignee):
        return False
    # A component's default assignee may be a real person, whom nobody chose.
    return assignee != context.defaults.assignee or context.set_by_others("assignee")


def _actions(first: Prediction, context: Context) -> Iterator[Action]:
    wanted = context.config.get(FixerActions)
    assignee, default = context.report.assignee, context.defaults.assignee
    inbox = default is None and assignee and context.roster.not_a_person(assignee)
    free = (assignee == default or inbox) and not context.set_by_others("assignee")
    sure = context.is_sure(first, wanted.assign_precision)
    if wanted.assign and free and sure and first.value != assignee:
        reason = f"{percent(first.probability)} that they will fix it"
        yield Action(Edit("assignee", assignee, first.value), reason)
