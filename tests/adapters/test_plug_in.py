"""The adapter that docs/adapters.md shows, installed as another package would install it."""

import os
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from adapters.registry import open_tracker
from adapters.settings import TrackerSettings
from adapters.tracker import TrackerError
from triagebot.ingest.sync import Sync
from triagebot.service.doctor import examine
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import load_config

GUIDE = Path(__file__).parents[2] / "docs" / "adapters.md"


def block(language):
    return re.search(rf"```{language}\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "triagebot_folder.py").write_text(block("python"))
    metadata = tmp_path / "triagebot_folder-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: triagebot-folder\nVersion: 1")
    entry_point = "[triagebot.trackers]\nfolder = triagebot_folder:FolderTracker\n"
    (metadata / "entry_points.txt").write_text(entry_point)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("bot.toml").write_text(block("toml"))
    Path("reports").mkdir()
    Path("reports/1.txt").write_text("Saving fails\nEvery time.")
    yield
    sys.modules.pop("triagebot_folder", None)


def test_an_adapter_from_another_package_loads_and_syncs(installed):
    config = load_config(None)
    tracker, history = open_tracker(config.tracker), History(config.state_dir)
    Sync(config, tracker, history, Ledger(config.state_dir)).run(datetime.now(UTC))
    report = history.get("1")
    assert (report.summary, report.description) == ("Saving fails", "Every time.")
    assert tracker.own_comment_time(report) is None
    tracker.add_comment(report, "Hello")
    assert tracker.own_comment_time(report)


def test_since_works_with_an_adapter_that_knows_nothing_of_it(installed):
    Path("reports/2.txt").write_text("Printing is slow")
    os.utime("reports/2.txt", (1e9, 1e9))
    now = datetime.now(UTC)
    for line, ids in ("since = 2020-01-01", {"1"}), ("", {"1", "2"}):
        Path("bot.toml").write_text(f"encoder.enabled = false\n{block('toml')}{line}")
        config = load_config(None)
        assert any("gives no count" in finding.detail for finding in examine(config, now))
        history = History(config.state_dir)
        Sync(config, open_tracker(config.tracker), history, Ledger(config.state_dir)).run(now)
        assert set(history.ids()) == ids


def test_an_unknown_kind_is_refused_with_the_known_ones():
    with pytest.raises(TrackerError, match="bugzilla, jira, local"):
        open_tracker(TrackerSettings(kind="folder"))
