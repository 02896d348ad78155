import errno
import json
import time
from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest
from msgspec.structs import replace

from adapters.local.tracker import LocalTracker
from model_store import ModelStore, StoreError, disk
from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.ingest.sync import Sync
from triagebot.ml.card import Score
from triagebot.service import locks
from triagebot.service.daemon import run_once
from triagebot.service.retraining import train
from triagebot.service.worker import Worker
from triagebot.storage.history import History

HOPELESS = {"fixers": Score("top 3", value=0.05, baseline=0.6, count=500, error=0.01)}


def active(bot):
    return ModelStore(bot.config.models_dir).active()


def alarms(bot):
    return " ".join(bot.health(wall_clock()).alarms)


def damage(bot, name):
    files = (bot.config.models_dir / name).iterdir()
    next(file for file in files if file.name != "manifest.json").write_bytes(b"?")


def test_train_prints_the_scores_and_prunes(bot, next_fit):
    bot.configure(models__keep=2)
    bot.command("train")
    printed = bot.command("train").stdout
    assert "v3 was promoted" in printed
    assert "600 reports" in printed
    assert "simple baseline" in printed
    listed = json.loads(bot.command("models", "list", "--json").stdout)
    assert [(model["name"], model["active"]) for model in listed] == [("v3", True), ("v2", False)]


def test_there_is_no_training_before_the_first_sync_has_finished(story, tmp_path):
    bot = Bot(tmp_path, story.end)
    with pytest.raises(UserError, match="no reports to learn from"):
        bot.command("train")
    assert bot.command("run", "--once").exit_code == 0
    bot.file(*story.reports)
    with closing(History(bot.config.state_dir)) as history, bot.ledger() as ledger:
        tracker = LocalTracker(bot.config.tracker)
        Sync(bot.config, tracker, history, ledger, stopping=lambda: True).run(wall_clock())
    with pytest.raises(UserError, match="has not finished"):
        bot.command("train")
    assert (active(bot), alarms(bot).count("training")) == (None, 0)


def test_a_tiny_tracker_trains_and_is_told_what_it_lacks(story, tmp_path):
    bot = Bot(tmp_path, wall_clock())
    bot.file(story.reports[0])
    bot.command("sync")
    printed = bot.command("train").stdout
    limits = json.loads(bot.command("models", "show", "--json").stdout)["card"]["limits"]
    assert limits
    assert all(limit in printed for limit in limits.values())
    assert bot.command("status").exit_code == 0


def test_reports_wait_for_a_new_model_once_the_history_has_outgrown_the_old(bot, story, next_fit):
    next_fit(reports=200)
    train(bot.config, wall_clock())
    next_fit(scores=HOPELESS)
    bot.file(story.duplicate)
    run_once(bot.config, wall_clock)
    run_once(bot.config, wall_clock)
    with bot.ledger() as ledger:
        assert ledger.predictions.of(story.duplicate.id)[0].model == active(bot) == "v3"


def test_the_good_model_stays_while_a_product_is_hidden(bot, story, next_fit, monkeypatch):
    bot.configure(schedule__retrain="* * * * *")
    bot.file(replace(story.vague, product="Other"))
    monkeypatch.setattr(LocalTracker, "visible", lambda _, ids: {story.vague.id} & set(ids))
    run_once(bot.config, lambda: wall_clock() + timedelta(minutes=5))
    assert ModelStore(bot.config.models_dir).names() == ["v1"]
    assert "lacks the hidden product" in bot.command("train").stdout
    assert active(bot) == "v1"


def test_one_poll_with_the_clock_a_year_ahead_holds_nothing_up(bot, story, next_fit, monkeypatch):
    bot.configure(schedule__retrain="30 3 * * *", answer__writes_per_hour=1)
    bot.file(story.duplicate)
    run_once(bot.config, lambda: wall_clock() + timedelta(days=365))
    run_once(bot.config, wall_clock)
    assert active(bot) == "v3"
    bot.file(story.severe)
    an_hour_on = partial(Worker, monotonic=lambda: time.monotonic() + 61 * 60)
    monkeypatch.setattr("triagebot.service.daemon.Worker", an_hour_on)
    run_once(bot.config, lambda: wall_clock() + timedelta(minutes=61))
    assert bot.commented() == [story.duplicate.id, story.severe.id]


def test_a_refused_model_raises_an_alarm_until_someone_decides(bot, next_fit):
    next_fit(scores=HOPELESS)
    trained = bot.command("train")
    assert trained.exit_code == 0
    assert "v2 was refused" in trained.stdout
    assert active(bot) == "v1"
    assert "v2 was refused" in alarms(bot)
    bot.command("models", "promote", "v2")
    assert (active(bot), alarms(bot)) == ("v2", "")


