"""Carries out what a person decides on the page, and takes it back."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec.structs import replace

from adapters.report import TRIAGE_FIELDS, Person, Report
from adapters.tracker import Refused, TrackerError, Unavailable
from adapters.triaging import Draft, Intent, Step, Triager
from triagebot.clock import Clock
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.feedback import Feedback
from triagebot.storage.predictions import Prediction
from triagebot.triage import rules
from triagebot.triage.conflicts import differences, fields_digest, version
from triagebot.triage.person_outbox import PersonOutbox
from triagebot.triage.stops import Guard, Paused

_UNDO_WITHIN = timedelta(hours=12)
_GOES_ON = ("severity", "move")  # after these the report still needs someone


@dataclass(frozen=True)
class Seen:
    """A report as a person saw it, and which suggestion their decision takes, if any."""

    report: Report
    version: str
    task: str | None = None
    prediction: Prediction | None = None
    rank: int | None = None


@dataclass
class Result:
    """What came of a decision, in sentences for the person who made it."""

    state: Literal["done", "dry", "changed", "failed", "unfinished"] = "done"
    sentences: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)  # ways to finish it, by their id
    unfinished: list[str] = field(default_factory=list)  # the reports that those are for
    fresh: dict[str, Report] = field(default_factory=dict)  # as the tracker has them now
    undoable: bool = False  # something was recorded, which the next undo takes back


class Decider:
    """Acts for one person, on one key. `guard` raises `Paused` where nothing may be written."""

    def __init__(
        self,
        triager: Triager,
        who: str,
        ledger: Ledger,
        people: Mapping[str, Person],
        clock: Clock,
        guard: Guard,
    ) -> None:
        self._triager, self._who, self._people = triager, who, people
        self._feedback, self._clock, self._guard = ledger.feedback, clock, guard
        self._outbox = PersonOutbox(triager, who, ledger, clock, guard)
        self._batch = secrets.token_hex(8)
        self.result = Result()

    def decide(self, reports: Sequence[Seen], intent: Intent) -> None:
        """Make one decision on all the reports, or on none if any of them has changed."""
        try:
            fetched = [(seen, self._fetch(seen.report)) for seen in reports]
            for seen, fresh in fetched:
                if version(fresh, self._who) != seen.version:
                    self._tell_of_change(seen.report, fresh)
            for seen, fresh in fetched if self.result.state == "done" else ():
                self._decide(seen, fresh, intent)
        except (Refused, Unavailable, Paused) as error:
            self._tell_of_failure(error)

    def reject(self, report: Report, task: str, prediction: Prediction, rank: int | None) -> None:
        self._record(Seen(report, "", task, prediction, rank), verb="reject")

    def snooze(self, report: Report, until: datetime) -> None:
        self._record(Seen(report, ""), verb="snooze", until=until)

    def undoable(self) -> list[Feedback]:
        return self._feedback.last_batch(self._who, self._clock() - _UNDO_WITHIN)

    def undo(self, feedback: Feedback, report: Report | None) -> None:
        """Take back a decision. One that can never be is passed over from then on."""
        try:
            if report is None:
                raise Refused("the report is no longer among those that this page shows")
            if not feedback.undo or self._take_back(feedback, report):
                self._feedback.amend(feedback.number, undone=self._clock())
                self.result.sentences += filter(None, (f"{report.name}: undone.", feedback.lasting))
                return
        except (Unavailable, Paused) as error:
            self._tell_of_failure(error)
            return
        except Refused as error:
            self._tell_of_failure(error)
        self._feedback.amend(feedback.number, final=True)

    def _take_back(self, feedback: Feedback, report: Report) -> bool:
        fresh = self._fetch(report)
        if feedback.fields:
            is_as_left = fields_digest(fresh) == feedback.fields
        else:
            changes = (c for c in reversed(fresh.history or ()) if c.field in TRIAGE_FIELDS)
            is_as_left = next((change.who for change in changes), self._who) == self._who
        if not is_as_left:
            self._tell_of_change(report, fresh)
            return False
        for done, _ in enumerate(self._outbox.send(fresh, feedback.undo), 1):
            left = feedback.undo[done:]
            undone = None if left else self._clock()
            self._feedback.amend(feedback.number, undo=left, fields="", undone=undone)
            self._note_aftermath(feedback.number, fresh, feedback.acts)
        return True

    def _decide(self, seen: Seen, report: Report, intent: Intent) -> None:
        draft, result = self._triager.draft(report, intent), self.result
        if draft.steps and self._is_dry(report):
            result.state = "dry"
            result.sentences.append(f"Dry run. On {report.name} this would {_words(draft.steps)}.")
            return
        sent: list[Step] = []
        try:
            sent.extend(self._outbox.send(report, draft.steps))  # it keeps those before a failure
        finally:
            if sent:
                result.sentences.append(f"{report.name}: {_words(sent)}.")
            if sent or not (draft.steps or intent.verb in _GOES_ON):
                self._record_sent(seen, report, intent, draft, len(sent))
        if draft.options or draft.unfinished:
            result.state, result.options = "unfinished", draft.options
            result.unfinished.append(report.id)
            result.sentences += filter(None, [draft.unfinished])
        elif not sent:
            outcome = "accepted as it is" if intent.verb == "accept" else "already so"
            result.sentences.append(f"{report.name} is {outcome}.")

    def _record_sent(
        self, seen: Seen, before: Report, intent: Intent, draft: Draft, sent: int
    ) -> None:
        whole = sent == len(draft.steps) and not draft.options and not draft.unfinished
        values: dict[str, Any] = {
            "finished": whole and intent.verb not in _GOES_ON,
            "undo": tuple(step for steps in reversed(draft.undo[:sent]) for step in steps),
            "lasting": draft.lasting,
        }
        begun = (f for f in self.undoable() if (f.id, f.verb) == (before.id, intent.verb))
        if intent.option and (first := next(begun, None)):  # this is its second half
            values["undo"] += first.undo
            number, acts = first.number, first.acts
            self._feedback.amend(number, fields="" if sent else first.fields, **values)
            self.result.undoable = True
        else:
            number, acts = self._record(seen, verb=intent.verb, **values), ()
        if sent:
            self._note_aftermath(number, before, acts)

    def _record(self, seen: Seen, **values: Any) -> int:
        bare = seen.prediction and replace(seen.prediction, reasons=())
        values |= {"task": seen.task, "prediction": bare, "rank": seen.rank, "batch": self._batch}
        feedback = Feedback(id=seen.report.id, time=self._clock(), who=self._who, **values)
        number = self._feedback.add(feedback)
        self.result.undoable = True
        return number

    def _note_aftermath(self, number: int, before: Report, earlier: Sequence[datetime]) -> None:
        """Add what a write has left to its record, which stands even if this read never ends."""
        try:
            after = self._fetch(before)
        except TrackerError:
            return
        old, new = (Counter(rules.visits(report, ())) for report in (before, after))
        acts = {time for who, time, _ in new - old if who == self._who}
        self._feedback.amend(number, fields=fields_digest(after), acts=(*earlier, *acts))

    def _is_dry(self, report: Report) -> bool:
        try:
            self._guard(report)
        except Paused:
            return True
        return False

    def _fetch(self, report: Report) -> Report:
        tracker = self._triager.tracker
        if fresh := tracker.fetch(report.id):
            self.result.fresh[report.id] = fresh
            return fresh
        if self._is_dry(report) and tracker.visible([report.id]):
            return report  # it came from an import, and the local tracker lacks it
        raise Refused(f"the tracker does not show {report.name}")

    def _tell_of_change(self, before: Report, after: Report) -> None:
        self.result.state = "changed"
        self.result.sentences += [
            f"{after.name} has changed meanwhile, so nothing was written to it.",
            *differences(before, after, self._people),
        ]

    def _tell_of_failure(self, error: Exception) -> None:
        self.result.state, sentences = "failed", self.result.sentences
        if isinstance(error, Unavailable):
            sentences.append(f"No answer from the tracker: {error}")
            sentences.append("A write may have arrived all the same. It is not sent again.")
        else:
            sentences.append(f"Refused: {error}")


def _words(steps: Sequence[Step]) -> str:
    return ", then ".join(step.words for step in steps)
