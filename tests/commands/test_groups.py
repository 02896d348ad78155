"""`triagebot groups` on the demo's tracker."""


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
