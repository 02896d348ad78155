"""One round of the daemon: sync, suggest, plan, and write or print."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import structlog
from msgspec.structs import replace

from adapters.report import Report
from adapters.tracker import Defaults, LoginFailed, ReadsFollowUps, Refused, Tracker, Unavailable
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.errors import EXPECTED, UserError, cause
from triagebot.features.roster import Roster
from triagebot.ingest.sync import Sync
from triagebot.ml.card import ModelCard
from triagebot.storage.history import ACCOUNT, History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import GONE, Decision, State
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.registry import edited_fields
from triagebot.tasks.selection import Context
from triagebot.triage import comment, policy, rules
from triagebot.triage.cleanup import Cleanup
from triagebot.triage.intake import Intake, amended
from triagebot.triage.outbox import Outbox, patience, print_now
from triagebot.triage.stops import CAPPED, Guard, Paused, always

if TYPE_CHECKING:
    from triagebot.tasks.engine import Engine

_TRIES = 3  # at a report that keeps changing, or on which the tracker keeps failing
_LONGEST_PAUSE = timedelta(hours=6)  # between two tries at a report that is set aside
_NO_MODEL = "there is no usable model yet"
_OUTGROWN = "the history has outgrown the model"
_UNSETTLED = "a write is still to be made or confirmed"

log = structlog.get_logger()


class Cycle:
    """Polls the tracker under one config. `problems` holds what the last poll had to leave."""

    def __init__(
        self,
        config: Config,
        tracker: Tracker,
        history: History,
        ledger: Ledger,
        engine: "Engine",
        clock: Clock,
        *,
        out: Callable[[str], None] = print_now,
        guard: Guard = always,
        is_outgrown: Callable[[], bool] = lambda: False,
        stopping: Callable[[], bool] = lambda: False,
        heartbeat: Callable[[], None] = lambda: None,
        monotonic: Callable[[], float] | None = None,
    ) -> None:
        if not config.bot_is_dry and config.answer_from is None:
            raise UserError(
                "dry_run = false needs answer_from, or the whole backlog would be answered: "
                f"set answer_from = {clock():%Y-%m-%dT%H:%M:%SZ} in the config"
            )
        self._config = config
        self._tracker = tracker
        self._history = history
        self._ledger = ledger
        self._engine = engine
        self._clock = clock
        self._is_outgrown = is_outgrown
        self._stopping = stopping
        self._heartbeat = heartbeat
        self._intake = Intake(config, tracker, history, ledger, heartbeat)
        self._outbox = Outbox(config, tracker, history, ledger, clock, out, guard, monotonic)
        self._cleanup = Cleanup(config, tracker, history, ledger, self._outbox, heartbeat)
        self._sync = Sync(config, tracker, history, ledger, stopping=stopping, heartbeat=heartbeat)
        self._worth: dict[Report, tuple[float, ...]] = {}  # of the reports that the cap holds up
        self.problems: list[str] = []
        self._awaiting_model: Counter[str] = Counter()  # by reason; not logged yet

    @property
    def _bot(self) -> str | None:
        return self._history.notes.get(ACCOUNT)

    def poll(self, *, sweep_limit: int | None = None) -> Counter[str]:
        """Counts the decisions made, by state. Raises `TrackerError` while the tracker is out."""
        self._correct_times()
        self._sync.run(self._clock(), sweep_limit=sweep_limit)
        if self._stopping():
            return Counter()
        if self._bot is None and not self._config.bot_is_dry:
            raise LoginFailed(
                "dry_run = false needs an API key: set $TRIAGEBOT_API_KEY or tracker.api_key_file"
            )
        for report in self._intake.take_in(self._clock()):
            self._cleanup.notice(report)
        self.problems = list(self._cleanup.run())
        self._engine.refresh()
        return self._work_through(self._in_order(self._ledger.decisions.ready(self._clock())))

    def _correct_times(self) -> None:
        """Times from a clock that ran ahead would hold up writes until it had caught up."""
        now, config = self._clock(), self._config
        self._ledger.writes.bring_back(now, patience(config))
        waits: dict[State, timedelta] = {
            "waiting": config.schedule.wait,
            "set aside": _LONGEST_PAUSE,
        }
        self._ledger.decisions.bring_back(now, waits)

    def _in_order(self, ready: list[Decision]) -> list[str]:
        """If the hourly cap cannot take them all, the most useful comments go first."""
        ids, card = [decision.id for decision in ready], self._engine.card
        writes_each = 1 + len(edited_fields(self._config))
        if self._config.bot_is_dry or not card or len(ids) * writes_each <= self._outbox.room():
            self._worth = {}
            return ids
        known, self._worth = self._worth, {}
        for report in filter(None, map(self._history.get, ids)):
            self._heartbeat()
            if self._stopping():
                break
            if report in known:
                self._worth[report] = known[report]
            else:
                with suppress(Exception):  # `_answer` meets it again, and sets the report aside
                    self._worth[report] = self._draft(report, card).worth
        worth = {report.id: value for report, value in self._worth.items()}
        in_hand = {write.id for write in self._ledger.writes.unsettled()}
        return sorted(ids, key=lambda id: (id in in_hand, worth.get(id, ())), reverse=True)

    def _draft(self, report: Report, card: ModelCard) -> policy.Plan:
        """Plan from the history alone, which costs no request."""
        config, history, now = self._config, self._history, self._moment(report)
        suggestion = self._engine.suggest(report, now=now, top=policy.depth(config))
        roster = Roster.load(config, history, self._ledger, self._engine.accounts(now), now)
        citable = policy.citable(history.get, self._tracker, report)
        return policy.plan(Context(report, suggestion, card, config, roster, citable, Defaults()))

    def _work_through(self, ready: list[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        outages = 0
        for id in ready:
            self._heartbeat()
            if self._stopping():
                break
            try:
                state = self._answer(id)
                outages = 0
            except (LoginFailed, sqlite3.Error, BrokenPipeError):  # no fault of this report
                raise
            except Paused as pause:
                state = self._note(id, "waiting", str(pause))
                if str(pause) not in self.problems:
                    self.problems.append(str(pause))
            except Unavailable as error:
                if error.retry_after is not None:
                    raise
                self._tracker.account()  # raises if the whole tracker is out: not this one's fault
                state = self._fail(id, error)
                outages += 1
                if outages == _TRIES:
                    raise
            except Exception as error:  # one bad report must not block the others
                state = self._fail(id, error)
            counts[state] += 1
        for why, reports in self._awaiting_model.items():
            log.info(f"waiting: {why}", reports=reports)
        self._awaiting_model.clear()
        return counts

    def _answer(self, id: str) -> State:
        if state := self._finish(id):
            return state
        report = self._history.get(id)
        for _ in range(_TRIES):
            if report is None:
                return self._note(id, "skipped", GONE)
            live = rules.is_live(report, self._config)
            card = self._engine.card
            if card is None:
                return self._note(id, "waiting", _NO_MODEL)
            if self._is_outgrown():
                return self._note(id, "waiting", _OUTGROWN)
            if why := self._why_not(report):
                return self._note(id, "skipped", why)
            full = live and not self._outbox.room()
            if full and self._worth.get(report):
                return self._note(id, "waiting", CAPPED)
            if live:
                self._outbox.require_permission(report)
            suggestion, plan = self._plan(report, card)
            if full and plan:
                self._worth[report] = plan.worth or (0,)
                return self._note(id, "waiting", CAPPED)
            fresh = self._read_again(report, live)
            if fresh == report:
                return self._conclude(report, suggestion, card, plan)
            report = fresh
        return self._note(id, "waiting", "it keeps changing")

    def _why_not(self, report: Report) -> str | None:
        return self._intake.refusals([report]).get(report.id)

    def _plan(self, report: Report, card: ModelCard) -> tuple[Suggestion, policy.Plan]:
        """A plan whose every report and person the tracker has vouched for just now."""
        config, tracker, history = self._config, self._tracker, self._history
        citable = policy.citable(history.get, tracker, report)
        now, defaults = self._moment(report), self._defaults(report)
        accounts = self._engine.accounts(now)
        added = self._follow_ups(report)
        suggestion = self._engine.suggest(report, now=now, top=policy.depth(config), added=added)
        suggestion = suggestion.without_values(self._ledger.feedback.rejected(report.id))
        report = report.with_text(added)
        cited: set[str] = set()
        named: set[str] = set()
        lost: set[str] = set()  # turned private, or moved to where it may not be cited
        while True:
            for id in suggestion.cites:
                if id in lost or history.get(id) is None:  # since the engine last looked
                    suggestion = suggestion.without(id)
            roster = Roster.load(config, history, self._ledger, accounts, now)
            plan = policy.plan(Context(report, suggestion, card, config, roster, citable, defaults))
            ids, names = plan.cited - cited, plan.named - named
            if not ids and not names:
                return suggestion, plan
            if names:
                history.store_people(tracker.people(names))
            lost = ids and ids - tracker.visible(ids, cited_in=report)
            self._sync.access.verify(lost, self._clock())
            for other in self._quoted(plan):
                if other.id in ids - lost and not self._is_current(other):
                    lost.add(other.id)
            cited |= ids
            named |= names

    def _follow_ups(self, report: Report) -> str:
        has_any = any(comment.author == report.reporter for comment in report.comments)
        if has_any and isinstance(self._tracker, ReadsFollowUps):
            with suppress(Refused):  # it has just turned private, which the next read finds
                return "\n".join(self._tracker.follow_ups(report))
        return ""

    def _quoted(self, plan: policy.Plan) -> list[Report]:
        return [line.report for line in plan.lines if line.report and self._outbox.quotes]

    def _is_current(self, stored: Report) -> bool:
        """Words that someone has taken out of a summary since the sync must not be quoted."""
        fresh = self._tracker.fetch(stored.id)
        return fresh is None or fresh.summary == stored.summary  # None: it was only imported

    def _moment(self, report: Report) -> datetime:
        """A dry run on a snapshot answers each report as of the end of its wait.

        It may be an export from years ago. Seen from today, its people have all left.
        """
        now = self._clock()
        if self._config.tracker.is_snapshot and not rules.is_live(report, self._config):
            return min(now, report.created + self._config.schedule.wait)
        return now

    def _defaults(self, report: Report) -> Defaults:
        defaults = self._tracker.defaults(report)
        if defaults.severity or "severity" not in edited_fields(self._config):
            return defaults
        # Where the tracker does not tell, the default is what most reports are filed with.
        recent = self._history.reports(since=report.created - timedelta(days=90))
        levels = Counter(r.as_filed().severity for r in recent if r.id != report.id)
        usual = [level for level, count in levels.items() if 2 * count > levels.total()]
        return Defaults(defaults.assignee, usual[0] if usual else None)

    def _read_again(self, report: Report, live: bool) -> Report | None:
        fresh = self._tracker.fetch(report.id)
        if fresh or self._sync.access.verify([report.id], self._clock()):
            return fresh
        return None if live else report  # it came from an import, and the local tracker lacks it

    def _conclude(
        self, report: Report, suggestion: Suggestion, card: ModelCard, plan: policy.Plan
    ) -> State:
        live = rules.is_live(report, self._config)
        if plan and self._bot and self._outbox.finds_comment(report):
            return self._note(report.id, "answered", "the bot had already commented on it")
        text = comment.render(plan, self._config, self._tracker.markup, quoting=self._outbox.quotes)
        earlier = self._ledger.decisions.get(report.id)
        decision = Decision(
            id=report.id,
            time=self._clock(),
            state="dry" if plan else "quiet",
            why="" if plan else "no section is worth showing",
            live=live,
            predictions=self._ledger.predictions.add(suggestion, self._clock()),
            calibrated=tuple(card.cutoffs),
            shown=plan.shown,
            additions=rules.additions(self._history.get(report.id) or report),
            left_out=plan.left_out,
            passed_over=plan.passed_over,
            comment=text if plan else None,
            edits=tuple(action.edit for action in plan.actions),
        )
        if plan and live:
            failures = earlier.failures if earlier else 0
            in_hand = replace(decision, state="waiting", retry=decision.time, failures=failures)
            self._ledger.decisions.record(in_hand)
            self._outbox.comment(report, text, self._quoted(plan), plan.actions, suggestion.model)
            return self._finish(report.id) or "waiting"
        if plan:
            self._outbox.show(report, text, plan.actions)
        return self._record(decision)

    def _finish(self, id: str) -> State | None:
        """See the writes in hand through. None if the report has had no comment."""
        self._outbox.settle(id, self._why_not)
        if left := [write for write in self._ledger.writes.unsettled(id) if write.is_suggestion]:
            capped = left[0].state == "planned" and not self._outbox.room()
            return self._note(id, "waiting", CAPPED if capped else _UNSETTLED)
        return self._note(id, "answered", "") if self._outbox.has_commented(id) else None

    def _note(self, id: str, state: State, why: str) -> State:
        now, earlier = self._clock(), self._ledger.decisions.get(id)
        if earlier and (earlier.state, earlier.why) == (state, why):
            return state
        if earlier and earlier.failures and why == _UNSETTLED:  # the cause says more
            return earlier.state
        retry = (earlier.retry if earlier else now) if state == "waiting" else None
        return self._record(amended(earlier, id, now, state, why, retry=retry))

    def _fail(self, id: str, error: Exception) -> State:
        """A passing failure is tried again at the next poll, any other after ever longer pauses."""
        now, earlier = self._clock(), self._ledger.decisions.get(id)
        failures = 1 + (earlier.failures if earlier else 0)
        why = cause(error)
        log.error("could not answer", report=id, why=why, exc_info=not isinstance(error, EXPECTED))
        passing = isinstance(error, Unavailable) and failures < _TRIES
        state: State = "waiting" if passing else "set aside"
        retry = now if passing else _next_try(now, failures)
        decision = amended(earlier, id, now, state, why, retry=retry)
        self._ledger.decisions.record(replace(decision, failures=failures))
        return state

    def _record(self, decision: Decision) -> State:
        self._ledger.decisions.record(decision)
        if decision.why in (_NO_MODEL, _OUTGROWN):
            self._awaiting_model[decision.why] += 1
        else:
            log.info(f"{decision.state}: {decision.why}".removesuffix(": "), report=decision.id)
        return decision.state


def _next_try(now: datetime, failures: int) -> datetime:
    return now + min(timedelta(minutes=2 ** min(failures, 10)), _LONGEST_PAUSE)
