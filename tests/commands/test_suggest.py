import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.predictions import duplicate, fixer, suggestion
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.storage.predictions import Reason
from triagebot.views.candidates import candidates
from triagebot.views.screen import show


def jsonl(path, *reports):
    path.write_text("".join(json.dumps(report, default=str) + "\n" for report in reports))
    return path


def dump(triager):
    with closing(sqlite3.connect(triager.folder / "state" / "history.sqlite")) as db:
        return list(db.iterdump())


def test_a_files_earlier_report_is_a_candidate_and_nothing_is_stored(triager, tmp_path):
    summary = "Zeppelin stencil melts under quartz lamp"
    first, second = ({"id": id, "created": wall_clock(), "summary": summary} for id in "ab")
    before = dump(triager)
    triager.tracker.unlink()
    printed = triager.run(
        "suggest", "--json", "--top", 4, jsonl(tmp_path / "n.jsonl", first, second)
    )
    a, b = map(json.loads, printed.splitlines())
    assert (a["id"], b["id"], b["duplicates"][0]["id"]) == ("a", "b", "a")
    assert "b" not in [duplicate["id"] for duplicate in a["duplicates"]]
    assert len(b["fixers"]) == 4
    assert sum(b["severity"]["probabilities"].values()) == pytest.approx(1, abs=0.01)
    assert dump(triager) == before


def test_a_stored_report_is_answered_as_it_was_filed(triager, sample):
    raised = [
        r for r in sample.reports if (r.as_filed().severity, r.severity) == ("normal", "critical")
    ]
    answer = triager.json("suggest", raised[-1].id)
    assert answer["severity"]["hint"]["level"] == "critical"
    assert answer["duplicates"]
    assert all(int(other["id"]) < int(answer["id"]) for other in answer["duplicates"])


def test_a_typed_report_may_leave_out_the_only_product(triager, tmp_path):
    typed = {"id": "a", "created": wall_clock(), "summary": "Pages are lost", "component": "export"}
    bare, placed = (
        triager.json("suggest", jsonl(tmp_path / "new.jsonl", report))
        for report in (typed, typed | {"product": "Larkspur"})
    )
    assert bare == placed
    assert "in this component" in bare["fixers"][0]["reasons"][-1]["text"]


def test_a_report_is_named_as_in_a_comment(triager, sample):
    assert triager.json("suggest", f"#{sample.severe.id}")["id"] == sample.severe.id


def test_a_report_known_by_its_key_is_not_its_own_duplicate(triager, sample, tmp_path):
    triager.amend(sample.severe.id, key="LARK-7")
    triager.run("sync")
    again = {"id": "LARK-7", "created": wall_clock(), "summary": sample.severe.summary}
    answer = triager.json("suggest", jsonl(tmp_path / "new.jsonl", again))
    assert sample.severe.id not in [other["id"] for other in answer["duplicates"]]


def test_a_reporters_words_stay_text_on_the_terminal(triager, tmp_path):
    report = {"id": "a", "created": wall_clock(), "summary": "[/b] :bug: \x1b[2J\nnext"}
    printed = triager.run("suggest", jsonl(tmp_path / "new.jsonl", report))
    assert "[/b] :bug: \N{REPLACEMENT CHARACTER}[2J next" in printed
    assert "\x1b" not in printed


def test_only_calibrated_claims_show_a_figure_and_purged_evidence_goes(sample, capsys):
    reasons = (Reason("fixed the purged", ("gone",)), Reason("knows the component"))
    duplicates, fixers = (duplicate(sample.original.id, 0.62),), (fixer("ann", 0.41, reasons),)
    answer = suggestion("1", duplicates=duplicates, fixers=fixers)
    show(candidates(answer, ["duplicate"], {sample.original.id: sample.original}.get, {}, {}, 3))
    printed = capsys.readouterr().out
    assert "62%" in printed and "knows the component" in printed
    assert "41%" not in printed and "purged" not in printed


def test_it_tells_what_is_missing(triager, sample):
    with pytest.raises(UserError, match="neither a file nor a stored report"):
        triager.run("suggest", "nowhere.jsonl")
    shutil.rmtree(triager.folder / "state" / "models")
    with pytest.raises(UserError, match=r"no model.*`triagebot train`"):
        triager.run("suggest", sample.severe.id)
