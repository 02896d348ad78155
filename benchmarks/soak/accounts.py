"""The replayed tracker under a triager's own account."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from adapters.report import Person, Report
from adapters.triaging import Choices, Draft, Intent, Step
from benchmarks.soak.replay import ReplayTracker
from benchmarks.soak.world import Check, World

FIELDS = {"assign": "assignee", "severity": "severity", "move": "component"}  # by verb


@dataclass(frozen=True)
class Arrival:
    """A triager's write that the tracker has stored."""

    id: str
    field: str
    words: str


class Account:
    """A `Triager`. Each step that it drafts has a number, which shows if it is sent twice."""

    def __init__(self, name: str, world: World, tracker: ReplayTracker) -> None:
        self.name, self.tracker = name, tracker
        self.arrivals: list[Arrival] = []
        self.confirmed = 0  # writes whose answer got back as well
        self._world = world
        self._numbers = count()

    def person(self) -> Person:
        return Person(self.name)

    def groups(self) -> set[str]:
        return set()

    def choices(self, report: Report) -> Choices:
        return Choices((), ())

    def find_people(self, report: Report, words: str) -> Sequence[Person]:
        return ()

    def draft(self, report: Report, intent: Intent) -> Draft:
        field = FIELDS.get(intent.verb)
        if field is None:
            return Draft()
        step, back = self._step(field, intent.value), self._step(field, getattr(report, field))
        return Draft((step,), ((back,),))

    def send(self, report: Report, step: Step) -> None:
        self.tracker.hazard()
        if any(arrival.words == step.words for arrival in self.arrivals):
            self._world.fail(Check.DECISION_REPEATED, f"{step.words} on {report.id}")
        field = step.request["field"]
        self.tracker.change(report.id, self.name, field, step.request["value"])
        self.arrivals.append(Arrival(report.id, field, step.words))
        self._world.after_decision = True
        self.tracker.hazard()
        self.confirmed += 1
        self._world.after_decision = True

    def _step(self, field: str, value: str | None) -> Step:
        words = f"set the {field} (step {next(self._numbers)} of {self.name})"
        return Step(words, {"field": field, "value": value})
