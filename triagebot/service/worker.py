"""The bot at work under one config: it polls, and knows when a training is due."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from adapters.tracker import Tracker, Unavailable
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.errors import cause
from triagebot.evaluation.live import live_accuracy
from triagebot.ingest.scale import read_scale, with_tracker_scale
from triagebot.service import locks, retraining
from triagebot.service.preflight import preflight
from triagebot.service.records import LAST_POLL, LAST_TRAINING, LIVE_ACCURACY, POLLS, Poll
from triagebot.service.schedule import current_schedule
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.engine import Engine
from triagebot.triage.cycle import Cycle
from triagebot.triage.outbox import print_now
from triagebot.triage.precomputed import RENEWED_AFTER, PrecomputedStore
from triagebot.triage.stops import Guard, always

RECOUNT = timedelta(hours=1)  # between two counts of the live accuracy
_PRECOMPUTING = timedelta(seconds=30)  # at most, after a poll
_MOST_PRECOMPUTED = 3000  # reports that are read for it, which bounds the memory
_BETWEEN_SNAPSHOTS = timedelta(minutes=15)  # at least, however often reports are purged


class Worker:
    """Making one checks the config and the state, and does not touch the network."""

    def __init__(
        self,
        config: Config,
        clock: Clock,
        *,
        tracker: Tracker | None = None,  # by default the configured one
        out: Callable[[str], None] = print_now,
        guard: Guard = always,
        stopping: Callable[[], bool] = lambda: False,
        heartbeat: Callable[[], None] = lambda: None,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self._clock = clock
        self._monotonic = monotonic
        self._stopping = stopping
        self._paused_until = self._next_snapshot = monotonic()
        self._synced = False
        self._counted: datetime | None = None
        self._precomputed: object = None  # the state for which nothing is left to answer
        with ExitStack() as stores:
            self._history = history = stores.enter_context(closing(History(config.state_dir)))
            self.ledger = stores.enter_context(closing(Ledger(config.state_dir)))
            configured = preflight(config, history, self.ledger, clock())
            self._tracker = tracker or configured
            self._new_engine = partial(Engine, history=history, heartbeat=heartbeat)
            self._new_cycle = partial(
                Cycle,
                tracker=self._tracker,
                history=history,
                ledger=self.ledger,
                clock=clock,
                out=out,
                guard=guard,
                is_outgrown=self._is_outgrown,
                stopping=stopping,
                heartbeat=heartbeat,
                monotonic=monotonic,
            )
            self._use(with_tracker_scale(config, history))
            self.close = stores.pop_all().close

    @property
    def has_model(self) -> bool:
        """Whether there was a model fit to answer, as of the last poll."""
        return self._engine.card is not None and not self._is_outgrown()

    def poll(self, *, sweep_limit: int | None = None) -> Counter[str]:
        """Make one round, and record its outcome for `status`. Counts its decisions by state."""
        if self._monotonic() < self._paused_until:
            return Counter()
        try:
            for store in self._history, self.ledger:
                store.scrub()  # a purge may have had to leave this
            self._follow_scale()
            decided = self._cycle.poll(sweep_limit=sweep_limit)
        except Exception as error:
            if isinstance(error, Unavailable) and error.retry_after:
                self._paused_until = self._monotonic() + error.retry_after
            self._record_failure(error)
            raise
        if self._stopping():  # cut short, it shows nothing about the bot's health
            return decided
        self._synced = True
        poll = Poll(self._clock(), self.config.bot_is_dry, problems=tuple(self._cycle.problems))
        LAST_POLL.write(self.ledger, poll)
        POLLS.write(self.ledger, (POLLS.read(self.ledger) or 0) + 1)
        self._count_accuracy()
        return decided

    def precompute(self) -> None:
        """Use a part of the pause to work ahead for the commands and the page."""
        if self._stopping():  # the poll may have been cut short in its first sync
            return
        if self._monotonic() >= self._next_snapshot and self._engine.renew_snapshot():
            self._next_snapshot = self._monotonic() + _BETWEEN_SNAPSHOTS.total_seconds()
        card, now = self._engine.card, self._clock()
        if card is None:
            return
        store = PrecomputedStore(self.config, self._history, card)
        state = self._history.revision, card.trained, now.replace(minute=0, second=0, microsecond=0)
        if state == self._precomputed:
            return
        end = self._monotonic() + min(self.config.schedule.poll / 2, _PRECOMPUTING).total_seconds()
        done, is_open = store.numbers(now, RENEWED_AFTER), self.config.vocabulary.is_open
        ids = (id for id in reversed(self._history.unresolved_ids()) if id not in done)
        reports = filter(is_open, filter(None, map(self._history.get, ids)))
        missing = [*islice(reports, _MOST_PRECOMPUTED)]
        answered = store.fill(
            self._engine, missing, now, lambda: self._stopping() or self._monotonic() > end
        )
        self._precomputed = state if len(answered) == len(missing) < _MOST_PRECOMPUTED else None

    def training_is_due(self) -> bool:
        """Never before a whole sync, since a model should not learn from half a history."""
        if not self._synced:
            return False
        now = self._clock()
        due = current_schedule(self.config, self.ledger, now).due
        scheduled = due is not None and due <= now
        if self.has_model and (not scheduled or retraining.missing_products(self._history)):
            return False
        busy = locks.TRAINING.is_held(self.config.state_dir)
        return not busy and not retraining.why_not_train(self._history)

    def _use(self, config: Config) -> None:
        self.config = config
        self._engine = self._new_engine(config)
        self._cycle = self._new_cycle(config, engine=self._engine)

    def _follow_scale(self) -> None:
        """It comes before the poll, whose answers already depend on it."""
        read_scale(self.config, self._tracker, self._history, self._clock())
        config = with_tracker_scale(self.config, self._history)
        if config.vocabulary != self.config.vocabulary:
            self._use(config)

    def _is_outgrown(self) -> bool:
        """A training that the gate or a rollback set aside counts too, or it would never end."""
        card, last = self._engine.card, LAST_TRAINING.read(self.ledger)
        learnt = max(card.reports if card else 0, last.reports if last else 0)
        return retraining.has_outgrown(len(self._engine.features.as_filed), learnt)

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
            LAST_POLL.write(self.ledger, Poll(now, self.config.bot_is_dry, cause(error), since))
