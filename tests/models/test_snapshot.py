"""The stored index: it gives the answers of the history, opens without it, and goes in a purge."""

import os
import shutil
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from adapters.report import Comment
from tests.configs import make_config
from tests.models.trackers import engine_for, report, trained
from triagebot import mapped
from triagebot.demo.sample import generate
from triagebot.features import snapshot
from triagebot.features.precompute import precompute
from triagebot.features.store import FeatureStore
from triagebot.storage.history import History

REPORTS = [report(n, f"printer jams on model x{n}") for n in range(30)]
SECRET = report(50, "okapi stalls", reporter="quagga", product="Zebu", component="Axolotl")


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(snapshot, "_FEWEST_CHANGES", 10)


@pytest.fixture
def taken(monkeypatch):
    """The ids of the reports that have been read from the history."""
    real, ids = FeatureStore.take_in, []

    def take_in(features, reports):
        reports = list(reports)
        ids.extend(r.id for r in reports)
        real(features, reports)

    monkeypatch.setattr(FeatureStore, "take_in", take_in)
    return ids


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file()).lower()


def first_match(engine, summary):
    features = engine.features
    example = features.example(report(99, summary), report(99, "").created.timestamp())
    return features.index.ids[example.near.rows[0]]


def test_the_answers_are_those_without_it_whatever_has_changed_since(tmp_path, monkeypatch):
    reports = generate(size=420).reports
    past = [r.as_of(reports[380].created) for r in reports[:380]]
    first = trained(tmp_path, past, reports[380].created, encoder={"enabled": True})
    assert (tmp_path / "index.bin").exists()
    late = Comment(author="newcomer", time=reports[380].created)
    changed = [
        *reports[:400],
        replace(reports[3], summary="Rewritten", description="Other words", history=None),
        replace(reports[5], comments=(late,)),
    ]

    def answers():
        engine = engine_for(tmp_path, changed, encoder={"enabled": True})
        engine.use(first._model, first.card, "v1")
        asked = (r.as_filed() for r in (*reports[100:400:30], *reports[400:]))
        return [engine.suggest(r).predictions for r in asked]

    with_it = answers()
    (tmp_path / "index.bin").unlink()
    monkeypatch.setattr(snapshot, "_FEWEST_CHANGES", 10_000)
    for ours, wanted in zip(with_it, answers(), strict=True):
        assert ours.keys() == wanted.keys() and len(ours) >= 4
        for task in wanted:
            assert [(p.value, p.reasons) for p in ours[task]] == [
                (p.value, p.reasons) for p in wanted[task]
            ]
            chances = [p.probability for p in wanted[task]]
            assert [p.probability for p in ours[task]] == pytest.approx(chances, abs=1e-4)


def test_a_start_reads_only_what_has_changed_and_leaves_the_file_alone(tmp_path, taken):
    engine_for(tmp_path, REPORTS)
    before = (tmp_path / "index.bin").read_bytes()
    taken.clear()
    engine = engine_for(tmp_path, [replace(REPORTS[4], summary="scanner smokes")])
    assert taken == ["4"] and first_match(engine, "scanner smokes") == "4"
    assert (tmp_path / "index.bin").read_bytes() == before
    assert (tmp_path / "index.bin").stat().st_mode & 0o077 == 0


def test_an_import_renews_it_and_a_running_engine_moves_to_the_new_one(tmp_path, taken):
    running = engine_for(tmp_path, REPORTS)
    with closing(History(tmp_path)) as history:
        history.store(report(n, f"scanner y{n} smokes") for n in range(60, 80))
        precompute(running.features.config, history)
    taken.clear()
    running.refresh()
    assert not taken and first_match(running, "scanner y63 smokes") == "63"


def test_a_purge_leaves_nothing_of_a_report_in_this_one_or_the_next(tmp_path):
    words = b"okapi", b"quagga", b"zebu", b"axolotl"
    running = engine_for(tmp_path, [*REPORTS, SECRET])
    assert all(word in (tmp_path / "index.bin").read_bytes().lower() for word in words)
    with closing(History(tmp_path)) as history:
        history.purge([SECRET.id])
    assert not (tmp_path / "index.bin").exists()
    assert running.renew_snapshot() and (tmp_path / "index.bin").exists()
    assert [word for word in words if word in stored(tmp_path)] == []
    # Nor in hashed form: only the revision tells it from one that never held the report.
    engine_for(tmp_path / "never", REPORTS)
    ours, never = (np.fromfile(f / "index.bin", np.uint8) for f in (tmp_path, tmp_path / "never"))
    assert np.count_nonzero(ours != never) == 1


def test_a_purge_while_it_is_being_made_stops_it(tmp_path, monkeypatch):
    def dump_after_a_purge(*arguments, dump=mapped.dump):
        with closing(History(tmp_path)) as history:
            history.purge([SECRET.id])
        dump(*arguments)

    monkeypatch.setattr(mapped, "dump", dump_after_a_purge)
    engine = engine_for(tmp_path, [*REPORTS, SECRET])
    assert b"okapi" not in stored(tmp_path)
    assert first_match(engine, "okapi stalls") != SECRET.id


@pytest.mark.parametrize("damage", ["cut", "overwritten", "emptied"])
def test_a_damaged_one_is_made_again(tmp_path, taken, damage):
    engine_for(tmp_path, REPORTS)
    path = tmp_path / "index.bin"
    content = path.read_bytes()
    path.unlink()
    path.write_bytes({"cut": content[:-9], "overwritten": content[::-1], "emptied": b""}[damage])
    assert first_match(engine_for(tmp_path, []), "model x7") == "7"
    assert path.read_bytes() == content and len(taken) == 2 * len(REPORTS)


def test_one_made_under_other_settings_is_not_used(tmp_path):
    reports = [replace(r, reporter="ann@old") for r in REPORTS]
    engine_for(tmp_path, reports)
    engine = engine_for(tmp_path, [], fixers={"same_person": {"ann": ["ann@old"]}})
    assert list(engine.accounts(report(99, "").created)) == ["ann"]


def test_one_made_from_another_history_is_not_used(tmp_path):
    engine_for(tmp_path / "other", [replace(r, summary="okapi") for r in REPORTS])
    engine_for(tmp_path / "ours", REPORTS)
    shutil.copy2(tmp_path / "other" / "index.bin", tmp_path / "ours" / "index.bin")
    assert first_match(engine_for(tmp_path / "ours", []), "model x7") == "7"


def test_it_does_not_outlive_a_deleted_history(tmp_path):
    engine_for(tmp_path, [*REPORTS, SECRET]).features.history.close()
    (tmp_path / "history.sqlite").unlink()
    History(tmp_path).close()
    assert b"okapi" not in stored(tmp_path)


def test_a_full_disk_costs_only_time(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert first_match(engine_for(tmp_path, REPORTS), "model x7") == "7"
    assert [path.name for path in tmp_path.glob("index.*")] == []


def test_it_leaves_a_nearly_full_disk_to_the_stores(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=250 * 2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert first_match(engine_for(tmp_path, REPORTS), "model x7") == "7"
    assert not [*tmp_path.glob("index.*")]


def test_nobody_waits_for_another_process_to_make_it(tmp_path):
    with closing(History(tmp_path)) as history:
        history.store(REPORTS)
        with history.snapshots.draft(0):
            features = FeatureStore(make_config(encoder={"enabled": False}), history)
            features.catch_up()
    assert len(features.as_filed) == len(REPORTS)
