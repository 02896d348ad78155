"""A stored model is used only by code that gives it the same columns in the same order."""

import numpy as np
import pytest
from msgspec.structs import replace

from model_store import ModelStore
from tests.models.trackers import engine_for
from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.demo.sample import generate
from triagebot.features.tables import feature_table
from triagebot.service.daemon import run_once
from triagebot.tasks.duplicates import feature_names as duplicate_names
from triagebot.tasks.model import Model

SAMPLE = generate(size=200)
TABLES = [
    ("components", "component candidate"),
    ("components", "component context"),
    ("duplicates", "duplicate pair"),
    ("duplicates", "duplicate context"),
    ("fixers", "fixer candidate"),
    ("fixers", "fixer context"),
    ("needs_info", "needs-info dense"),
    ("severity", "severity dense"),
    ("severity", "severity level"),
    ("severity", "severity context"),
]


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return engine_for(tmp_path_factory.mktemp("state"), SAMPLE.reports).features


@pytest.fixture(scope="module")
def model(features):
    return Model.fit(features, SAMPLE.end)[0]


def stored_with(model, task, table, names):
    """The model's files, as code with these feature names would have stored them."""
    one = model.by_task[task]
    return Model({task: replace(one, feature_names=one.feature_names | {table: names})}).files()


def test_columns_follow_the_names_and_none_is_dropped_in_silence():
    columns = {"a": np.array([1, 2]), "b": np.array([3, 4])}
    assert feature_table(("b", "a"), columns).tolist() == [[3, 1], [4, 2]]
    with pytest.raises(KeyError, match="'b'"):
        feature_table(("a",), columns)


def test_every_table_is_named_and_no_name_is_used_twice(model):
    stored = {(task, t): n for task, m in model.by_task.items() for t, n in m.feature_names.items()}
    assert stored.keys() == set(TABLES)
    assert all(len(set(names)) == len(names) for names in stored.values())


@pytest.mark.parametrize(("task", "table"), TABLES)
def test_a_renamed_feature_is_refused_on_loading(model, features, task, table):
    first, *others = model.by_task[task].feature_names[table]
    files = stored_with(model, task, table, ("former", *others))
    with pytest.raises(ValueError, match=rf"the {table} features .*\(gone: former; new: {first}\)"):
        Model.from_files(files, features.config)


@pytest.mark.parametrize(("task", "table"), TABLES)
def test_a_reordered_feature_is_refused_on_loading(model, features, task, table):
    first, second, *others = model.by_task[task].feature_names[table]
    files = stored_with(model, task, table, (second, first, *others))
    with pytest.raises(ValueError, match=rf"\(moved: {second}, {first}\)"):
        Model.from_files(files, features.config)


@pytest.mark.parametrize("change", ["renamed", "reordered"])
def test_changed_features_lead_to_one_retraining(tmp_path, monkeypatch, change):
    sample = generate(size=20)
    bot = Bot(tmp_path, sample.end)
    bot.file(*sample.reports)
    first, *others = duplicate_names.PAIR_FEATURES
    with monkeypatch.context() as earlier_code:
        names = ("former", *others) if change == "renamed" else (*others, first)
        earlier_code.setattr(duplicate_names, "PAIR_FEATURES", names)
        run_once(bot.config, wall_clock)
    store = ModelStore(bot.config.models_dir)
    assert store.active() == "v1"
    for _ in range(2):
        run_once(bot.config, wall_clock)
        assert store.active() == "v2"
