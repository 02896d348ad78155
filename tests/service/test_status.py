import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.local.tracker import LocalTracker
from adapters.tracker import Refused, Unavailable
from triagebot.clock import wall_clock
from triagebot.errors import StorageError, UserError
from triagebot.evaluation.live import Tally
from triagebot.ml.card import Cutoff
from triagebot.service.daemon import run_once
from triagebot.service.records import LIVE_ACCURACY
from triagebot.service.retraining import train
from triagebot.service.worker import Worker


def failing(error):
    def method(*_):
        raise error

    return method


def fixers_right(precision):
    return {"fixers": (Cutoff(0.5, precision, 0.3),)}


def test_a_healthy_bot_at_a_glance(bot, story):
    bot.file(story.duplicate)
    bot.command("run", "--once")
    shown = bot.command("status")
    assert shown.exit_code == 0
    for words in ("ok", "live", "601 reports", "1 answered", "v1, trained", "Live accuracy"):
        assert words in shown.stdout
    assert json.loads(bot.command("status", "--json").stdout)["reports"] == 601


def test_live_accuracy_is_the_daemons_count_of_the_last_hour(bot, story):
    def undecided():
        return sum(tally.undecided for tally in bot.health(now).live_accuracy)

    now = wall_clock()
    with closing(Worker(bot.config, lambda: now)) as worker:
        worker.poll()
        bot.file(story.duplicate)
        assert (worker.poll(), undecided()) == ({"answered": 1}, 0)
        now += timedelta(hours=1)
        worker.poll()
        assert undecided()


def test_a_dry_run_prints_the_comments_for_reports_that_follow_an_import(bot, story):
    """The history ends years ago, and the tracker's file holds only what came after it."""
    bot.tracker.unlink()
    bot.path.write_text('encoder.enabled = false\nschedule.retrain = "off"')
    bot.file(*story.arrivals)
    printed = []
    run_once(bot.config, lambda: wall_clock() + timedelta(days=3650), printed.append)
    (comment,) = (text for text in printed if text.startswith(f"=== {story.duplicate.name}:"))
    assert "Who could fix it" in comment  # those who were active at the time
    assert (bot.health(wall_clock()).reports, bot.commented()) == (604, [])


def test_a_single_poll_tells_of_reports_that_are_still_in_their_wait(bot, story):
    bot.file(replace(story.duplicate, created=wall_clock()))
    told = bot.command("run", "--once").stderr
    assert "waiting=1" in told and "schedule.wait" in told


def test_failing_polls_raise_an_alarm_until_one_succeeds(bot, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(LocalTracker, "account", failing(Unavailable("down \x1b[2J")))
        run_once(bot.config, wall_clock)
    shown = bot.command("status")
    assert shown.exit_code == 1
    assert "polls have failed since" in shown.stdout
    assert "\x1b" not in shown.stdout
    run_once(bot.config, wall_clock)
    assert bot.command("status").exit_code == 0


def test_a_dead_daemon_and_an_old_model_raise_alarms(bot):
    (late,) = bot.health(wall_clock() + timedelta(hours=1)).alarms
    assert "no poll has ended" in late
    assert "v1 is stale" in bot.health(wall_clock() + timedelta(days=101)).alarms[1]


@pytest.mark.parametrize("error", [Refused("it is locked"), Unavailable("it is locked")])
def test_a_comment_that_fails_is_an_alarm_with_its_cause(bot, story, monkeypatch, error):
    monkeypatch.setattr(LocalTracker, "add_comment", failing(error))
    bot.file(story.duplicate)
    for _ in range(2):
        with pytest.raises(UserError, match="1 report is unanswered after a failure: it is locked"):
            bot.command("run", "--once")
    assert bot.command("status").exit_code == 1


def test_a_refused_edit_is_an_alarm(bot, story, next_fit, monkeypatch):
    next_fit(cutoffs={"duplicate": (Cutoff(0.3, 0.9, 0.1),)})
    train(bot.config, wall_clock())
    monkeypatch.setattr(LocalTracker, "apply", failing(Refused("no right")))
    bot.configure(actions__label="maybe")
    bot.file(story.duplicate)
    with pytest.raises(UserError, match=r"could not set the label.*no right"):
        bot.command("run", "--once")


def test_reports_that_wait_on_the_cap_are_an_alarm(bot, story):
    bot.configure(answer__writes_per_hour=1)
    bot.file(*(replace(story.duplicate, id=str(9000 + n)) for n in range(4)))
    with pytest.raises(UserError, match=r"3 reports are waiting, as answer\.writes_per_hour"):
        bot.command("run", "--once")


def test_a_full_disk_is_an_alarm(bot, monkeypatch):
    usage = shutil.disk_usage(bot.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=4096))
    assert "the disk is full" in "".join(bot.health(wall_clock()).alarms)


