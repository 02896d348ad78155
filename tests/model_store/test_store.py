import json
import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from model_store import Damaged, ModelStore, StoreError


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path)


def add(store, count=1, *, promote=True):
    for _ in range(count):
        version = store.save({"weights": os.urandom(16)}, {"score": 0.5})
        if promote:
            store.promote(version.name)


def serving(store):
    loaded = store.load_active()
    return loaded and loaded[0].name


def test_a_saved_version_serves_only_once_promoted(store):
    version = store.save({"weights": b"123"}, {"levels": ("high", "low"), "top": {1: 0.5}})
    assert store.load_active() is None
    store.promote(version.name)
    assert store.load_active() == (version, {"weights": b"123"})
    assert version.facts == {"levels": ["high", "low"], "top": {"1": 0.5}}


def test_reading_an_empty_store_creates_nothing(tmp_path):
    store = ModelStore(tmp_path / "models")
    assert (store.names(), store.active(), store.load_active()) == ([], None, None)
    assert not list(tmp_path.iterdir())


DAMAGE = {
    "changed file": lambda v: (v / "weights").write_bytes(b"other"),
    "missing file": lambda v: (v / "weights").unlink(),
    "cut manifest": lambda v: (v / "manifest.json").write_text('{"format": 1, "fa'),
    "edited manifest": lambda v: (v / "manifest.json").write_text(
        (v / "manifest.json").read_text().replace("0.5", "0.9")
    ),
    "missing folder": lambda v: v.rename(v.with_name("elsewhere")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_previous_version_serves_in_place_of_a_damaged_one(store, tmp_path, caplog, damage):
    add(store)
    add(store, promote=False)
    add(store)
    DAMAGE[damage](tmp_path / "v3")
    assert serving(store) == "v1"
    assert [r.levelname for r in caplog.records if "v3" in r.getMessage()] == ["ERROR"]
    with pytest.raises(StoreError, match="v3"):
        store.promote("v3")
    assert store.save({}, {}).name == "v4"


def test_a_damaged_pointer_is_mended_by_promoting(store, tmp_path):
    add(store)
    (tmp_path / "active.json").write_bytes(b"\0\0")
    assert store.load_active() is None
    store.promote("v1")
    assert serving(store) == "v1"


@pytest.mark.parametrize("file", ["v2/manifest.json", "active.json"])
def test_a_newer_format_is_refused_and_not_taken_for_damage(store, tmp_path, file):
    add(store, 2)
    (tmp_path / file).write_text(json.dumps({"format": 99}))
    with pytest.raises(StoreError, match=r"format 99.*upgrade") as raised:
        store.load_active()
    assert not isinstance(raised.value, Damaged)


def test_a_rollback_holds_until_a_version_is_promoted_on_purpose(store):
    add(store, 2)
    store.rollback("v1")
    add(store, promote=False)
    assert not store.promote("v3", unless_held=True)
    assert (serving(store), store.held()) == ("v1", True)
    assert store.promote("v3")
    assert not store.held()
    assert [version.name for version in store.sound()] == ["v3", "v1"]


def test_pruning_keeps_the_serving_version_its_fallback_and_the_newest(store):
    add(store, 3)
    add(store, 9, promote=False)
    store.prune(4)
    assert store.names() == ["v12", "v11", "v3", "v2"]
    store.prune(1)
    assert store.names() == ["v12", "v3"]


def test_no_old_version_outlives_pruning_once_it_has_stopped_serving(store, tmp_path):
    add(store, 2)
    store.rollback("v1")
    add(store)
    assert store.prune(1) == ["v2", "v1"]
    assert {path.parent.name for path in tmp_path.rglob("weights")} == {"v3"}


def test_pruning_spares_the_version_that_stands_in_for_a_damaged_one(store, tmp_path):
    add(store, 2)
    (tmp_path / "v2" / "weights").unlink()
    store.prune(1)
    assert serving(store) == "v1"


def test_a_failed_write_leaves_no_trace(store, tmp_path):
    add(store)
    before = sorted(tmp_path.rglob("*"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            store.save({"small": b"1", "large": bytes(2000)}, {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert sorted(tmp_path.rglob("*")) == before
    assert serving(store) == "v1"


def test_what_a_killed_writer_left_is_cleared(store, tmp_path):
    (tmp_path / ".scratch").mkdir()
    (tmp_path / ".scratch" / "half").write_bytes(b"1")
    add(store)
    assert not list(tmp_path.rglob("half"))


def test_writers_at_the_same_time_each_get_a_version(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        saved = pool.map(lambda n: ModelStore(tmp_path).save({"n": bytes([n])}, {}), range(8))
    assert [ModelStore(tmp_path).load(v.name)[1]["n"][0] for v in saved] == list(range(8))


@pytest.mark.parametrize("name", ["../outside", "manifest.json"])
def test_names_stay_inside_the_version(store, name):
    with pytest.raises(ValueError, match="cannot be the name"):
        store.save({name: b""}, {})
    with pytest.raises(StoreError, match="there is no model"):
        store.load(name)
