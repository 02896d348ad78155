"""Finds the reports that are due, and queues them in the ledger."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from adapters.report import Report
from adapters.tracker import Tracker
from triagebot.config import Config
from triagebot.ingest.sync import read_people
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import Decision, State
from triagebot.triage import rules

PREVIEW = 20  # how many a dry run without `answer_from` shows
NOT_SELECTED = "tracker.query leaves it out"


class Intake:
    """It looks at every due report once, and from then on only at those that changed."""

    def __init__(
        self,
        config: Config,
        tracker: Tracker,
        history: History,
        ledger: Ledger,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self._config = config
        self._tracker = tracker
        self._history = history
        self._ledger = ledger
        self._heartbeat = heartbeat
        self._revision: int | None = None
        self._since = config.answer_from
        self._too_old: set[str] = set()  # filed in the same second as the preview's oldest

    def take_in(self, now: datetime) -> list[Report]:
        """Queue what is due, and return the reports that were looked at."""
        revision = self._history.revision
        if revision == self._revision:
            return []
        starting = self._revision is None
        if self._revision is not None:
            changed = (report for _, report in self._history.changed_since(self._revision))
            reports = [r for r in changed if r and (not self._since or r.created >= self._since)]
        elif self._since:
            reports = self._history.reports(since=self._since)
        else:
            reports = self._latest(now)
        if self._config.answer_from is None:
            reports = self._preview(reports)
        seen = reports
        earlier = {report.id: self._ledger.decisions.get(report.id) for report in reports}
        reports = [r for r in reports if self._has_a_turn(r, earlier[r.id], starting)]
        refusals = self.refusals(reports)
        with self._ledger.transaction():
            for report in reports:
                self._queue(report, earlier[report.id], refusals.get(report.id), now)
        self._revision = revision
        return seen

    def refusals(self, reports: Sequence[Report]) -> dict[str, str]:
        """For each of these that is not the bot's to answer, the rule that says so."""
        config = self._config
        refusals = {r.id: why for r in reports if (why := rules.why_not_due(r, config))}
        due = [report for report in reports if report.id not in refusals]
        if not due:
            return refusals
        self._meet(r for r in due if config.vocabulary.is_open(r))
        known = rules.Participants.of(self._history)
        refusals |= {r.id: why for r in due if (why := rules.why_no_comment(r, config, known))}
        if new := {report.id for report in due} - refusals.keys():
            refusals |= dict.fromkeys(new - self._tracker.matching(new), NOT_SELECTED)
        return refusals

    def _has_a_turn(self, report: Report, decision: Decision | None, starting: bool) -> bool:
        """A start gives a new turn to what failed or was tried dry: settings may have changed."""
        if decision is None or decision.state in ("skipped", "waiting"):
            return True
        if decision.state == "quiet" and rules.additions(report) > decision.additions:
            return True  # the log often comes in the first comment
        if decision.state in ("dry", "quiet") and not decision.live:
            return starting or rules.is_live(report, self._config)  # it moved to a live product
        return starting and decision.state == "set aside"

    def _meet(self, reports: Iterable[Report]) -> None:
        """Only the tracker can tell whether an account is a person or an app."""
        bots = self._history.own_accounts()
        names: set[str | None] = set()
        for report in reports:
            names |= {report.reporter, *(name for name, *_ in rules.visits(report, bots))}
        strangers = {name for name in names if name and name not in self._history.people()}
        for _ in read_people(strangers, self._tracker, self._history):
            self._heartbeat()

    def _queue(
        self, report: Report, earlier: Decision | None, refusal: str | None, now: datetime
    ) -> None:
        decisions = self._ledger.decisions
        # A write in hand is settled first, whatever has happened to the report since.
        if refusal is None or (earlier and earlier.live and earlier.retry):
            due = min(report.created, now) + self._config.schedule.wait
            why = "its reporter may still be amending it" if due > now else "it is next in line"
            why = earlier.why if earlier and earlier.failures else why  # until it is tried again
            decisions.record(amended(earlier, report.id, now, "waiting", why, retry=due))
        elif earlier is None or (earlier.state not in ("dry", "quiet") and earlier.why != refusal):
            decisions.record(amended(earlier, report.id, now, "skipped", refusal))

    def _preview(self, reports: list[Report]) -> list[Report]:
        newest = self._newest_new([r for r in reports if r.id not in self._too_old])
        if len(newest) == PREVIEW:
            self._since = newest[0].created
            older = reports[: reports.index(newest[0])]
            self._too_old |= {report.id for report in older if report.created == self._since}
        return newest

    def _latest(self, now: datetime) -> list[Report]:
        """Enough of the history's end to hold the preview, without reading all of it."""
        span, held = timedelta(days=7), len(self._history)
        while span < timedelta(days=36_500):
            reports = self._history.reports(since=now - span)
            if len(reports) == held or len(self._newest_new(reports)) == PREVIEW:
                return reports
            span *= 4
        return self._history.reports()

    def _newest_new(self, reports: list[Report]) -> list[Report]:
        new: list[Report] = []
        for end in range(len(reports), 0, -5 * PREVIEW):
            batch = reports[max(end - 5 * PREVIEW, 0) : end]
            refusals = self.refusals(batch)
            new[:0] = [report for report in batch if report.id not in refusals]
            if len(new) >= PREVIEW:
                break
        return new[-PREVIEW:]


def amended(
    earlier: Decision | None,
    id: str,
    now: datetime,
    state: State,
    why: str,
    *,
    retry: datetime | None = None,
) -> Decision:
    """A new state that keeps an earlier suggestion and its time, which live accuracy needs."""
    decision = earlier or Decision(id=id, time=now, state=state)
    time = decision.time if decision.predictions else now
    return replace(decision, time=time, state=state, why=why, retry=retry)
