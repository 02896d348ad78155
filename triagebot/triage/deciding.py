"""Carries out what a person decides on the page, and takes it back."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec.structs import replace

from adapters.report import Report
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
    fresh: list[Report] = field(default_factory=list)  # as the tracker has them now


class Decider:
    """Acts for one person. `guard` raises `Paused` where nothing may be written."""

    def __init__(
        self, triager: Triager, who: str, ledger: Ledger, clock: Clock, guard: Guard
    ) -> None:
        self._triager, self._who = triager, who
        self._feedback, self._clock, self._guard = ledger.feedback, clock, guard
        self._outbox = PersonOutbox(triager, who, ledger, clock, guard)
        self._batch = secrets.token_hex(8)

    def decide(self, reports: Sequence[Seen], intent: Intent) -> Result:
        """Make one decision on all the reports, or on none if any of them has changed."""
        result = Result()
        try:
            result.fresh = [self._fetch(seen.report) for seen in reports]
            for seen, fresh in zip(reports, result.fresh, strict=True):
                if version(fresh) != seen.version:
                    _tell_of_change(result, seen.report, fresh)
            for n, seen in enumerate(reports if result.state == "done" else ()):
                self._decide(seen, n, intent, result)
        except (Refused, Unavailable, Paused) as error:
            _tell_of_failure(result, error)
        return result

    def reject(self, report: Report, task: str, prediction: Prediction, rank: int | None) -> None:
        self._record(Seen(report, "", task, prediction, rank), verb="reject")

    def snooze(self, report: Report, until: datetime) -> None:
        self._record(Seen(report, ""), verb="snooze", until=until)

    def undoable(self) -> list[Feedback]:
        return self._feedback.last_batch(self._who, self._clock() - _UNDO_WITHIN)

    def undo(self, batch: Sequence[tuple[Feedback, Report]]) -> Result:
        """Take back decisions, each given with its report. What has changed since is left."""
        result = Result()
        try:
            for feedback, report in batch:
                if feedback.undo:
                    result.fresh.append(fresh := self._fetch(report))
                    if fields_digest(fresh) != feedback.fields:
                        _tell_of_change(result, report, fresh)
                        continue
                    for _ in self._outbox.send(fresh, feedback.undo):
                        result.fresh[-1] = after = self._fetch(report)
                        rest = {"undo": feedback.undo[1:], "fields": fields_digest(after)}
                        rest["acts"] = (*feedback.acts, *self._acts(fresh, after))
                        self._feedback.update(feedback := replace(feedback, **rest))
                self._feedback.update(replace(feedback, undone=self._clock()))
                result.sentences += filter(None, (f"{report.name}: undone.", feedback.lasting))
        except (Refused, Unavailable, Paused) as error:
            _tell_of_failure(result, error)
        return result

    def _decide(self, seen: Seen, n: int, intent: Intent, result: Result) -> None:
        report = result.fresh[n]
        draft = self._triager.draft(report, intent)
        words = ", then ".join(step.words for step in draft.steps)
        if draft.steps and self._is_dry(report):
            result.state = "dry"
            result.sentences.append(f"Dry run. On {report.name} this would {words}.")
            return
        sent: list[Step] = []
        try:
            sent.extend(self._outbox.send(report, draft.steps))  # it keeps those before a failure
        finally:
            if sent:
                result.fresh[n] = self._fetch_or_keep(report)
                result.sentences.append(f"{report.name}: {', then '.join(s.words for s in sent)}.")
            if sent or not draft.steps:
                self._record_sent(seen, intent, draft, len(sent), (report, result.fresh[n]))
        if draft.options or draft.unfinished:
            result.state, result.options = "unfinished", draft.options
            result.unfinished.append(report.id)
            result.sentences += filter(None, [draft.unfinished])
        elif not sent:
            result.sentences.append(f"{report.name} is accepted as it is.")

    def _record_sent(
        self, seen: Seen, intent: Intent, draft: Draft, sent: int, change: tuple[Report, Report]
    ) -> None:
        whole = sent == len(draft.steps) and not draft.options and not draft.unfinished
        self._record(
            seen,
            verb=intent.verb,
            finished=whole and intent.verb not in _GOES_ON,
            undo=tuple(step for steps in reversed(draft.undo[:sent]) for step in steps),
            lasting=draft.lasting,
            fields=fields_digest(change[1]) if sent else "",
            acts=self._acts(*change),
        )

    def _record(self, seen: Seen, **values: Any) -> None:
        bare = seen.prediction and replace(seen.prediction, reasons=())
        values |= {"task": seen.task, "prediction": bare, "rank": seen.rank, "batch": self._batch}
        self._feedback.add(Feedback(id=seen.report.id, time=self._clock(), who=self._who, **values))

    def _acts(self, before: Report, after: Report) -> tuple[datetime, ...]:
        """Return the times of what this person did between the two readings."""
        old, new = (Counter(rules.visits(report, ())) for report in (before, after))
        return tuple({time for who, time, _ in new - old if who == self._who})

    def _is_dry(self, report: Report) -> bool:
        try:
            self._guard(report)
        except Paused:
            return True
        return False

    def _fetch(self, report: Report) -> Report:
        tracker = self._triager.tracker
        if fresh := tracker.fetch(report.id):
            return fresh
        if self._is_dry(report) and tracker.visible([report.id]):
            return report  # it came from an import, and the local tracker lacks it
        raise Refused(f"the tracker does not show {report.name}")

    def _fetch_or_keep(self, report: Report) -> Report:
        """The write has been made, and must be recorded whatever happens to this read."""
        try:
            return self._fetch(report)
        except TrackerError:
            return report


def _tell_of_change(result: Result, before: Report, after: Report) -> None:
    result.state = "changed"
    result.sentences.append(f"{after.name} has changed meanwhile, so nothing was written to it.")
    result.sentences += differences(before, after)


def _tell_of_failure(result: Result, error: Exception) -> None:
    result.state = "failed"
    if isinstance(error, Unavailable):
        result.sentences.append(f"No answer from the tracker: {error}")
        result.sentences.append("A write may have arrived all the same. It is not sent again.")
    else:
        result.sentences.append(f"Refused: {error}")
