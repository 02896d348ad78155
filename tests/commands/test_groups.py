"""`triagebot groups` on the demo's tracker."""

from tests.models.trackers import day, report
from tests.predictions import duplicate
from tests.triage.bot import card
from triagebot.triage.groups import group


def test_it_lists_a_burst_first_and_keeps_to_open_reports(triager, sample):
    like = max(sample.reports, key=lambda report: len(report.description or ""))
    for id in range(9001, 9011):
        triager.file(str(id), like, summary="Every export stalls at the hundredth row")
    triager.amend("9010", resolution="INVALID")
    triager.run("sync")
    first = triager.json("groups")[0]
    assert [report["id"] for report in first["reports"]] == [str(id) for id in range(9001, 9010)]
    assert first["burst"] == 9
    assert "9001: the same text" in triager.run("groups")


def test_only_what_is_surely_one_bug_with_the_first_starts_out_ticked():
    reports = {str(n): report(n, "Saving fails") for n in (1, 20, 40)}
    ties = {"20": [duplicate("1", 0.16)], "40": [duplicate("20", 0.9)]}
    (found,) = group(reports, ties, card(), lambda _: None, day(100))
    assert [member.sure for member in found.reports] == [False, False, False]
