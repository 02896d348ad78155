"""Stored encodings and edges are used only if they are sound and come from the present encoder."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from tests.configs import make_config
from tests.models.encoders import STOCK, change_tokenizer, change_weights, copy_encoder
from tests.models.trackers import engine_for, report
from triagebot.demo.sample import generate
from triagebot.features.precompute import precompute
from triagebot.features.text import corpus_index
from triagebot.features.text.neighbours import Neighbours
from triagebot.storage.history import History

REPORTS = generate(size=20).reports


@pytest.fixture
def read(monkeypatch):
    """The ids of the reports that have been read."""
    real, ids = corpus_index.encode_text, []
    monkeypatch.setattr(
        corpus_index, "encode_text", lambda r, *rest: ids.append(r.id) or real(r, *rest)
    )
    return ids


@pytest.fixture
def folder(tmp_path):
    return copy_encoder(tmp_path / "encoder")


def computed(engine):
    """Every report's terms, vectors and edges."""
    held = engine.features.index
    rows = held.learning_rows()
    return [
        (held.text(row).term_counts, held.vectors[row], near.rows, near.similarity)
        for row, near in zip(rows, engine.features.neighbours.edges(rows), strict=True)
    ]


def with_encoder(state, folder):
    return engine_for(state, REPORTS, encoder={"model": str(folder)})


@pytest.mark.parametrize("change", [change_weights, change_tokenizer])
def test_new_content_in_the_same_folder_reads_everything_again(tmp_path, folder, read, change):
    with_encoder(tmp_path, folder)
    change(folder)
    with_encoder(tmp_path, folder)
    assert len(read) == 2 * len(REPORTS)


def test_the_same_content_under_another_name_reads_nothing_again(tmp_path, folder, read):
    with_encoder(tmp_path, STOCK.model)
    with_encoder(tmp_path, folder)
    assert len(read) == len(REPORTS)


def test_a_process_with_the_old_encoder_leaves_nothing_for_the_new(tmp_path, folder):
    old = with_encoder(tmp_path, folder)
    change_tokenizer(folder)
    new = with_encoder(tmp_path, folder)
    before = computed(old)  # it stores its edges after the new encodings
    wanted = computed(with_encoder(tmp_path / "fresh", folder))
    np.testing.assert_equal(computed(new), wanted)
    assert not np.array_equal(before[-1][3], wanted[-1][3])


def test_a_running_engine_follows_the_encoder_and_outlives_its_files(tmp_path, folder):
    engine = with_encoder(tmp_path, folder)
    computed(engine)
    change_tokenizer(folder)
    engine.refresh()
    wanted = computed(with_encoder(tmp_path / "fresh", folder))
    np.testing.assert_equal(computed(engine), wanted)
    shutil.rmtree(folder)
    engine.refresh()
    np.testing.assert_equal(computed(engine), wanted)


@pytest.mark.parametrize("what", ["encoder", "text"])
def test_precomputing_does_not_count_stale_encodings(tmp_path, folder, read, what):
    config = make_config(state_dir=tmp_path, encoder={"model": str(folder)})
    with closing(History(tmp_path)) as history:
        history.store(REPORTS)
        precompute(config, history)
        if what == "encoder":
            change_weights(folder)
        else:
            history.store(replace(r, description="more words") for r in REPORTS)
        precompute(config, history)
    assert len(read) == 2 * len(REPORTS)


DAMAGE = (
    "substr(body, 1, length(body) - 3)",
    "x''",
    "7",
    "CAST(x'ff00fe' AS TEXT)",
    # This still decodes.
    "CAST(substr(body, 1, length(body) - 9) || x'7b7b' || substr(body, -7) AS BLOB)",
)


@pytest.mark.parametrize(
    "update",
    [
        *(f"{table} SET body = {new}" for table in ("readings", "edges") for new in DAMAGE),
        "edges SET older = 'many'",
    ],
)
def test_a_damaged_row_is_computed_again(tmp_path, read, monkeypatch, update):
    reports = [report(n, f"printer jams on model x{n % 3}") for n in range(9)]
    wanted = computed(engine_for(tmp_path, reports))
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as db, db:
        db.execute(f"UPDATE {update} WHERE id = '7'")
    np.testing.assert_equal(computed(engine_for(tmp_path, [])), wanted)

    read.clear()
    monkeypatch.setattr(Neighbours, "search", lambda *_: pytest.fail("it was not stored"))
    np.testing.assert_equal(computed(engine_for(tmp_path, [])), wanted)
    assert not read
