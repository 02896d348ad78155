"""A task from outside the package, as docs/tasks.md shows it, reaches everything with one line."""

import csv
import json
import re
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from types import ModuleType

import pytest
from msgspec.structs import replace

from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.demo.sample import generate
from triagebot.errors import UserError
from triagebot.storage.history import History
from triagebot.tasks import registry

GUIDE = Path(__file__).parents[2] / "docs" / "tasks.md"


@pytest.fixture
def toy(monkeypatch):
    """Running the guide's code registers its task."""
    module, before = ModuleType("toy"), dict(registry.TASKS)
    monkeypatch.setitem(sys.modules, "toy", module)
    exec(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1], module.__dict__)
    yield module
    registry.TASKS.clear()
    registry.TASKS.update(before)


def test_it_is_in_the_comment_the_queue_explain_the_backtest_and_the_purge(toy, tmp_path):
    story = generate(200, end=wall_clock().replace(microsecond=0) - timedelta(hours=1))
    bot = Bot(tmp_path, story.end)
    bot.configure(duplicates__enabled=False)
    secret = replace(story.reports[-1], id="7000", reporter="zoe", summary="Okapi leak")
    new = replace(story.vague, reporter="zoe", component=secret.component)
    bot.file(*story.reports, secret, new)
    bot.command("run", "--once")

    def comment():
        return bot.tracker.with_name("tracker.bot.jsonl").read_text()

    assert "Also filed by this reporter" in comment() and "Okapi leak" in comment()
    (row,) = (r for r in json.loads(bot.command("queue", "--json").stdout) if r["id"] == new.id)
    assert row["earlier"][0]["name"] == "7000"
    bot.command("queue", "--csv", tmp_path / "queue.csv", "--html", tmp_path / "queue.html")
    with (tmp_path / "queue.csv").open(encoding="utf-8-sig") as file:
        assert {r["report"]: r["earlier"] for r in csv.DictReader(file)}[new.id] == "7000"
    assert "Okapi leak" in (tmp_path / "queue.html").read_text()
    assert re.search(r"Earlier .*7000", bot.command("explain", new.id).stdout)
    assert (
        json.loads(bot.command("suggest", "--json", new.id).stdout)["earlier"][0]["value"] == "7000"
    )
    assert "earlier reports, 30 days" in bot.command("status").stdout

    found = json.loads(bot.command("evaluate", "--json", "--trainings", "1").stdout)
    assert found["questions"]["earlier"]["figures"]["triagebot"]["top1"]["value"] > 0.5
    assert found["all_due"]["sections"]["earlier"]["shown"]

    bot.file(replace(secret, restricted=True))
    bot.command("sync")
    files = [path for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert "Okapi" not in comment()
    assert not any(b"okapi" in path.read_bytes().lower() for path in files)

    bot.configure(earlier__precison=0.5)
    with pytest.raises(UserError, match=r"the nearest is earlier\.precision"):
        bot.command("status")


def test_a_task_is_given_the_predictions_that_it_reads(toy, tmp_path, monkeypatch):
    story, given = generate(100), []
    predict = toy.EarlierModel.predict
    monkeypatch.setattr(toy.EarlierTask, "reads", ("fixers",))
    monkeypatch.setattr(
        toy.EarlierModel, "predict", lambda *args: given.append(args[-1]) or predict(*args)
    )
    bot = Bot(tmp_path, story.end)
    with closing(History(bot.config.state_dir)) as history:
        history.store(story.reports)
    bot.command("train")
    answer = json.loads(bot.command("suggest", "--json", story.reports[-1].id).stdout)
    assert list(given[0].predictions) == ["fixers"]
    assert given[0].predictions["fixers"][0].value == answer["fixers"][0]["name"]

    monkeypatch.setattr(toy.EarlierTask, "reads", ("later",))
    with pytest.raises(ValueError, match="must come before it"):
        registry.register(toy.EarlierTask())
