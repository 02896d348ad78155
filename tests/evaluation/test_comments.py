"""Given answers go through the real policy, and the comments are counted and judged."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from adapters.report import Change, Comment, Person, Report
from tests.configs import make_config
from tests.evaluation.truths import evaluations, participants, truth_of
from tests.predictions import duplicate, fixer, hint, suggestion
from triagebot.evaluation.comments import SectionTally, judge_turns, tally
from triagebot.evaluation.simulator import PolicySimulator
from triagebot.evaluation.tables import sentences
from triagebot.formats import share
from triagebot.ml.card import Cutoff, ModelCard
from triagebot.storage.history import History
from triagebot.tasks.engine import Engine

START = datetime(2026, 1, 1, tzinfo=UTC)
CUTOFFS = Cutoff(0.8, 0.9, 0.1), Cutoff(0.3, 0.4, 0.15)
CARD = ModelCard(
    **{name: {} for name in ("settings", "scores", "limits", "not_people")},
    features="",
    trained=START,
    reports=1,
    first_report=None,
    last_report=None,
    cutoffs=dict.fromkeys(("duplicate", "raise", "fixers"), CUTOFFS),
)
LIKELY = {"duplicates": (duplicate("1", 0.9),)}
SIMILAR = {"duplicates": (duplicate("1", 0.4),)}
RAISE = {"severity": hint("major", 0.9)}
ANN = {"fixers": (fixer("ann", 0.9),)}


def report(id, *, later=None, **fields):
    """Filed on day `id`. Ann makes the `later` changes twelve hours on."""
    created, later = START + timedelta(id), later or {}
    time = created + timedelta(hours=12)
    filed = {"severity": "normal", "reporter": "rita", "product": "P"} | fields
    changes = (
        Change(time=time, who="ann", field=field, old=filed.get(field), new=new)
        for field, new in later.items()
    )
    final = {"history": tuple(changes), "resolved": time if "resolution" in later else None}
    return Report(id=str(id), created=created, summary="words", **(final | filed | later))


def fixed_by(name):
    return {"assignee": name, "resolution": "FIXED"}


ORIGINAL = report(1, later={"assignee": "ann"})
A_FIX = report(0, later=fixed_by("ann"))
DUPLICATE = {"later": {"resolution": "DUPLICATE"}, "duplicate_of": "1"}


@pytest.fixture
def rehearse(tmp_path):
    def run(*replayed, older=(A_FIX, ORIGINAL), people=(), **settings):
        config = make_config(state_dir=tmp_path, encoder={"enabled": False}, **settings)
        known = [*older, *(report for report, _ in replayed)]
        with closing(History(tmp_path)) as history:
            engine = Engine(config, history)
            engine.features.take_in(known)
        rehearsal = PolicySimulator(config, known, len(older), participants(people, ("ann", "bob")))
        turns = [
            rehearsal.turn(report.as_filed(), suggestion(report.id, **answer), CARD, engine)
            for report, answer in replayed
        ]
        run.truth = truth_of(known, len(older), config)
        return judge_turns(turns, run.truth)

    return run


def test_each_section_is_counted_and_judged(rehearse):
    early = Comment(author="bob", time=START + timedelta(7, minutes=5))
    marked = rehearse(
        (report(2, **DUPLICATE), LIKELY | ANN),
        (report(3, later=fixed_by("ann") | {"severity": "critical"}), LIKELY | RAISE | ANN),
        (report(4, later=fixed_by("bob")), RAISE | ANN),
        (report(5, later={"resolution": "DUPLICATE", "severity": "minor"}), SIMILAR | RAISE),
        (report(6, later={"severity": "major"}), {"duplicates": (duplicate("1", 0.1),)}),
        (report(7, comments=(early,), **DUPLICATE), LIKELY),
    )
    counts = tally(marked, evaluations(rehearse.truth).values(), rehearse.truth.config)
    assert (counts.reports, counts.too_late, counts.comments) == (6, 1, 4)
    assert {name: section for name, section in counts.sections.items() if section.shown} == {
        "likely": SectionTally(shown=2, judged=2, right=1),
        "similar": SectionTally(shown=1, judged=0, right=0),
        "severity": SectionTally(shown=3, judged=3, right=1),
        "fixers": SectionTally(shown=3, judged=2, right=1),
    }
    expected = {"duplicates_shown": 3, "duplicates": 2, "duplicates_named": 1, "hints_judged": 3}
    expected |= {"left_alone_right": 1, "raised": 2, "raised_hinted": 1}
    assert counts.counts.items() >= expected.items()
    said = dict(sentences(counts, evaluations(rehearse.truth).values()))
    assert said["Comments"].startswith("4 of 6 (67%) would have had one.")
    assert "a right older report for 1 of 2 true duplicates (50%)" in said["Duplicates"]
    assert "Right on 1 of 3: 33% (between 6% and 79%)" in said["Severity"]
    assert "Leaving the level alone was right on 1 of 3" in said["Severity"]


def test_help_was_needed_without_an_owner_unless_the_reporter_fixed_it(rehearse):
    marked = rehearse(
        (report(2, assignee="ui-inbox", later=fixed_by("ann")), ANN),
        (report(3, assignee="bob"), ANN),
        (report(4, later=fixed_by("rita")), ANN),
    )
    assert [m.needed_help for m in marked] == [True, False, False]
    assert ["fixers" in m.verdicts for m in marked] == [True, False, True]


def test_a_person_whom_most_reports_start_with_is_the_default_and_no_owner(rehearse):
    older = [A_FIX, *(report(n, assignee="bob") for n in range(2, 20))]
    (marked,) = rehearse((report(20, assignee="bob"), ANN), older=older)
    assert marked.needed_help
    assert marked.turn.plan.named == {"ann"}


def test_what_is_only_true_today_does_not_silence_the_past(rehearse):
    (marked,) = rehearse(
        (report(2, links=("1",), **DUPLICATE), LIKELY | ANN),
        people=[Person("ann", enabled=False)],
        answer_from=START + timedelta(100),
    )
    assert marked.verdicts == {"likely": True, "fixers": None}


def test_a_cited_report_is_shown_as_it_stood(rehearse):
    closed = START + timedelta(50)
    original = report(1, resolution="FIXED", resolved=closed, history=None)
    (marked,) = rehearse((report(2), LIKELY), older=[original])
    assert marked.turn.plan.lines[0].report.resolution is None


def test_the_config_narrows_what_is_answered_and_cited(rehearse):
    replayed = [(report(n, product=product), LIKELY) for n, product in enumerate("PQRS", 2)]
    tracker = {"kind": "jira", "products": ["P", "Q", "R"], "may_cite": {"R": ["P"]}}
    assert [bool(m.turn.plan) for m in rehearse(*replayed, tracker=tracker)] == [True, False, True]


def test_a_hint_cannot_be_judged_without_the_changes(rehearse):
    (marked,) = rehearse((report(2, history=None), RAISE))
    assert marked.verdicts == {"severity": None}


def test_a_share_is_never_rounded_to_none_or_all():
    assert [share(n, 1000) for n in (0, 1, 999, 1000)] == ["0%", "<1%", "99%", "100%"]
