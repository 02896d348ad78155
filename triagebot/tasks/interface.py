"""What a task must provide. Importing a task loads no numeric library; its model does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from adapters.report import Person, Report
from adapters.settings import Section
from adapters.triaging import Intent, Verb
from triagebot.config import Config
from triagebot.config.learning import TaskSettings
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import Outcome
from triagebot.features.roster import Roster
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Prediction
from triagebot.tasks.selection import Context, Line, Selection, Skipped

if TYPE_CHECKING:
    from triagebot.features.store import Example, FeatureStore
    from triagebot.ml.training_set import FitResult, TrainingSet
    from triagebot.tasks.evaluation import TaskEvaluation

READ_DEPTH = 5  # a task that is read gives its readers at least so many predictions


@dataclass(frozen=True)
class Query:
    """What is asked of a model, apart from the `Example` that its features come from."""

    report: Report  # as it stands; its triage fields must not reach a feature
    now: datetime
    top: int  # how many candidates are wanted
    predictions: Mapping[str, Sequence[Prediction]]  # of the tasks that this one `reads`


class TaskModel(Protocol):
    """A task's trained model. It is a msgspec struct, so that it can be stored without a pickle."""

    @classmethod
    def fit(cls, data: TrainingSet) -> FitResult[Any]:
        """Train, score and calibrate. The result's model is None if nothing can be learnt."""

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        """Return the predictions, best first and whatever the thresholds."""

    def check_features(self, config: Config) -> None:
        """Raise `ValueError` unless the stored feature names are those that the code now gives."""


@dataclass(frozen=True)
class CommentSection:
    """A part of the comment, and the precision from which it is shown."""

    name: str
    heading: str  # in the comment
    title: str  # in `status` and `evaluate`
    kind: str  # of the predictions whose thresholds apply
    precision: float  # 0 for one that promises only what each of its lines says
    meaning: str = "likely"  # what follows a percentage, to tell what it is the chance of
    advice: str = ""  # what the reporter should do about it


@dataclass(frozen=True)
class FieldChange:
    """An action that the config has switched on, and the precision from which it is taken."""

    field: str
    kind: str
    precision: float


@dataclass(frozen=True)
class Requirement:
    """What a task learns from, for the summary of an import."""

    examples: str  # such as "linked duplicates"
    fields: tuple[str, ...]  # of `Report`, without which there can be none


class Task(ABC):
    """One thing that the bot predicts. Only the three abstract methods must be written."""

    name: ClassVar[str]  # also its table in bot.toml, and its key in JSON
    Settings: ClassVar[type[TaskSettings]]
    Actions: ClassVar[type[Section]] = Section  # its keys under [actions]
    reads: ClassVar[tuple[str, ...]] = ()  # tasks whose predictions it uses; they come before it
    template: ClassVar[str] = "# enabled = true\n"  # its lines in a new bot.toml
    actions_template: ClassVar[str] = ""
    verb: ClassVar[Verb | None] = None  # the decision by which a person takes its suggestion
    needs_details: ClassVar[bool] = False  # it keeps quiet where another finds a report too vague
    requirement: ClassVar[Requirement | None] = None

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()

    def is_enabled(self, config: Config) -> bool:
        return config.get(self.Settings).enabled

    # Learning

    @abstractmethod
    def model_class(self) -> type[TaskModel]:
        """Import the model, and return its class."""

    def can_fork(self, config: Config) -> bool:
        """Tell whether its training is long, and can run in a fork, which must not use SQLite."""
        return False

    def coverage(self, report: Report, vocabulary: Vocabulary) -> Mapping[str, object]:
        """Say whether a report is "usable" for learning, and what else it lacks."""
        return {}

    # The comment

    @abstractmethod
    def sections(self, config: Config) -> list[CommentSection]: ...

    def actions(self, config: Config) -> list[FieldChange]:
        return []

    def depth(self, config: Config) -> int:
        """Return the most predictions that its sections show."""
        return 1

    def why_never_shown(self, card: ModelCard, config: Config) -> str | None:
        """Say why this model can never put the task in a comment, if that is so."""
        reasons = [card.why_not(s.kind, s.precision) for s in self.sections(config) if s.precision]
        return reasons[-1] if all(reasons) else None

    def why_passed_over(self, prediction: Prediction, roster: Roster) -> str | None:
        """Say, for administrators only, why a comment may not name this value."""
        return None

    def select(self, predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
        """Choose the lines and edits. By default, the best prediction if it is sure enough."""
        if not predictions:
            return Skipped("the model has no candidate")
        best, section = predictions[0], self.sections(context.config)[0]
        if why := context.card.why_not(section.kind, section.precision, best.probability):
            return Skipped(why)
        return Selection([context.line(section.name, best, self.describe(best, {}))])

    # Accuracy

    @abstractmethod
    def judge(self, prediction: Prediction, outcome: Outcome) -> bool | None:
        """Tell whether it was right, for the backtest and live accuracy. None if nobody knows."""

    def evaluation_class(self) -> type[TaskEvaluation]:
        """Import its metrics and baselines, and return their class."""
        from triagebot.tasks.evaluation import TaskEvaluation

        return TaskEvaluation

    # What people and programs are shown

    def listed(self, predictions: Sequence[Prediction]) -> Sequence[Prediction]:
        """Return the predictions that a person is shown as the task's candidates."""
        return predictions

    def describe(self, prediction: Prediction, people: Mapping[str, Person]) -> str:
        """Name a candidate. One that is about another report is shown as that report."""
        return "" if prediction.report else prediction.value

    def best(self, predictions: Sequence[Prediction], context: Context) -> Iterator[Line]:
        """Yield the candidates for a triager, best first and whatever the thresholds."""
        roster = context.roster
        for prediction in self.listed(predictions):
            if not self.why_passed_over(prediction, roster):
                line = context.line("", prediction, self.describe(prediction, roster.people))
                if line.report or not prediction.report:
                    yield line

    def intent(self, prediction: Prediction, report: Report) -> Intent | None:
        """Return what taking the suggestion means, or None if the report is already so."""
        return self.verb and Intent(self.verb, prediction.value)

    def draft(self, report: Report, config: Config) -> str:
        """Return the text that a person starts from, where its decision needs one."""
        return ""

    def urgency(self, report: Report, lines: Sequence[Line], config: Config) -> tuple[float, ...]:
        """Return its part of the queue's sort key, in which lower comes first."""
        return ()

    def same_bug(self, predictions: Sequence[Prediction]) -> Iterable[Prediction]:
        """Return the predictions whose `report` may be one bug with this. A fact has 1."""
        return ()

    def to_json(self, predictions: Sequence[Prediction], lines: Sequence[Line]) -> object:
        """Return its value in `suggest --json`, given the `lines` that a comment would have."""
        return [{"value": p.value, **details(p)} for p in predictions]

    def queue_json(self, hints: list[dict[str, Any]]) -> dict[str, object]:
        """Return its keys in `queue --json`."""
        return {self.name: hints}

    @property
    def csv_columns(self) -> tuple[str, str, str]:
        """Its columns in the CSV: the values, and the first one's probability and reason."""
        return self.name, f"{self.name}_probability", f"{self.name}_reason"


def details(prediction: Prediction) -> dict[str, object]:
    """Return the JSON keys that every prediction has."""
    reasons = [{"text": reason.text, "reports": reason.reports} for reason in prediction.reasons]
    return {"probability": prediction.probability, "reasons": reasons}
