"""A bot's folder on the local tracker, as the service's tests set it up."""

import json
from contextlib import closing

import msgspec
from typer.testing import CliRunner

from adapters.local.tracker import bot_file, read_entries
from triagebot.cli.app import app
from triagebot.service.health import check
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import load_config


class Bot:
    def __init__(self, folder, end):
        """Reports filed from `end` on are due."""
        self.folder, self.end = folder, end
        self.path = folder / "bot.toml"
        self.tracker = folder / "tracker.jsonl"
        self.configure()

    def configure(self, **settings):
        """A double underscore stands for the dot in a setting's name."""
        defaults = {
            "dry_run": False,
            "answer_from": self.end.isoformat(),
            "encoder__enabled": False,
            "schedule__retrain": "off",
        }
        lines = (f"{name} = {json.dumps(value)}" for name, value in (defaults | settings).items())
        self.path.write_text("\n".join(lines).replace("__", "."))

    @property
    def config(self):
        return load_config(self.path)

    def file(self, *reports):
        with self.tracker.open("ab") as file:
            file.write(msgspec.json.Encoder().encode_lines(reports))

    def commented(self):
        return [entry.id for entry in read_entries(bot_file(self.tracker)) if entry.comment]

    def command(self, *words):
        arguments = ["--config", str(self.path), *words]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    def ledger(self):
        return closing(Ledger(self.config.state_dir))

    def health(self, now):
        with closing(History(self.config.state_dir)) as history, self.ledger() as ledger:
            return check(self.config, history, ledger, now)
