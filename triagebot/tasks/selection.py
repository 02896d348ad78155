"""What a task is given to choose its part of the comment, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from adapters.edit import Edit
from adapters.report import Report
from adapters.tracker import Defaults
from triagebot.config import Config
from triagebot.features.roster import Roster
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Prediction, Suggestion

Lookup = Callable[[str], Report | None]  # None for a report that may not be cited

EVEN_ODDS = 0.5  # whatever the precision, a weaker prediction is not called likely, or acted on


class Why(Struct, frozen=True):
    """A reason whose reports may all be cited."""

    text: str
    reports: tuple[Report, ...]
    plain: str | None = None  # the text without anyone's words, if it holds some
    public: str | None = None  # the text for a comment, if that differs

    def __str__(self) -> str:
        return f"{self.text} {', '.join(report.name for report in self.reports)}".strip()


class Line(Struct, frozen=True):
    """One item of a comment: `text` or `report`, (`probability`, `notes`) `tail`: `why`.

    All its strings are plain text, which the comment escapes.
    """

    section: str
    prediction: Prediction
    text: str
    report: Report | None
    probability: float | None  # None where it is not calibrated
    why: Why | None
    notes: tuple[str, ...] = ()
    tail: str = ""
    label: str = ""  # its short form in the queue, where that is not `text`
    account: str | None = None  # the person whom it names, to be checked with the tracker
    urgent: bool = False  # the queue highlights it
    stands_alone: bool = True  # else it only joins a comment that is written anyway
    worth: float = 0.5  # from 0 to 1; under the hourly cap, the worthiest comments go first

    @property
    def cites(self) -> set[str]:
        return {r.id for r in (self.report, *(self.why.reports if self.why else ())) if r}


@dataclass(frozen=True)
class Action:
    """An edit, with a reason for the audit trail that holds no report's words."""

    edit: Edit
    reason: str
    notice: str  # tells the comment's readers: "assigning this report to Ann"
    account: str | None = None  # the person whom it involves


@dataclass(frozen=True)
class Selection:
    """A task's lines, and the edits that follow from the first of them."""

    lines: Sequence[Line]
    actions: Sequence[Action] = ()
    queue_lines: Sequence[Line] = ()  # what the queue shows, where that is not `lines`
    too_vague: bool = False  # the report says too little for the tasks with `needs_details`


@dataclass(frozen=True)
class Skipped:
    """Why a task has nothing to say in the comment."""

    why: str
    queue_lines: Sequence[Line] = ()  # what the queue shows all the same


@dataclass(frozen=True)
class Context:
    """All that a task may go by. It needs no tracker, ledger or network."""

    report: Report
    suggestion: Suggestion
    card: ModelCard
    config: Config
    roster: Roster
    lookup: Lookup
    defaults: Defaults
    sees_all: bool = True  # else a count could take in reports that the reader may not see

    def line(self, section: str, prediction: Prediction, text: str = "") -> Line:
        """Make a line, with the strongest reason whose reports may be cited."""
        other = self.lookup(prediction.report) if prediction.report else None
        probability = prediction.probability if self.card.calibrated(prediction.kind) else None
        return Line(section, prediction, text, other, probability, self._why(prediction))

    def is_sure(self, prediction: Prediction, precision: float) -> bool:
        """Tell whether a prediction holds this precision, and has at least even odds."""
        chance = prediction.probability
        return chance >= EVEN_ODDS and not self.card.why_not(prediction.kind, precision, chance)

    def set_by_others(self, field: str) -> bool:
        return self.report.set_by_others(field, self.roster.bots)

    def _why(self, prediction: Prediction) -> Why | None:
        for reason in prediction.reasons:
            cited = tuple(filter(None, map(self.lookup, reason.reports)))
            if len(cited) == len(reason.reports):
                text = reason.text if self.sees_all else reason.uncounted or reason.text
                return Why(text, cited, reason.plain, reason.public)
        return None
