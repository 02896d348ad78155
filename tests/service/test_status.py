import json
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.local import LocalTracker
from adapters.tracker import Refused, Unavailable
from triagebot.card import Cutoff
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.service.daemon import run_once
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
    assert (bot.health(wall_clock()).reports, bot.commented()) == (603, [])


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


def test_a_report_set_aside_is_shown_with_its_cause(bot, story, monkeypatch):
    monkeypatch.setattr(LocalTracker, "add_comment", failing(Refused("it is locked")))
    bot.file(story.duplicate)
    run_once(bot.config, wall_clock)
    assert f"{story.duplicate.id}: it is locked" in bot.command("status").stdout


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
    assert bot.command("sync").stdout.startswith("3 added, 0 updated")
    assert bot.commented() == []


@pytest.mark.parametrize("words", [["status"], ["models", "list"]])
def test_a_quick_command_imports_nothing_heavy(bot, words):
    command = [sys.executable, "-X", "importtime", "-m", "triagebot", "--config", bot.path, *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "model_store" in imported
    assert not imported & {"numpy", "torch", "rich", "structlog", "requests"}
