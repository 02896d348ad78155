import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from multiprocessing import active_children
from queue import SimpleQueue
from uuid import uuid4

import pytest
from msgspec.structs import replace

from adapters.local.tracker import LocalTracker
from adapters.tracker import Page, Unavailable
from model_store import ModelStore
from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.service import daemon, locks
from triagebot.service.daemon import Daemon, run_once
from triagebot.service.health import check
from triagebot.service.retraining import train
from triagebot.service.worker import Worker
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger

PATIENCE = 240  # seconds; a training has the lowest priority, and starves on a busy machine


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class Systemd:
    """The far end of the notify socket."""

    def __init__(self, address):
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(address)
        self._socket.settimeout(0.05)
        self.heard = []
        self._open = True
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()

    def _listen(self):
        while self._open:
            with suppress(TimeoutError):
                self.heard.append(self._socket.recv(100).decode())

    def since_last_asked(self):
        """Datagrams keep their order, so all that was sent comes before the mark."""
        self._socket.sendto(b"mark", self._socket.getsockname())
        until(lambda: "mark" in self.heard)
        end = self.heard.index("mark")
        before, self.heard[: end + 1] = self.heard[:end], []
        return before

    def close(self):
        self._open = False
        self._listener.join()
        self._socket.close()


@pytest.fixture
def systemd(monkeypatch):
    name = f"triagebot-test-{uuid4()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with closing(Systemd(f"\0{name}")) as systemd:
        yield systemd


@pytest.fixture(autouse=True)
def _quick_timers(monkeypatch):
    monkeypatch.setattr(daemon, "TEND_SECONDS", 0.02)
    monkeypatch.setattr(daemon, "GRACE_SECONDS", 0.2)


@contextmanager
def running(bot, clock=wall_clock):
    served = Daemon(lambda: bot.config, clock)
    served.start()
    try:
        yield served
    finally:
        served.stop()


def test_the_life_of_a_service(story, tmp_path, systemd):
    """From an empty state folder, as systemd runs it: one process, and real signals."""
    bot = Bot(tmp_path, story.end)
    bot.configure(dry_run=True)
    bot.file(*story.reports, story.duplicate)
    command = [sys.executable, "-m", "triagebot", "--config", bot.path, "run"]
    out, log = tmp_path / "out", tmp_path / "log"
    with out.open("w") as stdout, log.open("w") as stderr:
        journal = os.environ | {"JOURNAL_STREAM": "8:1"}
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, env=journal)
    try:
        until(lambda: "would comment" in out.read_text() or process.poll() is not None)
        assert systemd.since_last_asked()[:2] == ["READY=1", "WATCHDOG=1"], log.read_text()
        assert bot.health(wall_clock()).running
        with pytest.raises(UserError, match="already running"):
            run_once(bot.config, wall_clock)

        bot.configure(schedule__retrain="at dawn")
        process.send_signal(signal.SIGHUP)
        until(lambda: "config refused" in log.read_text())
        with pytest.raises(UserError, match="not valid"):
            bot.command("check-config")
        assert bot.commented() == []

        bot.configure()
        process.send_signal(signal.SIGHUP)
        until(bot.commented)
        process.terminate()
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
    assert bot.commented() == [story.duplicate.id]
    assert bot.health(wall_clock()).alarms == [
        "the live daemon has stopped: start it again, and see its log for why"
    ]
    assert "STOPPING=1" in systemd.since_last_asked()
    events = [json.loads(line)["event"] for line in log.read_text().splitlines()]
    assert {"started", "new model promoted", "config reloaded", "stopped"} <= set(events)


def test_dry_run_overrides_the_config_and_keeps_the_turn(bot, story):
    bot.file(story.duplicate)
    assert "would comment" in bot.command("run", "--dry-run", "--once").stdout
    assert bot.commented() == []
    bot.command("run", "--once")
    assert bot.commented() == [story.duplicate.id]


def test_the_watchdog_hears_a_long_sync_and_not_a_stuck_one(bot, systemd, monkeypatch):
    asking, pages = SimpleQueue(), SimpleQueue()

    def changes(_tracker, _cursor):
        while asking.put(True) or (page := pages.get()):
            yield page

    monkeypatch.setattr(LocalTracker, "changes", changes)
    served = Daemon(lambda: bot.config, wall_clock)
    served.start()
    try:
        asking.get(timeout=PATIENCE)
        systemd.since_last_asked()
        time.sleep(10 * daemon.TEND_SECONDS)
        assert systemd.since_last_asked() == []
        pages.put(Page([], [], "1"))
        asking.get(timeout=PATIENCE)
        assert systemd.since_last_asked() == ["WATCHDOG=1"]
    finally:
        waited = served.stop()
        pages.put(None)
    assert not waited  # a read that hangs does not hold up a stop


