import json
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from adapters.local.tracker import bot_file, read_entries
from triagebot.cli.app import app
from triagebot.clock import wall_clock
from triagebot.demo.sample import generate

WIDE = {"COLUMNS": "300"}  # so that no phrase is broken across lines


class Triager:
    """Types commands at a copy of the demo's folder, and edits its tracker."""

    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "bot.toml"
        self.tracker = folder / "tracker.jsonl"

    def run(self, *words, typing=None):
        words = ["--config", *map(str, (self.config, *words))]
        result = CliRunner().invoke(app, words, typing, WIDE, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    def configure(self, *, dry_run=False, add=""):
        text = self.config.read_text()
        text = text.replace("dry_run = false", f"dry_run = {str(dry_run).lower()}")
        self.config.write_text(f"{text}\n{add}\n")

    def amend(self, id, **fields):
        with self.tracker.open("a") as file:
            print(json.dumps({"id": id, **fields}, default=str), file=file)

    def file(self, id, like, **fields):
        """A report with the words and the place of `like`, old enough to be due."""
        copied = ("summary", "description", "product", "component", "severity", "assignee")
        fields = {name: getattr(like, name) for name in copied} | fields
        created = wall_clock() - timedelta(minutes=11)
        self.amend(id, created=created, reporter="rita@example.org", history=[], **fields)

    def written(self):
        return read_entries(bot_file(self.tracker))


@pytest.fixture(scope="session")
def sample():
    """The demo's reports, but for their times."""
    return generate()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """One run of the demo, by someone whose own config and state must not be touched."""
    home = tmp_path_factory.mktemp("demo")
    (home / "own.toml").write_text("not even TOML")
    own = {"TRIAGEBOT_CONFIG": str(home / "own.toml"), "TRIAGEBOT_STATE_DIR": str(home / "own")}
    words = ["demo", "--no-encoder", "--keep", str(home / "kept")]
    result = CliRunner().invoke(app, words, env=WIDE | own, catch_exceptions=False)
    return SimpleNamespace(folder=home / "kept", own_state=home / "own", result=result)


@pytest.fixture
def triager(demo, tmp_path):
    return Triager(shutil.copytree(demo.folder, tmp_path / "kept"))
