import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.local.tracker import bot_file
from model_store import ModelStore, StoreError
from tests.predictions import values
from tests.service.bots import Bot
from tests.service.old_state import EDIT, END, FOLDER, NOW
from triagebot.errors import UserError
from triagebot.service.daemon import run_once
from triagebot.storage.history import History
from triagebot.storage.ledger import migrations
from triagebot.tasks.registry import suggestion_json
from triagebot.terminal import to_json


@pytest.fixture
def old(tmp_path):
    return Bot(shutil.copytree(FOLDER, tmp_path / "old"), END)


def test_the_first_format_opens_whole(old):
    with closing(sqlite3.connect(old.config.state_dir / "ledger.sqlite")) as database:
        stored = {
            id: json.loads(body) for id, body in database.execute("SELECT id, body FROM decisions")
        }
    with closing(History(old.config.state_dir)) as history:
        reports = history.reports()
        assert [report.id for report in reports] == [str(id) for id in range(1001, 1054)]
        assert any(report.comments and report.history and report.resolved for report in reports)
        assert not history.people()["left@example.org"].enabled
    with old.ledger() as ledger:
        decisions = ledger.decisions.since(END)
        for decision in decisions:
            before, after = stored[decision.id], ledger.predictions.get(decision.predictions)
            for candidate in before["suggestion"]["duplicates"]:
                candidate["verdict"] = None
            before["suggestion"]["needs_info"] = None
            before["suggestion"]["components"] = []
            assert json.loads(to_json(suggestion_json(after, {}))) == before["suggestion"]
            for section in "likely", "similar", "fixers":
                assert values(decision.shown.get(section, ())) == before["shown"][section]
        assert len(decisions) == 3
        *comments, edit = ledger.writes.since(END)
        assert [write.text for write in comments] == [d.comment for d in decisions if d.comment]
        assert [write.id for write in comments] == old.commented()
        assert replace(edit, number=0) == EDIT
        assert ledger.absences.at(NOW) == {"away@example.org": NOW + timedelta(days=7)}
    health = old.health(NOW)
    assert (health.schedule.cron, health.last_training.version) == ("0 4 * * 0", "v1")
    assert health.last_poll.time == NOW
    version, files = ModelStore(old.config.models_dir).load_active()
    assert (version.name, version.facts["reports"], bool(files)) == ("v1", 53, True)
    assert old.command("models", "list").stdout.startswith("v1")


def test_the_bot_goes_on_from_the_first_format(old):
    """If the features have changed since, this retrains."""
    before = old.commented()
    run_once(old.config, lambda: NOW)
    health = old.health(NOW)
    assert health.model
    assert (health.alarms, old.commented()) == ([], before)


def test_a_migration_backs_up_the_ledger_first(old, monkeypatch):
    later = (*migrations.MIGRATIONS, "DELETE FROM absences")
    monkeypatch.setattr(migrations, "MIGRATIONS", later)
    with old.ledger() as ledger:
        assert ledger.absences.at(NOW) == {}
    with closing(sqlite3.connect(old.config.state_dir / "ledger.format-1.bak")) as backup:
        assert backup.execute("SELECT name FROM absences").fetchall() == [("away@example.org",)]


@pytest.mark.parametrize("file", ["history.sqlite", "ledger.sqlite", "models/v1/manifest.json"])
@pytest.mark.parametrize("words", [["status"], ["train"], ["run", "--once"]])
def test_a_newer_format_is_refused(old, file, words):
    path = old.config.state_dir / file
    if path.suffix == ".json":
        path.write_text('{"format": 99}')
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    with pytest.raises((UserError, StoreError), match=r"has format 99.*upgrade"):
        old.command(*words)


def test_a_purge_reaches_the_backup_and_the_comments_of_the_first_format(old):
    backup = old.config.state_dir / "ledger.format-1.bak"
    with closing(History(old.config.state_dir)) as history, old.ledger() as ledger:
        quoted = next(
            p.value for d in ledger.decisions.since(END) for p in d.shown.get("similar", ())
        )
        words = history.get(quoted).summary.encode()
    files = backup, bot_file(old.tracker)
    assert [words in file.read_bytes() for file in files] == [True, True]
    with old.tracker.open("a") as file:
        print(json.dumps({"id": quoted, "restricted": True}), file=file)
    old.command("sync")
    assert [words in file.read_bytes() for file in files] == [False, False]
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute("SELECT count(*) FROM decisions").fetchone() == (3,)
