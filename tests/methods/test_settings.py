"""Each method's setting trains, is stored, loads, and has a say in the engine's answers."""

from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from model_store import ModelStore
from tests.configs import make_config
from tests.methods.trackers import token_vectors
from tests.models.trackers import levels
from triagebot.demo.sample import generate
from triagebot.features.text import encoder
from triagebot.storage.history import History
from triagebot.tasks.engine import Engine
from triagebot.tasks.model import Model

# The three tasks are learnt apart, so one training tries a setting of each.
SETTINGS = {
    "classic, threshold graph, self-training": lambda donor: {
        "duplicates": {"signals": ["classic"]},
        "fixers": {"graph": "threshold", "alpha": 0.65},
        "severity": {"self_training": True},
    },
    "doc2vec, msdbt, donor": lambda donor: {
        "duplicates": {"signals": ["doc2vec"]},
        "fixers": {"msdbt": "small"},
        "severity": {"donor": donor},
    },
    "siamese, no graph, costs": lambda donor: {
        "duplicates": {"signals": ["siamese"]},
        "fixers": {"graph": "off"},
        "severity": {"costs": {"severe": {"normal": 20}}},
    },
}


class StandIn(encoder.Encoder):
    """Needs no download."""

    def __init__(self, settings):
        self.digest = "stand-in"
        self.token_vectors = self._ids = token_vectors  # of the ids, only their number is used


@pytest.fixture(scope="module")
def donor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("donor")
    with closing(History(folder)) as history:
        history.store(generate(size=200, seed=2).reports)
    return folder


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(scope="module")
def answer(state):
    """Trains under some settings, and answers with the model as another engine loads it."""
    sample = generate(size=400)

    def answer(sections):
        config = make_config(state_dir=state, encoder={"model": "stand-in"}, **sections)
        trainer, engine = Engine(config, history), Engine(config, history)
        trainer.refresh()
        model, card = Model.fit(trainer.features, sample.end)
        store = ModelStore(config.models_dir)
        version = store.save(model.files(), msgspec.to_builtins(card)).name
        store.promote(version)
        trainer.use(model, card, version)
        engine.refresh()
        suggestion = engine.suggest(sample.duplicate)
        assert suggestion == trainer.suggest(sample.duplicate)
        assert suggestion.of("duplicates")[0].value == sample.original.id
        return suggestion

    with pytest.MonkeyPatch.context() as patch, closing(History(state)) as history:
        patch.setattr(encoder, "Encoder", StandIn)
        history.store(
            replace(report, severity=None) if n % 5 == 0 else report
            for n, report in enumerate(sample.reports)
        )
        yield answer


@pytest.fixture(scope="module")
def by_default(answer):
    return answer({})


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_setting_changes_the_answer_to_its_task(answer, by_default, donor, settings):
    suggestion = answer(SETTINGS[settings](donor))
    assert suggestion.of("duplicates") != by_default.of("duplicates")
    assert suggestion.of("fixers") != by_default.of("fixers")
    assert {p.value: p.probability for p in levels(suggestion)} != {
        p.value: p.probability for p in levels(by_default)
    }


def test_without_a_change_of_settings_the_answer_stays(answer, by_default):
    assert replace(answer({}), model=by_default.model) == by_default


def test_a_model_serves_on_after_its_methods_are_switched_off(answer, donor, state):
    answer(SETTINGS["doc2vec, msdbt, donor"](donor))
    config = make_config(state_dir=state, encoder={"model": "stand-in"})
    _, files = ModelStore(config.models_dir).load_active()
    assert Model.from_files(files, config).by_task["fixers"].msdbt
