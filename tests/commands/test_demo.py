import pytest
from typer.testing import CliRunner

from triagebot.cli.app import app
from triagebot.errors import UserError


def test_it_flags_the_duplicate_raises_the_crash_and_leaves_the_vague_one(triager, sample):
    comments = {entry.id: entry.comment for entry in triager.written()}
    burst = [report.id for report in sample.burst]
    answered = {sample.duplicate.id, sample.severe.id, sample.empty.id, *burst[1:]}
    assert comments.keys() - {burst[0]} == answered
    assert "one of 4 such reports" in comments[burst[-1]]
    assert "Could you add the steps" in comments[sample.empty.id]
    assert f"duplicate of:\n- #{sample.original.id}" in comments[sample.duplicate.id]
    assert "normal to critical" in comments[sample.severe.id]


def test_it_says_that_it_is_synthetic_and_ends_with_the_queue_and_an_explanation(demo):
    marks = (
        "synthetic",
        "normal to critical",
        "Stayed quiet",
        "Open and untriaged",
        "Candidates of",
    )
    places = [demo.result.stdout.index(mark) for mark in marks]
    assert places == sorted(places)


def test_it_shows_where_the_misfiled_report_belongs(demo, triager, sample):
    assert f"triagebot suggest {sample.misfiled.name}" in demo.result.stdout
    first, *others = triager.json("suggest", sample.misfiled.id)["components"]
    assert first["probability"] > 0.9
    assert sample.misfiled.component in [other["component"] for other in others]
    (entry,) = (e for e in triager.json("queue") if e["id"] == sample.misfiled.id)
    assert [hint["label"] for hint in entry["components"]] == [f"Move to {first['component']}"]


def test_it_keeps_clear_of_the_users_own_state(demo):
    assert not demo.own_state.exists()
    assert "env -u TRIAGEBOT_STATE_DIR triagebot --config" in demo.result.stderr


def test_it_refuses_a_folder_that_is_in_use(tmp_path):
    (tmp_path / "bot.toml").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        words = ["demo", "--no-encoder", "--keep", str(tmp_path)]
        CliRunner().invoke(app, words, catch_exceptions=False)
    assert (tmp_path / "bot.toml").read_text() == "mine"
