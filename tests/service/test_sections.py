"""A disabled section is not trained, and enabling it leads to a training."""

import pytest

from triagebot.clock import wall_clock
from triagebot.service import versions
from triagebot.service.daemon import run_once
from triagebot.service.retraining import train
from triagebot.storage.history import History
from triagebot.tasks.duplicates.model import DuplicateModel
from triagebot.tasks.engine import Engine
from triagebot.tasks.fixers.model import FixerModel
from triagebot.tasks.severity.model import SeverityModel

MODELS = {"duplicates": DuplicateModel, "severity": SeverityModel, "fixers": FixerModel}


def answer(bot, report):
    history = History(bot.config.state_dir)
    engine = Engine(bot.config, history)
    engine.refresh()
    suggestion = engine.suggest(report)
    history.close()
    return suggestion.model, {section for section in MODELS if suggestion.of(section)}


@pytest.mark.parametrize("section", MODELS)
def test_a_section_is_trained_only_once_it_is_enabled(bot, story, monkeypatch, section):
    others = MODELS.keys() - {section}
    bot.configure(**{f"{section}__enabled": False})
    run_once(bot.config, wall_clock)
    assert answer(bot, story.duplicate) == ("v1", others)

    with monkeypatch.context() as patch:
        patch.setattr(MODELS[section], "fit", lambda _: pytest.fail("it was trained"))
        assert train(bot.config, wall_clock()).outcome == "promoted"
    assert answer(bot, story.duplicate) == ("v2", others)
    assert "disabled" in bot.command("models", "show").stdout

    bot.configure()
    assert "outdated" in versions.serving(bot.config).fault
    run_once(bot.config, wall_clock)
    assert answer(bot, story.duplicate) == ("v3", MODELS.keys())


def test_the_settings_of_a_disabled_section_cannot_abort_a_training(bot):
    bot.configure(
        duplicates__enabled=False,
        duplicates__signals=["siamese"],  # it needs the encoder, which is off
        severity__enabled=False,
        severity__donor="nowhere",
    )
    assert train(bot.config, wall_clock()).outcome == "promoted"
