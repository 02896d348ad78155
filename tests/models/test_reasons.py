"""A reason is true, and taken from the history."""

import pytest

from tests.models.trackers import day, levels, report, trained
from triagebot.storage.predictions import Reason

FILLER = ["login times out", "export loses colours", "search is slow", "fonts look blurred"]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    def closed(n, summary, assignee="bob", **fields):
        usual = {"severity": "normal", "resolution": "FIXED", "resolved": day(n + 0.5)}
        return report(n, summary, assignee=assignee, component="Core", **usual | fields)

    reports = [closed(n, FILLER[n % 4]) for n in range(40)]
    reports += [
        closed(40, "printer catches fire", "ann", severity="critical"),
        closed(41, "printer smokes", "ann", severity="critical"),
        closed(42, "flames in the tray", None, resolution="DUPLICATE", duplicate_of="40"),
    ]
    return trained(tmp_path_factory.mktemp("reasons"), reports)


def ask(engine, summary):
    return engine.suggest(report(43, summary, component="Core"))


def test_it_names_the_shared_words_and_the_similar_fixes(engine):
    answer = ask(engine, "Fire in the printer")
    assert answer.of("duplicates")[0].reasons == (
        Reason('both mention "fire", "printer"', plain="they share uncommon words"),
    )
    assert next(fixer for fixer in answer.of("fixers") if fixer.value == "ann").reasons == (
        Reason("recently fixed the similar", ("40", "41")),
        Reason(
            "took 2 of the last 30 fixed reports in this component",
            public="has worked on reports in this component",
            uncounted="has worked on reports in this component",
        ),
    )


def test_a_report_like_no_other_has_no_similar_ones_in_its_reasons(engine):
    answer = ask(engine, "Just one line")
    reasons = [
        *levels(answer)[0].reasons,
        *(r for fixer in answer.of("fixers") for r in fixer.reasons),
    ]
    assert reasons and not any(reason.reports for reason in reasons)


def test_a_duplicate_gives_way_to_its_original(engine):
    first = ask(engine, "flames in the tray").of("duplicates")[0]
    assert (first.value, first.reasons[0]) == ("40", Reason("it resembles the duplicate", ("42",)))


def test_the_severity_reason_counts_the_neighbours_that_agree(engine):
    reason = levels(ask(engine, "search is slow"))[0].reasons[0]
    assert reason == Reason(
        "10 of the 10 most similar reports are normal, such as",
        ("38", "34"),
        uncounted="similar reports are normal, such as",
    )
