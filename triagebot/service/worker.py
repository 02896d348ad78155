"""The bot at work under one config: it polls, and knows when a training is due."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta

from adapters.tracker import Tracker, Unavailable, open_tracker
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.desk.accuracy import live_accuracy
from triagebot.engine import Engine
from triagebot.logs import hide
from triagebot.service import locks, versions
from triagebot.service.records import LAST_POLL, LIVE_ACCURACY, Poll, cause
from triagebot.service.schedule import current_schedule, next_run
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage.cycle import Cycle
from triagebot.triage.outbox import print_now

RECOUNT = timedelta(hours=1)  # between two counts of the live accuracy


class Worker:
    """Making one checks the config and the state, and does not touch the network."""

    def __init__(
        self,
        config: Config,
        clock: Clock,
        *,
        tracker: Tracker | None = None,  # by default the configured one
        out: Callable[[str], None] = print_now,
        stopping: Callable[[], bool] = lambda: False,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self.config = config
        self._clock = clock
        self._paused_until: datetime | None = None
        self._synced = False
        self._counted: datetime | None = None
        next_run(config.schedule.retrain, clock())  # refuses a bad schedule
        versions.serving(config)  # refuses a newer format
        hide(config.tracker.api_key())
        tracker = tracker or open_tracker(config.tracker)
        with ExitStack() as stores:
            self._history = history = stores.enter_context(closing(History(config.state_dir)))
            self.ledger = stores.enter_context(closing(Ledger(config.state_dir)))
            self._engine = Engine(config, history, heartbeat=heartbeat)
            self._cycle = Cycle(
                *(config, tracker, history, self.ledger, self._engine, clock),
                out=out,
                stopping=stopping,
                heartbeat=heartbeat,
            )
            self.close = stores.pop_all().close

    @property
    def has_model(self) -> bool:
        """As of the last poll."""
        return self._engine.card is not None

    def poll(self, *, sweep_limit: int | None = None) -> Counter[str]:
        """One round, whose outcome is recorded for `status`. Counts its decisions by state."""
        if self._paused_until and self._clock() < self._paused_until:
            return Counter()
        try:
            decided = self._cycle.poll(sweep_limit=sweep_limit)
        except Exception as error:
            if isinstance(error, Unavailable) and error.retry_after:
                self._paused_until = self._clock() + timedelta(seconds=error.retry_after)
            self._record_failure(error)
            raise
        self._synced = True
        LAST_POLL.write(self.ledger, Poll(self._clock(), self.config.dry_run))
        self._count_accuracy()
        return decided

    def training_is_due(self) -> bool:
        """Never before a whole sync, since a model should not learn from half a history."""
        if not self._synced:
            return False
        now = self._clock()
        due = current_schedule(self.config, self.ledger, now).due
        wanted = not self.has_model or (due is not None and due <= now)
        return wanted and not locks.TRAINING.is_held(self.config.state_dir)

    def _count_accuracy(self) -> None:
        now, card = self._clock(), self._engine.card
        if card and (self._counted is None or abs(now - self._counted) >= RECOUNT):
            self._counted = now
            tallies = live_accuracy(self.config, self._history, self.ledger, now, card.not_people)
            LIVE_ACCURACY.write(self.ledger, tallies)

    def _record_failure(self, error: Exception) -> None:
        now = self._clock()
        with suppress(sqlite3.Error):  # the disk may be full; the first error is the one to tell
            last = LAST_POLL.read(self.ledger)
            since = (last and last.failing_since) or now
            LAST_POLL.write(self.ledger, Poll(now, self.config.dry_run, cause(error), since))