def test_a_stop_finishes_the_write_in_hand_and_starts_no_other(bot, story, systemd, monkeypatch):
    writing, add_comment = threading.Event(), LocalTracker.add_comment

    def slowly(tracker, report, text):
        writing.set()
        until(lambda: "STOPPING=1" in systemd.heard)
        time.sleep(3 * daemon.GRACE_SECONDS)
        add_comment(tracker, report, text)

    monkeypatch.setattr(LocalTracker, "add_comment", slowly)
    bot.file(*story.arrivals)
    with running(bot):
        assert writing.wait(PATIENCE)
    assert bot.commented() == [story.duplicate.id]
    decisions = bot.health(wall_clock()).decisions
    assert decisions == {"answered": 1, "waiting": len(story.arrivals) - 1}


def test_a_running_daemon_follows_commands_and_outlives_a_killed_training(bot, story, next_fit):
    def model_that_answers(report):
        bot.file(report)
        with bot.ledger() as ledger:
            return until(lambda: ledger.predictions.of(report.id))[0].model

    bot.configure(schedule__poll="1s")
    train(bot.config, wall_clock())
    others = set(active_children())
    with running(bot, lambda: wall_clock() + timedelta(hours=2)):
        assert model_that_answers(story.duplicate) == "v2"
        bot.command("models", "rollback")
        bot.command("schedule", "set", "@hourly")
        (child,) = until(lambda: set(active_children()) - others)
        os.kill(child.pid, signal.SIGKILL)
        failure = until(lambda: bot.health(wall_clock()).training_failure)
        assert "SIGKILL" in failure.error
        assert model_that_answers(story.severe) == "v1"
        assert set(active_children()) == others  # it is not tried again at once
    assert ModelStore(bot.config.models_dir).names() == ["v2", "v1"]


def test_polls_pause_for_as_long_as_the_tracker_asks(bot, monkeypatch):
    def account(_tracker):
        raise Unavailable("too many requests", retry_after=600)

    monkeypatch.setattr(LocalTracker, "account", account)
    now = 0
    with closing(Worker(bot.config, wall_clock, monotonic=lambda: now)) as worker:
        with pytest.raises(Unavailable):
            worker.poll()
        now += 599
        assert not worker.poll()
        now += 1
        with pytest.raises(Unavailable):
            worker.poll()


def copies(story, count):
    return [replace(story.duplicate, id=str(9000 + n)) for n in range(count)]


@pytest.mark.parametrize("reloaded", [True, False])
def test_going_dry_stops_the_very_next_write(bot, story, monkeypatch, reloaded):
    add_comment, started = LocalTracker.add_comment, SimpleQueue()

    def then_go_dry(tracker, report, text):
        bot.configure(dry_run=True)
        if reloaded:
            started.get(timeout=PATIENCE).reload()
        return add_comment(tracker, report, text)

    monkeypatch.setattr(LocalTracker, "add_comment", then_go_dry)
    bot.file(*copies(story, 25))
    expected = {"answered": 1, "dry" if reloaded else "waiting": 24}
    with running(bot) as served:
        started.put(served)
        until(lambda: bot.health(wall_clock()).decisions == expected)
        if not reloaded:
            until(lambda: "no longer live" in "".join(bot.health(wall_clock()).alarms))
    assert len(bot.commented()) == 1


@pytest.mark.parametrize("mistake", ["dry_run = True", 'schedule.wait = "1m"\nstate_dir = "new"'])
def test_a_failed_reload_pauses_writing_until_the_config_is_good(bot, story, mistake):
    def alarms():
        with closing(History(good.state_dir)) as history, closing(Ledger(good.state_dir)) as ledger:
            return "".join(check(good, history, ledger, wall_clock()).alarms)

    bot.configure(schedule__poll="0.1s")
    good, text = bot.config, bot.path.read_text()
    with locks.DAEMON.hold(good.state_dir), running(bot) as served, bot.ledger() as ledger:
        bot.path.write_text(f"{mistake}\n{text}")
        served.reload()
        until(lambda: "paused until the config is good" in alarms())
        bot.file(story.duplicate)
        until(lambda: (d := ledger.decisions.get(story.duplicate.id)) and "paused" in d.why)
        assert bot.commented() == []
        bot.path.write_text(text)
        until(bot.commented)
        until(lambda: not alarms())


@pytest.mark.parametrize("step", [timedelta(hours=-1), timedelta(days=365)])
def test_polls_go_on_when_the_clock_is_stepped(bot, story, monkeypatch, step):
    class Stepped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + step

    bot.configure(schedule__poll="0.1s")
    with running(bot):
        monkeypatch.setattr("apscheduler.schedulers.base.datetime", Stepped)
        time.sleep(0.3)
        bot.file(story.duplicate)
        until(bot.commented)


def test_a_training_ends_with_its_killed_daemon(story, tmp_path):
    bot = Bot(tmp_path, story.end)
    bot.file(*story.reports)
    command = [sys.executable, "-m", "triagebot", "--config", bot.path, "run"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            until(lambda: locks.TRAINING.is_held(bot.config.state_dir))
        finally:
            process.kill()
    until(lambda: not locks.TRAINING.is_held(bot.config.state_dir))
    assert ModelStore(bot.config.models_dir).names() == []
