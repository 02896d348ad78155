"""`triagebot run`: the worker on a timer, with signals, systemd and trainings around it."""

import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from queue import Empty, SimpleQueue

import structlog

from adapters.report import Report
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.errors import EXPECTED, UserError
from triagebot.service import locks
from triagebot.service.notify import notify
from triagebot.service.records import LIVE_DAEMON, RELOAD_FAILURE, Failure
from triagebot.service.retraining import record_failure
from triagebot.service.timers import interval_scheduler
from triagebot.service.trainer import start_training, train_and_log
from triagebot.service.worker import Worker
from triagebot.storage.ledger import Ledger
from triagebot.triage.outbox import print_now
from triagebot.triage.stops import Guard, Paused, always, while_config_is_live

TEND_SECONDS = 1
SWEEP_LIMIT = 3000  # reports per poll: a big tracker's sweep takes hours, and answers go on
GRACE_SECONDS = 2  # for a read or a computation to end by itself at a stop
WRITE_SECONDS = 20  # for the tracker to answer a write; else the next start looks for it
FIRST_RETRY_SECONDS = 15 * 60  # after a failed training; it doubles
LONGEST_RETRY_SECONDS = 24 * 3600

log = structlog.get_logger()


def run_once(
    config: Config, clock: Clock, out: Callable[[str], None] = print_now, guard: Guard = always
) -> Counter[str]:
    """Poll once, and train in this process if that is due. Counts the decisions by state."""
    with (
        locks.DAEMON.hold(config.state_dir),
        closing(Worker(config, clock, out=out, guard=guard)) as worker,
    ):
        LIVE_DAEMON.write(worker.ledger, False)
        decided = worker.poll()
        if worker.training_is_due():
            waiting = not worker.has_model
            train_and_log(config, clock())
            if waiting:
                decided = worker.poll()
        return decided