@pytest.mark.parametrize(
    ("right", "wrong", "alarm"), [(5, 25, True), (21, 9, False), (0, 4, False)]
)
def test_a_live_precision_clearly_below_the_wanted_is_an_alarm(bot, right, wrong, alarm):
    with bot.ledger() as ledger:
        LIVE_ACCURACY.write(ledger, [Tally("fixers", 30, right, wrong, 0, wanted=0.8)])
    assert ("below the wanted 80%" in "".join(bot.health(wall_clock()).alarms)) == alarm


def test_doctor_does_not_pass_what_can_never_fire(bot, next_fit):
    next_fit(cutoffs=fixers_right(0.1) | {"assignee": (Cutoff(0.5, 0.95, 0.3),)})
    train(bot.config, wall_clock())
    by_default = bot.command("doctor")
    assert by_default.exit_code == 0 and "off  fixers" in by_default.stdout
    bot.configure(fixers__precision=0.8, actions__assign=True)
    asked = bot.command("doctor")
    assert asked.exit_code == 1
    assert "FAIL fixers" in asked.stdout and "FAIL set assignee" in asked.stdout


@pytest.mark.parametrize(("store", "remedy"), [("history", "sync"), ("ledger", "backup")])
def test_a_truncated_database_is_named_with_its_remedy(bot, store, remedy):
    path = bot.config.state_dir / f"{store}.sqlite"
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(StorageError, match=f"{store}.sqlite is damaged.*{remedy}"):
        bot.command("status")
    assert f"{store}.sqlite is damaged" in bot.command("doctor").stdout


def test_doctor_finds_a_damaged_report_and_a_sync_mends_it(bot):
    with closing(sqlite3.connect(bot.config.state_dir / "history.sqlite")) as database, database:
        database.execute("UPDATE reports SET body = x'ff00' WHERE id = '1007'")
    assert "damaged reports (1007)" in bot.command("doctor").stdout
    assert bot.command("queue").exit_code == 0
    bot.command("sync")
    assert bot.command("doctor").exit_code == 0


def test_a_section_is_an_alarm_only_if_it_switched_itself_off(bot, next_fit):
    def train_with(precision):
        next_fit(cutoffs=fixers_right(precision))
        train(bot.config, wall_clock())

    def state():
        health = bot.health(wall_clock())
        return "fixers" in health.sections_off, any("fixers" in alarm for alarm in health.alarms)

    bot.configure(fixers__precision=0.99)
    train_with(0.7)
    assert state() == (True, False)
    train_with(1.0)
    assert state() == (False, False)
    train_with(0.7)
    assert state() == (True, True)
    bot.configure(fixers__precision=0.7)
    assert state() == (False, False)


def test_the_schedule_says_when_it_overrides_the_config(bot):
    assert "overriding the config" in bot.command("schedule", "set", "0 4 * * 0").stdout
    with pytest.raises(UserError, match="not valid"):
        bot.command("schedule", "set", "0 25 * * *")
    assert json.loads(bot.command("schedule", "--json").stdout)["cron"] == "0 4 * * 0"
    assert "overriding" in bot.command("schedule", "off").stdout
    assert "overriding" not in bot.command("schedule", "reset").stdout


def test_sync_counts_what_it_read(bot, story):
    bot.file(*story.arrivals)
    assert bot.command("sync").stdout.startswith("4 added, 0 updated")
    assert bot.commented() == []


@pytest.mark.parametrize("encoder", [False, True])
@pytest.mark.parametrize("words", [["status"], ["models", "list"]])
def test_a_quick_command_imports_nothing_heavy(bot, words, encoder):
    bot.configure(encoder__enabled=encoder)
    command = [sys.executable, "-X", "importtime", "-m", "triagebot", "--config", bot.path, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=not encoder)
    assert ("outdated" in done.stdout) == encoder  # the model was trained without it
    lines = done.stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "model_store" in imported
    assert not imported & {"numpy", "torch", "rich", "structlog", "requests", "httpx2"}
