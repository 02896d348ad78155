"""Moves time on from poll to poll, and lets each part of the soak act and check."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from adapters.report import Report
from adapters.tracker import LoginFailed, Unavailable
from benchmarks.soak.access import KEY_REFUSED, AccessLosses, with_two_products
from benchmarks.soak.clocks import ClockJumps
from benchmarks.soak.gauges import Gauge, measure
from benchmarks.soak.privacy import PrivateReports
from benchmarks.soak.replay import ReplayTracker
from benchmarks.soak.training import Learnt, train_in_child
from benchmarks.soak.triagers import Triagers
from benchmarks.soak.turns import Turns
from benchmarks.soak.world import DAY, Check, Killed, Odds, World
from triagebot.config import Config
from triagebot.service import health
from triagebot.service.worker import Worker
from triagebot.storage.history import History
from triagebot.storage.ledger.decisions import GONE
from triagebot.triage.context import AppContext

_IDLE_POLL = timedelta(hours=6)  # between reports; each report also gets a poll of its own
_BUSY_POLL = timedelta(minutes=20)  # while reports wait
_MONTH = 30 * DAY
_CALM = 3 * DAY  # at the end, for the bot to catch up


@dataclass(frozen=True)
class Result:
    """What happened in a soak, and what went wrong."""

    events: Counter[str]
    decisions: Counter[str]  # the bot's, by state; "private" counts apart from "skipped"
    faults: dict[Check, dict[str, datetime]]
    gauges: list[Gauge]


class Soak:
    """Kills end after two thirds of the span, so that restarts cannot hide a leak of memory."""

    def __init__(
        self,
        reports: Sequence[Report],
        start: datetime,
        span: timedelta,
        state_dir: Path,
        *,
        odds: Odds,
        seed: int = 1,
        cap: int = 4,  # comments an hour; few trackers would ever reach the default
        train: Callable[[Config, datetime], Learnt] = train_in_child,
    ) -> None:
        self._config = config = Config.model_validate(
            {
                "state_dir": state_dir,
                "dry_run": False,
                "answer_from": start,
                "answer": {"writes_per_hour": cap},
                "schedule": {"retrain": "@monthly"},
                "encoder": {"enabled": False},
            }
        )
        self._world = world = World(start, start + span, odds, Random(seed))
        self._start = self._outage_ends = start
        self._kills_end = start + span * 2 / 3
        self._train = train
        self._was_unhindered = False
        filed = with_two_products([report for report in reports if report.created < world.end])
        self._tracker = tracker = ReplayTracker(filed, world, self._hazard)
        self._private = PrivateReports(world, tracker, state_dir)
        self._access = AccessLosses(world, tracker)
        self._clock = ClockJumps(world, cap)
        self._triagers = Triagers(world, tracker, config)
        self._turns = Turns(world, tracker, config)
        self._filings = [report.created for report in filed if report.created >= start]
        self._sittings = {
            t + config.schedule.poll for t in self._filings if world.happens(odds.sitting)
        }
        self._worker = self._start_worker()
        self._history = History(state_dir)

    def run(self) -> Result:
        world = self._world
        gauges: list[Gauge] = []
        for time in self._poll_times():
            world.elapsed, world.now = time - world.now, time
            self._step()
            if self._worker.has_model and time - self._start >= len(gauges) * _MONTH:
                reports = sum(r.created <= time for r in self._tracker.reports.values())
                gauges.append(measure(len(gauges), reports, self._config.state_dir))
        ledger = self._worker.ledger
        self._turns.audit(self._history)
        self._triagers.audit(ledger)
        self._private.check_purges(self._clock.last_jump, again=True)
        decisions = ledger.decisions.counts()
        decisions["private"] = sum(d.why == GONE for d in ledger.decisions.in_state("skipped"))
        decisions["skipped"] -= decisions["private"]
        self._worker.close()
        self._history.close()
        return Result(world.events, decisions, world.faults, gauges)

    def _poll_times(self) -> Iterator[datetime]:
        """Leave out the daemon's many polls at which it would have nothing to do."""
        schedule, world = self._config.schedule, self._world
        span = world.end + _CALM - self._start
        idle = (self._start + n * _IDLE_POLL for n in range(span // _IDLE_POLL + 1))
        answers = (filed + schedule.wait + schedule.poll for filed in self._filings)
        for time in sorted({*idle, *answers, *self._sittings}):
            while (pause := self._short_pause()) and world.now + pause < time:
                yield world.now + pause
            yield time

    def _short_pause(self) -> timedelta | None:
        if self._world.now < self._tracker.comment_on_its_way_until:
            return self._config.schedule.poll
        is_out = self._world.now < self._outage_ends or self._access.key_is_refused
        if not is_out and self._worker.ledger.decisions.in_state("waiting"):
            return _BUSY_POLL
        return None

    def _step(self) -> None:
        world = self._world
        self._private.advance()
        if self._worker.has_model:  # the bot cannot miss a product that it has never seen
            self._access.advance()
        self._clock.advance(
            comment_is_on_its_way=world.now < self._tracker.comment_on_its_way_until
        )
        try:
            if self._poll():
                self._after_good_poll()
        except Killed:
            world.events["kills"] += 1
            self._was_unhindered = False
            self._worker.close()
            self._worker = self._start_worker()

    def _poll(self) -> bool:
        """Tell whether the poll went well."""
        events = self._world.events
        events["polls"] += 1
        try:
            self._worker.poll()
        except (Unavailable, LoginFailed) as error:
            events["failed polls"] += 1
            self._was_unhindered = False
            if isinstance(error, LoginFailed):
                self._access.check_refusal(self._alarms)
            return False
        finally:
            self._check_comments()
        return True

    def _check_comments(self) -> None:
        while self._tracker.sent:
            id, text = self._tracker.sent.popleft()
            self._private.check_comment(id, text)
            self._clock.check_comment(id)
            self._triagers.check_comment(id, self._worker.ledger)

    def _after_good_poll(self) -> None:
        world, worker = self._world, self._worker
        self._access.check_good_poll(self._alarms)
        self._private.check_purges(self._clock.last_jump)
        unhindered = world.elapsed * self._was_unhindered
        self._turns.settle(self._history, worker.ledger, unhindered)
        self._was_unhindered = not self._clock.cap_is_full
        if worker.training_is_due():
            world.events["trainings"] += 1
            self._triagers.check_training(self._train(self._config, world.wall_clock()))
            self._clock.last_training = world.now
        if not self._tracker.lost_product:  # the bot puts trainings off until it is back
            self._clock.check_trainings()
        if world.now in self._sittings and worker.has_model:
            self._sit()

    def _sit(self) -> None:
        with closing(AppContext(self._config, self._world.wall_clock())) as app:
            # An engine of the triagers' own would take time, and count as the bot's memory.
            app.tracker, app.engine = self._tracker, self._worker._engine
            app.engine.refresh()
            self._triagers.sit(app)

    def _alarms(self) -> list[str]:
        now = self._world.wall_clock()
        return health.check(self._config, self._history, self._worker.ledger, now).alarms

    def _start_worker(self) -> Worker:
        world = self._world
        return Worker(
            self._config, world.wall_clock, tracker=self._tracker, monotonic=world.monotonic
        )

    def _hazard(self) -> None:
        world, odds = self._world, self._world.odds
        if world.now < self._outage_ends:
            raise Unavailable("the tracker is down")
        if self._access.key_is_refused:
            raise LoginFailed(KEY_REFUSED)
        kill = odds.untimely_kill if world.after_decision else odds.kill
        world.after_decision = False
        if world.now < self._kills_end and world.happens(kill):
            raise Killed
        if world.happens(odds.outage):
            world.events["outages"] += 1
            self._outage_ends = min(world.now + 2 * DAY * world.random.random(), world.end)
            raise Unavailable("the tracker went down")
        if world.happens(odds.dropped):
            raise Unavailable("the connection broke")
