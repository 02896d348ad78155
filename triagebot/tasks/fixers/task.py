"""The fixers task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from adapters.edit import Edit
from adapters.report import Person, Report
from adapters.triaging import Intent
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import Outcome
from triagebot.features.roster import Roster
from triagebot.formats import percent, person
from triagebot.storage.predictions import Prediction
from triagebot.tasks.fixers.settings import (
    ACTIONS_TEMPLATE,
    TEMPLATE,
    WORTH_NAMING,
    FixerActions,
    FixerSettings,
)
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

_WORTH = 0.3  # beside a duplicate that is as likely
_LEAST_LEFT = 0.1  # of the probability; what is left of less says little about who is next


class FixerTask(Task):
    """Predicts the "assignee" who will fix a report, given that it gets fixed.

    The section's threshold is for the kind "fixers": the sum of the named people's chances.
    """

    name = "fixers"
    verb = "assign"
    Settings = FixerSettings
    Actions = FixerActions
    reads = ("components",)
    template = TEMPLATE
    actions_template = ACTIONS_TEMPLATE
    needs_details = True
    requirement = Requirement("fixes with an assignee", ("resolution", "resolved", "assignee"))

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
        heading = "Who could fix it, and how likely each is to be the one"
        return [CommentSection("fixers", heading, "Fixers", "fixers", precision, meaning="")]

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
        able = [*islice(_available(predictions, context), settings.top_n)]
        if not able:
            return Skipped("there is nobody to suggest")
        actions = list(_actions(able[0], context))
        report, main = context.report, settings.main_accounts()
        known = {main.get(name, name) for name in (report.assignee, report.reporter) if name}
        top = [fixer for fixer in able if fixer.value not in known]
        together = sum(fixer.probability for fixer in top if fixer.probability >= WORTH_NAMING)
        why = context.card.why_not("fixers", settings.precision, together)
        if why and len(top) < len(able):
            why = f"without the reporter and the present assignee, {why}"
        named = [fixer for fixer in top if fixer.probability >= WORTH_NAMING and not why]
        if not named and not actions:
            return Skipped(why or f"nobody has a chance of {WORTH_NAMING:.0%} or more")
        alone = together >= settings.precision  # a list that only holds on average causes no mail
        lines = [replace(_line(fixer, context), stands_alone=alone) for fixer in named]
        return Selection(lines, actions)

    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        fixer = outcome.labels.fixer(outcome.final)
        if fixer is None or "assignee" in outcome.unconfirmed:
            return None
        return fixer == prediction.value

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        login, known = prediction.value, people.get(prediction.value)
        return person(known.display_name if known else None, login)

    def best(self, predictions: Sequence[Prediction], context: Context) -> Iterator[Line]:
        for fixer in _available(predictions, context):
            line = _line(fixer, context)
            shown = line.probability if context.card.calibrated(fixer.kind) else None
            yield replace(line, section="", text=line.label, probability=shown)

    def intent(self, prediction: Prediction, report: Report) -> Intent | None:
        return None if prediction.value == report.assignee else super().intent(prediction, report)

    def to_json(self, predictions: Sequence[Prediction], lines: Sequence[Line]) -> object:
        return [{"name": p.value, **details(p)} for p in predictions]

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        return "fixers", "fixer_probability", "fixer_reason"


def _available(predictions: Sequence[Prediction], context: Context) -> Iterator[Prediction]:
    """Return those who may be named, with their chances given that no absent person fixes it."""
    roster = context.roster
    absent = sum(p.probability for p in predictions if roster.why_absent(p.value))
    left = max(1 - absent, _LEAST_LEFT)
    able = (p for p in predictions if not roster.why_not(p.value))
    return (replace(p, probability=min(p.probability / left, 1)) for p in able)


def _public_name(account: str, context: Context) -> str:
    """Where the only name is an e-mail address, a public comment should not spread it."""
    name = context.roster.display_name(account)
    return name.partition("@")[0] or name


def _line(fixer: Prediction, context: Context) -> Line:
    name, chance = context.roster.display_name(fixer.value), fixer.probability
    line = context.line("fixers", fixer, _public_name(fixer.value, context))
    return replace(line, label=name, account=fixer.value, probability=chance, worth=_WORTH * chance)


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
        notice = f"assigning this report to {_public_name(first.value, context)}"
        yield Action(Edit("assignee", assignee, first.value), reason, notice, first.value)
