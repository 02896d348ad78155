"""`triagebot run`: the worker on a timer, with signals, systemd and trainings around it."""

import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from multiprocessing.process import BaseProcess
from queue import SimpleQueue

import structlog
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.service import locks
from triagebot.service.notify import notify
from triagebot.service.records import EXPECTED
from triagebot.service.retraining import record_failure
from triagebot.service.trainer import start_training, train_and_log
from triagebot.service.worker import Worker
from triagebot.storage.ledger import Ledger
from triagebot.triage.outbox import print_now

TEND_SECONDS = 1
SWEEP_LIMIT = 3000  # reports per poll: a big tracker's sweep takes hours, and answers go on
GRACE_SECONDS = 2  # for a read or a computation to end by itself at a stop
WRITE_SECONDS = 20  # for the tracker to answer a write; else the next start looks for it
FIRST_RETRY = timedelta(minutes=15)  # after a failed training; it doubles
LONGEST_RETRY = timedelta(days=1)

log = structlog.get_logger()


def run_once(config: Config, clock: Clock, out: Callable[[str], None] = print_now) -> Counter[str]:
    """One poll, and a training in this process if one is due. Counts the decisions by state."""
    with locks.DAEMON.hold(config.state_dir), closing(Worker(config, clock, out=out)) as worker:
        decided = worker.poll()
        if worker.training_is_due():
            train_and_log(config, clock())
            if not worker.has_model:  # the reports were waiting for it
                decided = worker.poll()
        return decided


def serve(load_config: Callable[[], Config], clock: Clock) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP calls `load_config` again."""
    signals: SimpleQueue[int] = SimpleQueue()  # the one queue that a signal handler may use
    for kind in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(kind, lambda number, _frame: signals.put(number))
    config = load_config()
    with locks.DAEMON.hold(config.state_dir):
        daemon = Daemon(config, clock)
        daemon.start()
        while signals.get() == signal.SIGHUP:
            daemon.reload(load_config)
        if not daemon.stop():
            sys.stdout.flush()
            os._exit(0)  # Python would wait for the thread; the stores are safe at any moment


class Daemon:
    """Every job runs on one thread. So they need no locks, and a stuck poll stops the heartbeat."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self._clock = clock
        self._stopping = threading.Event()
        self._worker = self._new_worker(config)
        self._child: BaseProcess | None = None
        self._retry_pause = FIRST_RETRY
        self._no_training_before: datetime | None = None
        self._scheduler = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(1)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
            timezone=UTC,
        )

    def start(self) -> None:
        self._announce("started")
        notify("READY=1")
        self._scheduler.start()
        self._poll_from_now()
        self._scheduler.add_job(self._run, "interval", [self._tend], seconds=TEND_SECONDS)

    def reload(self, load_config: Callable[[], Config]) -> None:
        self._scheduler.add_job(self._run, args=[lambda: self._reload(load_config)])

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
        log.debug("polled", **self._worker.poll(sweep_limit=SWEEP_LIMIT))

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
        now = self._clock()
        if self._child is None:
            if now >= (self._no_training_before or now) and self._worker.training_is_due():
                self._child = start_training(self._worker.config, now)
        elif (code := self._child.exitcode) is not None:
            self._child = None
            self._after_training(code, now)

    def _after_training(self, code: int, now: datetime) -> None:
        self._no_training_before = now + self._retry_pause
        self._retry_pause = min(self._retry_pause * 2, LONGEST_RETRY)
        if code < 0:
            error = f"it was killed by {signal.Signals(-code).name}; if memory ran out, add more"
            log.error("training failed", error=error)
            record_failure(self._worker.ledger, now, error)
        elif code == 0:
            self._poll()  # reports may be waiting for this model
            if self._worker.has_model:
                self._no_training_before, self._retry_pause = None, FIRST_RETRY

    def _reload(self, load_config: Callable[[], Config]) -> None:
        try:
            config = load_config()
            if config.state_dir != self._worker.config.state_dir:
                raise UserError("state_dir cannot change while the bot runs: restart it")
            worker = self._new_worker(config)
        except EXPECTED as error:
            log.error("config refused; the old one stays in force", error=error)
            return
        self._worker.close()
        self._worker = worker
        self._no_training_before = None  # the new config may be the mend
        self._announce("config reloaded")
        self._poll_from_now()

    def _new_worker(self, config: Config) -> Worker:
        return Worker(
            config,
            self._clock,
            stopping=self._stopping.is_set,
            heartbeat=self._heartbeat,
        )

    def _announce(self, event: str) -> None:
        config = self._worker.config
        log.info(event, tracker=config.tracker.kind, dry_run=config.dry_run, state=config.state_dir)

    @staticmethod
    def _heartbeat() -> None:
        notify("WATCHDOG=1")
