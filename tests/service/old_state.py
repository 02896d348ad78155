"""Writes the state folder that `test_migration.py` opens: python -m tests.service.old_state

Once a version is released, its folder is never written again. A new format gets a new folder.
"""

import shutil
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from adapters.report import Person
from adapters.tracker import Edit
from tests.service.bots import Bot
from triagebot.demo.sample import END, generate
from triagebot.service.daemon import run_once
from triagebot.service.schedule import override_schedule
from triagebot.storage.history import History
from triagebot.storage.ledger.writes import Write

FOLDER = Path(__file__).parent / "format_1"
NOW = END + timedelta(hours=1)
EDIT = Write(id="1001", kind="edit", time=END, state="done", edit=Edit("severity", "low", "high"))


def write():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    bot, sample = Bot(FOLDER, END), generate(50)
    with closing(History(bot.config.state_dir)) as history:
        history.store(sample.reports)
        history.store_people([Person("left@example.org", enabled=False)])
    bot.file(*sample.arrivals)
    run_once(bot.config, lambda: NOW)
    assert bot.commented(), "the folder should hold a comment"
    with bot.ledger() as ledger:
        ledger.writes.add(EDIT)
        ledger.absences.set("away@example.org", NOW + timedelta(days=7))
        override_schedule(ledger, "0 4 * * 0", NOW)
    for file in (bot.path, *FOLDER.rglob("*.lock")):
        file.unlink()


if __name__ == "__main__":
    write()