@pytest.mark.parametrize("fault", ["outdated", "damaged"])
def test_neither_gate_nor_hold_keeps_a_model_that_cannot_serve(bot, next_fit, fault):
    next_fit(**{"features": "other"} if fault == "outdated" else {})
    train(bot.config, wall_clock())
    ModelStore(bot.config.models_dir).rollback("v2")
    if fault == "damaged":
        damage(bot, "v1")
        damage(bot, "v2")
    assert fault in alarms(bot)
    next_fit(scores=HOPELESS)
    assert train(bot.config, wall_clock()).outcome == "promoted"
    assert (active(bot), alarms(bot)) == ("v3", "")


def test_a_rollback_holds_through_trainings_until_it_is_released(bot, next_fit):
    bot.command("train")
    assert "v1 is active" in bot.command("models", "rollback").stdout
    assert "a rollback holds" in bot.command("train").stdout
    assert active(bot) == "v1"
    assert "held by a rollback" in bot.command("status").stdout
    assert "v3 is active" in bot.command("models", "promote").stdout
    assert "v4 was promoted" in bot.command("train").stdout


@pytest.mark.parametrize("what", [{"restricted": True}, {"description": None}])
def test_a_purge_leaves_the_gate_and_the_rollback_in_place(bot, story, next_fit, what):
    bot.command("train")
    with closing(History(bot.config.state_dir)) as history:
        history.store([replace(story.reports[0], **what)])
    next_fit(scores=HOPELESS)
    assert (train(bot.config, wall_clock()).outcome, active(bot)) == ("refused", "v2")
    assert "v1 is active" in bot.command("models", "rollback").stdout


def test_a_version_that_cannot_serve_is_not_promoted_by_hand(bot, next_fit):
    with pytest.raises(UserError, match="no earlier model"):
        bot.command("models", "rollback")
    bot.command("train")
    damage(bot, "v1")
    assert "damaged" in bot.command("models", "list").stdout
    with pytest.raises(UserError, match="v1 is damaged"):
        bot.command("models", "promote", "v1")
    with pytest.raises(StoreError, match="the stored ones are v2, v1"):
        bot.command("models", "promote", "v9")


def test_the_previous_model_answers_in_place_of_a_damaged_one(bot, story, next_fit):
    train(bot.config, wall_clock())
    damage(bot, "v2")
    bot.file(story.duplicate)
    run_once(bot.config, wall_clock)
    with bot.ledger() as ledger:
        assert ledger.predictions.of(story.duplicate.id)[0].model == "v1"
    assert "v2 is damaged" in alarms(bot)


def test_a_model_that_fails_to_load_is_not_kept(bot, next_fit):
    next_fit(files={"weights": b"nonsense"})
    with pytest.raises(UserError, match="fails to load"):
        train(bot.config, wall_clock())
    assert ModelStore(bot.config.models_dir).names() == ["v1"]
    assert "fails to load" in alarms(bot)


def test_a_full_disk_leaves_the_active_model_and_an_alarm(bot, next_fit, monkeypatch):
    def write(_path, _content):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(disk, "write", write)
        train(bot.config, wall_clock())
    assert active(bot) == "v1"
    assert "No space left" in alarms(bot)
    train(bot.config, wall_clock())
    assert alarms(bot) == ""


def test_two_trainings_never_overlap(bot, next_fit):
    bot.configure(schedule__retrain="* * * * *")
    with locks.TRAINING.hold(bot.config.state_dir):
        with pytest.raises(UserError, match="already running"):
            train(bot.config, wall_clock())
        run_once(bot.config, lambda: wall_clock() + timedelta(hours=1))
    assert active(bot) == "v1"


def test_runs_missed_during_downtime_are_made_up_once(bot, next_fit):
    bot.configure(schedule__retrain="30 3 * * *")
    later = wall_clock() + timedelta(days=10)
    assert "a retraining was due" in " ".join(bot.health(later).alarms)
    run_once(bot.config, lambda: later)
    run_once(bot.config, lambda: later)
    assert (active(bot), bot.health(later).alarms) == ("v2", [])


def test_reports_wait_while_an_outdated_model_is_replaced(bot, story, next_fit):
    next_fit(features="other")
    train(bot.config, wall_clock())
    next_fit()
    bot.file(story.duplicate)
    run_once(bot.config, wall_clock)
    with bot.ledger() as ledger:
        assert ledger.predictions.of(story.duplicate.id)[0].model == "v3"