def serve(load_config: Callable[[], Config], clock: Clock) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP calls `load_config` again."""
    signals: SimpleQueue[int] = SimpleQueue()  # the one queue that a signal handler may use
    for kind in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(kind, lambda number, _frame: signals.put(number))
    with locks.DAEMON.hold(load_config().state_dir):
        daemon = Daemon(load_config, clock)
        daemon.start()
        while True:
            with suppress(Empty):
                if signals.get(timeout=10 * TEND_SECONDS) != signal.SIGHUP:
                    break
                daemon.reload()
            daemon.wake()
        if not daemon.stop():
            sys.stdout.flush()
            os._exit(0)  # Python would wait for the thread; the stores are safe at any moment


class Daemon:
    """Every job runs on one thread. So they need no locks, and a stuck poll stops the heartbeat."""

    def __init__(self, load_config: Callable[[], Config], clock: Clock) -> None:
        self._load_config = load_config
        self._clock = clock
        self._stopping = threading.Event()
        self._reloading = threading.Event()
        self._reload_error: str | None = None
        self._worker = self._new_worker(load_config())
        self._child: BaseProcess | None = None
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._no_training_before = time.monotonic()
        self._scheduler = interval_scheduler()

    def start(self) -> None:
        self._announce("started")
        notify("READY=1")
        self._scheduler.start()
        self._poll_from_now()
        self._scheduler.add_job(self._run, "interval", [self._tend], seconds=TEND_SECONDS)

    def reload(self) -> None:
        """Cut the poll in hand short, and load the config again."""
        self._reloading.set()

    def wake(self) -> None:
        """Have the timers look again, in case the clock was stepped just as they went to sleep."""
        self._scheduler.wakeup()

    def stop(self) -> bool:
        """Finish the write in hand. False if a job is still busy with something that can be cut."""
        self._stopping.set()
        notify("STOPPING=1")
        ending = threading.Thread(target=self._scheduler.shutdown, daemon=True)
        ending.start()
        ending.join(GRACE_SECONDS)
        if ending.is_alive() and self._is_writing():
            ending.join(WRITE_SECONDS)
        if child := self._child:
            child.kill()  # it stays due, so the next start makes it up
            child.join()
        log.info("stopped")
        if ending.is_alive():
            return False
        self._worker.close()
        return True

    def _is_writing(self) -> bool:
        with closing(Ledger(self._worker.config.state_dir)) as ledger:
            return any(write.state == "sending" for write in ledger.writes.unsettled())

    def _run(self, job: Callable[[], None]) -> None:
        if self._stopping.is_set():
            return
        try:
            job()
        except Exception as error:  # the next round may go better, and `status` tells of this one
            log.error("round failed", error=error, exc_info=not isinstance(error, EXPECTED))

    def _poll(self) -> None:
        self._heartbeat()
        if self._reloading.is_set() or self._reload_error:  # the file may be good by now
            self._reload()
        log.debug("polled", **self._worker.poll(sweep_limit=SWEEP_LIMIT))
        self._worker.precompute()

    def _poll_from_now(self) -> None:
        self._scheduler.add_job(
            *(self._run, "interval", [self._poll]),
            seconds=self._worker.config.schedule.poll.total_seconds(),
            next_run_time=datetime.now(UTC),  # the timer runs on real time, whatever the clock
            id="poll",
            replace_existing=True,
        )

    def _tend(self) -> None:
        self._heartbeat()
        if self._reloading.is_set():
            self._reload()
        elif self._child is None:
            if time.monotonic() >= self._no_training_before and self._worker.training_is_due():
                self._child = start_training(self._worker.config, self._clock())
        elif (code := self._child.exitcode) is not None:
            self._child = None
            self._after_training(code)

    def _after_training(self, code: int) -> None:
        self._no_training_before = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(self._retry_seconds * 2, LONGEST_RETRY_SECONDS)
        if code < 0:
            error = f"it was killed by {signal.Signals(-code).name}; if memory ran out, add more"
            log.error("training failed", error=error)
            record_failure(self._worker.ledger, self._clock(), error)
        elif code == 0:
            self._poll()  # reports may be waiting for this model
            if self._worker.has_model:
                self._no_training_before, self._retry_seconds = 0, FIRST_RETRY_SECONDS

    def _reload(self) -> None:
        asked = self._reloading.is_set()
        self._reloading.clear()
        before, self._reload_error = self._reload_error, "the reload failed; see the log"
        try:
            config = self._load_config()
            if config.state_dir != self._worker.config.state_dir:
                raise UserError("state_dir cannot change while the bot runs: restart it")
            worker = self._new_worker(config)
        except EXPECTED as error:
            self._reload_error = str(error)
            if asked or self._reload_error != before:
                log.error("config refused: nothing is written until it is good", error=error)
                notify(f"STATUS=Config refused, so nothing is written: {error}")
                RELOAD_FAILURE.write(self._worker.ledger, Failure(self._clock(), str(error)))
            return
        self._worker.close()
        self._worker, self._reload_error = worker, None
        self._no_training_before = 0  # the new config may be the remedy
        self._announce("config reloaded")
        notify("STATUS=")
        self._poll_from_now()

    def _new_worker(self, config: Config) -> Worker:
        return Worker(
            config,
            self._clock,
            guard=self._guard,
            stopping=lambda: self._stopping.is_set() or self._reloading.is_set(),
            heartbeat=self._heartbeat,
        )

    def _guard(self, report: Report) -> None:
        if self._reload_error:
            raise Paused(f"writing is paused until the config is good: {self._reload_error}")
        if self._reloading.is_set():
            raise Paused("the config is being reloaded")
        while_config_is_live(self._load_config)(report)

    def _announce(self, event: str) -> None:
        config, ledger = self._worker.config, self._worker.ledger
        LIVE_DAEMON.write(ledger, not config.dry_run)
        RELOAD_FAILURE.write(ledger, None)
        log.info(event, tracker=config.tracker.kind, dry_run=config.dry_run, state=config.state_dir)

    @staticmethod
    def _heartbeat() -> None:
        notify("WATCHDOG=1")
