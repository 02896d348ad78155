"""On a young or odd tracker the models do what they can, and the card says what they cannot."""

import pytest
from msgspec.structs import replace

from tests.models.trackers import day, levels, report, trained
from triagebot.demo.sample import generate

TOPICS = ["printer jams", "login times out", "export loses colours", "search is slow"]


def plain(count, **fields):
    return [report(n, f"{TOPICS[n % 4]} on model x{n}", **fields) for n in range(count)]


def test_an_empty_tracker_gets_empty_answers(tmp_path):
    engine = trained(tmp_path, [])
    answer = engine.suggest(report(1, "printer jams"))
    assert (answer.of("duplicates"), answer.of("severity"), answer.of("fixers")) == ((), (), ())
    assert set(engine.card.limits) == {
        "duplicates",
        "severity",
        "components",
        "fixers",
        "needs_info",
    }
    assert not engine.card.cutoffs


def test_with_no_duplicates_marked_it_still_finds_the_twin(tmp_path):
    engine = trained(tmp_path, plain(60))
    twin, sibling = engine.suggest(report(70, "Export loses colours on model X42")).of(
        "duplicates"
    )[:2]
    assert twin.value == "42"
    assert twin.probability > 0.25 > sibling.probability
    assert not engine.card.calibrated("duplicate")
    assert "too few" in engine.card.limits["duplicates"]


def test_one_severity_level_gives_no_prediction(tmp_path):
    engine = trained(tmp_path, plain(60, severity="normal"))
    assert engine.suggest(report(70, "printer jams")).of("severity") == ()
    assert "fewer than two" in engine.card.limits["severity"]


@pytest.mark.parametrize("count", [5, 200])
def test_the_only_fixer_is_named(tmp_path, count):
    reports = [
        replace(r, assignee="ann", resolution="FIXED", resolved=day(int(r.id) + 0.5))
        for r in plain(count)
    ]
    answer = trained(tmp_path, reports).suggest(report(300, "printer jams"))
    assert [fixer.value for fixer in answer.of("fixers")] == ["ann"]


@pytest.mark.parametrize(("self_fixed", "first"), [(True, "newcomer"), (False, "dev")])
def test_a_new_reporter_is_expected_to_follow_the_custom(tmp_path, self_fixed, first):
    reports = [
        replace(
            r,
            reporter=f"dev{n % 8}",
            assignee=f"dev{(n + (not self_fixed)) % 8}",
            resolution="FIXED",
            resolved=day(n + 0.5),
        )
        for n, r in enumerate(plain(40))
    ]
    fixers = (
        trained(tmp_path, reports).suggest(report(41, "it hums", reporter="newcomer")).of("fixers")
    )
    assert fixers[0].value.startswith(first)
    assert ("newcomer" in [fixer.value for fixer in fixers[:8]]) == self_fixed


def test_a_site_s_own_level_names_are_predicted(tmp_path):
    names = {0: "Ouch", 1: "Meh"}
    reports = [replace(r, severity=names[int(r.id) % 2]) for r in plain(200)]
    engine = trained(tmp_path, reports)
    assert levels(engine.suggest(report(300, "printer jams")))[0].value == "Ouch"
    assert levels(engine.suggest(report(300, "search is slow")))[0].value == "Meh"


def test_reports_with_nothing_but_a_date_are_learnt_from_and_answered(tmp_path):
    sample = generate(size=300)
    bare = {"summary": "", "description": None, "reporter": None, "product": None, "history": None}
    engine = trained(tmp_path, [replace(r, **bare) for r in sample.reports], sample.end)
    answer = engine.suggest(replace(sample.vague, **bare))
    assert sum(level.probability for level in levels(answer)) == pytest.approx(1)
    assert 0 < sum(fixer.probability for fixer in answer.of("fixers")) <= 1
    assert all(0 <= duplicate.probability <= 1 for duplicate in answer.of("duplicates"))
