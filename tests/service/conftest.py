import shutil
from datetime import timedelta

import msgspec
import pytest

from model_store import ModelStore
from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.demo.sample import generate
from triagebot.ml.card import ModelCard
from triagebot.service.daemon import run_once
from triagebot.tasks.engine import Engine


@pytest.fixture(scope="session")
def story():
    """It ends an hour ago, since commands read the wall clock."""
    return generate(600, end=wall_clock().replace(microsecond=0) - timedelta(hours=1))


@pytest.fixture(scope="session")
def started_once(story, tmp_path_factory):
    bot = Bot(tmp_path_factory.mktemp("service"), story.end)
    bot.file(*story.reports)
    run_once(bot.config, wall_clock)
    return bot


@pytest.fixture
def bot(started_once, tmp_path):
    """Synced, with v1 trained, and with nothing due yet."""
    return Bot(shutil.copytree(started_once.folder, tmp_path / "bot"), started_once.end)


@pytest.fixture
def next_fit(started_once, monkeypatch):
    """Trainings hand in v1's real files again, at once, with whatever card a test needs."""
    version, real_files = ModelStore(started_once.config.models_dir).load("v1")
    card = msgspec.convert(version.facts, ModelCard)

    def next_fit(files=real_files, **changes):
        def fit(_engine, now, _rejected):
            return msgspec.structs.replace(card, **{"trained": now, **changes}), files

        monkeypatch.setattr(Engine, "fit", fit)

    next_fit()
    return next_fit
