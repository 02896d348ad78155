import shutil
from types import SimpleNamespace

import pytest

from triagebot.errors import UserError
from triagebot.views.explain import comment_of
from triagebot.views.screen import show


def test_it_shows_candidates_evidence_and_comment_even_once_the_model_is_gone(triager, sample):
    shutil.rmtree(triager.folder / "state" / "models")
    told = triager.run("explain", f"#{sample.duplicate.id}")
    assert "Candidates of model v1" in told
    assert f"%  {sample.original.id} {sample.original.summary}" in told
    assert "comment (done" in told
    (comment,) = (entry.comment for entry in triager.written() if entry.id == sample.duplicate.id)
    assert all(row in told for row in comment.splitlines())


def test_it_names_the_rule_that_kept_the_bot_quiet(triager, sample):
    triager.file("9001", sample.severe, labels=["no-triagebot"])
    triager.run("run", "--once")
    assert "opted out with no-triagebot" in triager.run("explain", "9001")
    assert "filed before answer_from" in triager.run("explain", sample.original.id)
    vague = triager.run("explain", sample.vague.id)
    assert "Stayed quiet" in vague and "is below the threshold" in vague


def test_it_tells_why_a_candidate_was_passed_over(triager, sample):
    best = triager.json("suggest", sample.severe.id)["fixers"][0]["name"]
    triager.run("people", "exclude", best)
    triager.file("9001", sample.severe)
    triager.run("run", "--once")
    assert f"({best})  passed over: excluded" in triager.run("explain", "9001")


def test_it_tells_a_dry_run_from_a_write(triager, sample):
    triager.configure(dry_run=True, add="[actions]\nlink = true")
    triager.file("9001", sample.original)
    triager.run("run", "--once")
    told = triager.run("explain", "9001")
    assert "nothing was written" in told and "add the link to" in told
    assert "Writes to the tracker" not in told


def test_it_repeats_nothing_of_a_report_that_turned_private(triager, sample):
    triager.amend(sample.original.id, restricted=True)
    triager.amend(sample.severe.id, restricted=True)
    triager.run("sync")
    assert sample.original.summary not in triager.run("explain", sample.duplicate.id)
    told = triager.run("explain", sample.severe.id)
    assert "restricted or gone" in told and sample.severe.summary not in told


def test_an_unknown_report_is_refused(triager):
    with pytest.raises(UserError, match="no stored report is called 7"):
        triager.run("explain", "7")


def test_a_long_line_of_the_comment_wraps_under_its_own_words(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    show(comment_of(SimpleNamespace(comment="Similar to:\n- #7 one two three four five")))
    assert capsys.readouterr().out == "Similar to:\n- #7 one two three\n  four five\n"
