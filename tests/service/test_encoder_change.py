"""A model serves only with the encoder that it was trained with."""

import shutil
from contextlib import closing

import huggingface_hub
import pytest

from tests.models.encoders import STOCK, change_weights, copy_encoder
from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.demo.sample import generate
from triagebot.service import versions
from triagebot.service.daemon import run_once
from triagebot.service.trainer import start_training
from triagebot.service.worker import Worker


@pytest.fixture
def bot(tmp_path):
    sample = generate(20)
    bot = Bot(tmp_path, sample.end)
    bot.file(*sample.reports)
    return bot


def use(bot, model):
    bot.configure(encoder__enabled=True, encoder__model=str(model))


def test_new_weights_under_a_running_daemon_lead_to_one_training(bot, tmp_path):
    use(bot, folder := copy_encoder(tmp_path / "encoder"))
    run_once(bot.config, wall_clock)
    with closing(Worker(bot.config, wall_clock)) as worker:
        worker.poll()
        assert worker.has_model
        change_weights(folder)
        assert "outdated" in bot.command("status").stdout
        worker.poll()
        assert not worker.has_model and worker.training_is_due()
        start_training(bot.config, wall_clock()).join()
        worker.poll()
        assert worker.has_model and not worker.training_is_due()
    assert [(model.name, bool(model.fault)) for model in versions.inspect_all(bot.config)] == [
        ("v2", False),
        ("v1", True),
    ]


def test_a_model_goes_on_serving_when_its_encoder_is_moved(bot, tmp_path):
    use(bot, STOCK.model)
    run_once(bot.config, wall_clock)
    use(bot, copy_encoder(tmp_path / "encoder"))
    run_once(bot.config, wall_clock)
    (model,) = versions.inspect_all(bot.config)
    assert model.fault is None


def test_a_lost_cache_is_no_fault_until_another_upload_fills_it(bot, tmp_path, monkeypatch):
    upload, cache = copy_encoder(tmp_path / "upload"), tmp_path / "cache"
    downloads = []

    def download(model, name):
        downloads.append(name)
        repository = cache / "models--someone--mini"
        snapshot = shutil.copytree(upload, repository / "snapshots" / "abc", dirs_exist_ok=True)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text("abc")
        return str(snapshot / name)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    use(bot, "someone/mini")
    run_once(bot.config, wall_clock)
    shutil.rmtree(cache)
    downloads.clear()
    assert bot.command("status").exit_code == bot.command("models", "list").exit_code == 0
    assert not downloads

    change_weights(upload)
    download("someone/mini", STOCK.file)
    assert "outdated" in versions.serving(bot.config).fault
    run_once(bot.config, wall_clock)
    assert (versions.serving(bot.config).name, versions.serving(bot.config).fault) == ("v2", None)
