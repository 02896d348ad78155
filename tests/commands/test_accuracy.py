import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from adapters.report import Change, Comment, Report
from tests.configs import make_config
from tests.predictions import duplicate, fixer, hint
from triagebot.evaluation.live import live_accuracy
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import Decision
from triagebot.storage.ledger.feedback import Feedback

THEN = datetime(2026, 3, 2, tzinfo=UTC)
LATER = THEN + timedelta(hours=1)
FIXED = {"resolution": "FIXED", "resolved": LATER}
DUPLICATE = {"resolution": "DUPLICATE", "resolved": LATER}
TRIAGED = {"history": (Change(time=LATER, who="tess", field="priority", new="P2"),)}
BO_ACTS = Comment(author="bo", time=LATER)
LIKELY, RAISE, FIXERS = (
    {"likely": (duplicate("1"),)},
    {"severity": hint("critical")[:1]},
    {"fixers": (fixer("ann"), fixer("bo"))},
)


def severity(level, who="tess"):
    change = Change(time=LATER, who=who, field="severity", old="normal", new=level)
    return {"severity": level, "history": (change,)}


def assigned(name, who):
    return {"assignee": name, "history": (Change(time=THEN, who=who, field="assignee", new=name),)}


def tallies(folder, shown, fields, days, state="answered", feedback=()):
    def report(id, **fields):
        usual = {"reporter": "rita", "severity": "normal", "history": ()}
        return Report(id=id, created=THEN, summary="A bug", **usual | fields)

    with closing(History(folder)) as history, closing(Ledger(folder)) as ledger:
        history.add_own_accounts(["bot"])
        history.store(
            [report("1"), report("2", duplicate_of="1"), report("3"), report("9", **fields)]
        )
        ledger.decisions.record(Decision(id="9", time=THEN, state=state, shown=shown))
        for one in feedback:
            ledger.feedback.add(one)
        found = live_accuracy(make_config(), history, ledger, THEN + timedelta(days=days), ["pool"])
    return [tally for tally in found if tally.right or tally.wrong or tally.undecided]


@pytest.mark.parametrize(
    ("shown", "fields", "days", "verdict"),
    [
        (LIKELY, DUPLICATE | {"duplicate_of": "1"}, 1, "right"),
        (LIKELY, DUPLICATE | {"duplicate_of": "2"}, 1, "right"),  # which repeats 1
        (LIKELY, DUPLICATE | {"duplicate_of": "3"}, 1, "wrong"),
        (LIKELY, DUPLICATE, 20, None),
        (LIKELY, FIXED, 1, "wrong"),
        (LIKELY, TRIAGED, 1, "undecided"),
        (LIKELY, TRIAGED, 20, "wrong"),
        (LIKELY, {}, 20, "undecided"),
        (RAISE, severity("critical"), 1, "right"),
        (RAISE, severity("major"), 1, "right"),
        (RAISE, severity("minor"), 20, "wrong"),
        (RAISE, FIXED | assigned("bo", who="tess"), 1, "wrong"),
        (RAISE, severity("critical", who="bot"), 20, "undecided"),
        (RAISE, severity("critical", who="bot") | FIXED, 1, None),
        (FIXERS, FIXED | assigned("bo", who="bot"), 1, None),
        (FIXERS, FIXED | assigned("bo", who="bot") | {"comments": (BO_ACTS,)}, 1, "right"),
        ({"severity": hint("minor", kind="lower")[:1]}, severity("trivial"), 1, "right"),
        (FIXERS, FIXED | {"assignee": "bo"}, 1, "right"),
        (FIXERS, FIXED | {"assignee": "cem"}, 1, "wrong"),
        (FIXERS, {"assignee": "ann"}, 20, "undecided"),
        (FIXERS, FIXED | {"assignee": "pool"}, 1, None),
        (FIXERS, DUPLICATE | {"assignee": "ann"}, 1, None),
        (LIKELY, {"restricted": True}, 1, None),
    ],
)
def test_what_people_did_decides(tmp_path, shown, fields, days, verdict):
    found = tallies(tmp_path, shown, fields, days)
    counts = {name for t in found for name in ("right", "wrong", "undecided") if getattr(t, name)}
    assert counts == ({verdict} if verdict else set())


@pytest.mark.parametrize(("days", "windows"), [(29, [30, 90]), (31, [90]), (91, [])])
def test_a_dry_run_counts_in_the_windows_that_hold_it(tmp_path, days, windows):
    found = tallies(
        tmp_path, {"similar": (duplicate("1"),)}, {"duplicate_of": "1"}, days, state="dry"
    )
    assert [(t.section, t.days, str(t)) for t in found] == [
        ("similar reports", window, "1 of 1 right (100%)") for window in windows
    ]


def test_status_shows_it(triager, sample):
    triager.amend(sample.duplicate.id, resolution="DUPLICATE", duplicate_of=sample.original.id)
    triager.run("run", "--once")
    assert "likely duplicates, 30 days: 1 of 1 right" in triager.run("status")


def test_it_imports_nothing_heavy():
    probe = "import sys, triagebot.evaluation.live; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"numpy", "torch", "rich", "structlog"} & set(loaded)


@pytest.mark.parametrize(("undone", "wrong"), [(None, 1), (LATER, 0)])
def test_a_rejection_counts_as_wrong_at_once(tmp_path, undone, wrong):
    rejection = Feedback(
        id="9",
        time=LATER,
        who="tess",
        verb="reject",
        batch="1",
        task="duplicates",
        prediction=duplicate("1"),
        undone=undone,
    )
    assert tallies(tmp_path, LIKELY, {}, 1, feedback=[rejection])[0].wrong == wrong
