"""What the models say about one report, before the policy decides what is worth saying."""

from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace


class Reason(Struct, frozen=True, omit_defaults=True, gc=False):
    """A short, true phrase that reads on into `reports`: "recently fixed the similar" 812, 790."""

    text: str  # may hold a reporter's words
    reports: tuple[str, ...] = ()
    plain: str | None = None  # what to say in place of a text that holds a reporter's words
    public: str | None = None  # what a comment says in place of a text for triagers alone
    uncounted: str | None = None  # the text without its count of reports, if it has one


class Prediction(Struct, frozen=True, omit_defaults=True, gc=False):
    """One claim about a report. People see its probability only where its kind is calibrated."""

    kind: str  # such as "duplicate", "raise" or "assignee"
    value: str
    probability: float
    reasons: tuple[Reason, ...] = ()  # strongest first; the last cites no report
    report: str | None = None  # the id of the other report that the claim is about, if any

    @property
    def cites(self) -> set[str]:
        """Every report that it mentions, which is all that the privacy checks have to read."""
        cited = {id for reason in self.reasons for id in reason.reports}
        return cited | {self.report} if self.report else cited


class Suggestion(Struct, frozen=True):
    """Each task's predictions for one report, best first and whatever the thresholds."""

    id: str
    predictions: dict[str, tuple[Prediction, ...]] = {}  # by task
    model: str = ""  # the version that answered

    def of(self, task: str) -> tuple[Prediction, ...]:
        return self.predictions.get(task, ())

    @property
    def cites(self) -> set[str]:
        return {id for ranked in self.predictions.values() for p in ranked for id in p.cites}

    def without_values(self, rejected: Collection[tuple[str, str]]) -> "Suggestion":
        """Leave out the predictions that are given as their task and their value."""
        if not rejected:
            return self
        kept = {
            task: tuple(p for p in ranked if (task, p.value) not in rejected)
            for task, ranked in self.predictions.items()
        }
        return replace(self, predictions=kept)

    def without(self, id: str) -> "Suggestion":
        """Leave out the predictions about this report, and every reason that rests on it."""

        def kept(ranked: Iterable[Prediction]) -> Iterator[Prediction]:
            for prediction in (p for p in ranked if p.report != id):
                reasons = tuple(r for r in prediction.reasons if id not in r.reports)
                yield replace(prediction, reasons=reasons)

        return replace(self, predictions={t: tuple(kept(r)) for t, r in self.predictions.items()})
