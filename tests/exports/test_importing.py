from datetime import UTC, datetime
from itertools import permutations

import pytest
from typer.testing import CliRunner

from adapters.exports import ExportError, read_reports
from triagebot.cli.app import app

ROW = {"id": "1", "created": "2024-03-04T09:15:20Z", "summary": "S"}
KEYS_ONLY = (
    "Issue key,Summary,Created,Resolution,Outward issue link (Duplicate)\n"
    "WID-1,S,04/Mar/24 9:15 AM,Fixed,\nWID-7,T,05/Apr/24 9:15 AM,Duplicate,WID-1\n"
)


def test_an_absent_key_keeps_and_null_clears(take, history):
    take([ROW | {"assignee": "ben", "severity": "major", "labels": ["ui"], "history": []}])
    assert take([{"id": 1, "assignee": None, "labels": None, "history": None}]).counts["updated"]
    report = history.get("1")
    assert (report.severity, report.assignee) == ("major", None)
    assert (report.labels, report.history) == ((), None)


def test_a_bad_row_stores_nothing_unless_it_is_skipped(take, history):
    rows = [ROW, ROW | {"id": "2", "created": "soon"}, ROW | {"id": "3"}]
    with pytest.raises(ExportError, match=r"line 2: created .*--skip-bad"):
        take(rows)
    assert len(history) == 0
    result = take(rows, skip_bad=True)
    assert str(result) == "2 added, 0 updated, 0 unchanged, 1 skipped (1 bad)"
    assert "line 2: created" in result.bad[0]


@pytest.mark.parametrize(
    "order",
    [
        *permutations(("jira.json", "jira.xml", "jira.csv")),
        *permutations(("bugzilla.json", "bugzilla.xml", "bugzilla.csv")),
    ],
)
def test_in_any_order_the_richest_export_prevails(files, take, history, order):
    take(files / next(name for name in order if name.endswith(".json")))
    richest = history.reports()
    history.purge(history.ids())
    for name in order:
        take(files / name)
    assert history.reports() == richest
    assert [take(files / name).counts["unchanged"] for name in order] == [2, 2, 2]


def test_local_times_and_other_names_for_people_change_nothing(files, take):
    take(files / "jira.json")
    table = (files / "jira.csv").read_text(encoding="utf-8")
    table = table.replace(" AM", " PM").replace("ben", "Ben B").replace(",ana,", ",Ana A,")
    assert take(table).counts["unchanged"] == 2


def test_logins_without_their_domain_change_nothing(files, take):
    take(files / "bugzilla.json")
    anonymous = (files / "bugzilla.xml").read_bytes().replace(b"@example.org", b"")
    assert take(anonymous).counts["unchanged"] == 2


def test_a_newer_table_reopens_a_bug_and_an_older_one_does_not(files, take, history):
    take(files / "bugzilla.json")
    table = "bug_id,bug_status,resolution,assigned_to,changeddate\n1042,NEW, ---,dee,{}\n"
    assert take(table.format("2024-03-01 10:00:01")).counts["unchanged"] == 1
    take(table.format("2024-04-01 10:00:01"))
    report = history.get("1042")
    assert (report.status, report.assignee, report.description) == ("NEW", "dee", "It stops.")
    assert (report.resolution, report.resolved, report.duplicate_of) == (None, None, None)


def test_stand_ins_for_the_filing_time_serve_only_new_reports(take, history):
    take([ROW])
    table = "bug_id,short_desc,changeddate\n1,S,2024-05-01 10:00\n{},T,2024-05-02 10:00\n"
    take(table.format(2), columns={"changeddate": "created"})
    take(table.format(3), created=datetime(2024, 6, 9, tzinfo=UTC))
    assert [report.created.day for report in history.reports()] == [4, 2, 9]


@pytest.mark.parametrize("keys_first", [True, False])
def test_an_issue_known_by_key_and_by_id_is_stored_once(files, take, history, keys_first):
    exports = [KEYS_ONLY, files / "jira.json"]
    results = [take(export) for export in (exports if keys_first else exports[::-1])]
    assert results[1].counts["added"] == 1
    assert sorted(history.ids()) == ["9001", "9002", "WID-7"]
    assert history.find("WID-7").duplicate_of == "9001"


def test_a_link_by_key_meets_an_issue_that_comes_later(files, take, history):
    header, _, duplicate = KEYS_ONLY.splitlines()
    take(f"{header}\n{duplicate}\n")
    assert history.find("WID-7").duplicate_of == "WID-1"
    take(files / "jira.json")
    assert history.find("WID-7").duplicate_of == "9001"


def test_a_report_that_turned_restricted_goes_and_stays_out(take, history):
    take([ROW])
    assert take([{"id": "1", "restricted": True}]).withdrawn == ["1"]
    assert take([ROW]).counts["restricted"] == 1
    assert len(history) == 0
    assert take([ROW | {"restricted": False}]).counts["added"] == 1


def test_bugs_that_bugzilla_did_not_show(take):
    result = take(
        '<bugzilla><bug error="NotFound"><bug_id>1</bug_id></bug>'
        '<bug error="NotPermitted"><bug_id>2</bug_id></bug></bugzilla>'
    )
    assert str(result).endswith("2 skipped (1 restricted, 1 not found)")


@pytest.fixture
def command(save, tmp_path):
    config = save("encoder.enabled = false")
    environment = {"TRIAGEBOT_STATE_DIR": str(tmp_path / "state")}

    def command(*words):
        words = ["--config", config, "import", *words]
        return CliRunner().invoke(app, list(map(str, words)), env=environment)

    return command


def test_the_command_ends_with_what_the_data_lacks(files, command):
    result = command(files / "bugzilla.csv")
    assert result.exit_code == 0
    assert "2 added, 0 updated" in result.stdout
    assert "read as UTC" in result.stdout
    assert "no linked duplicates, since no report has" in result.stdout
    assert "without a link: 1" in result.stdout
    assert "fixes with an assignee: 1" in result.stdout


def test_the_summary_counts_what_components_and_missing_information_learn_from(command, save):
    gave_up = {"id": "2", "resolution": "INCOMPLETE", "resolved": "2024-04-01T00:00:00Z"}
    rows = [ROW | {"component": "Editor"}, ROW | {"component": None} | gave_up]
    result = command(save(rows))
    assert "reports with a component: 1; without one: 1" in result.stdout
    assert "examples of missing information: 1" in result.stdout


def test_of_a_large_history_the_newest_are_judged(command, monkeypatch, save):
    monkeypatch.setattr("triagebot.views.coverage.MOST_JUDGED", 2)
    newer = {"created": "2024-04-01T00:00:00Z", "severity": "major"}
    result = command(save([ROW | newer | {"id": "2"}, ROW | newer | {"id": "3"}, ROW]))
    assert "history: 3. Of the newest 2:" in result.stdout
    assert "reports with a severity: 2; without a change history: 2" in result.stdout


def test_a_failing_file_fails_the_command_and_spares_the_others(files, command, history):
    result = command(files / "missing.csv", files / "own.jsonl")
    assert "missing.csv: cannot be read" in str(result.exception)
    assert len(history) == 2


@pytest.mark.parametrize(
    "option", ["--encoding", "--timezone", "--date-order", "--column", "--created"]
)
def test_a_bad_option_is_named(files, command, option):
    assert str(command(files / "own.csv", option, "odd").exception).startswith(option)


def table(*ids):
    return "id,created,summary\n" + "".join(f'"{id}",2024-03-04,S{n}\n' for n, id in enumerate(ids))


@pytest.mark.parametrize(
    "ids",
    [
        ("1.0", "1"),
        ("1", "1.0"),
        ("1.0", "1.00"),
        ("#7", "7"),
        ("1,000", "1.000"),
        ("1.2E+1", "12"),
        ("\uff11", "1"),
        ("\u00e9", "e\u0301"),
    ],
)
def test_two_spellings_of_one_id_stop_the_file(take, save, history, ids):
    for content, first in (table(*ids), 2), ([ROW | {"id": id} for id in ids], 1):
        message = rf"line {first + 1}: id .* line {first} .* both read as"
        with pytest.raises(ExportError, match=message):
            take(content)
        with pytest.raises(ExportError, match=message):
            read_reports(save(content))
    assert len(history) == 0


def test_skipping_a_second_spelling_keeps_the_first_report(take, history):
    assert take(table("1.0", "1"), skip_bad=True).counts["bad"] == 1
    assert history.get("1").summary == "S0"


def test_ids_that_are_all_dressed_alike_are_plain_numbers(take, history):
    take(table("1.0", "2.0", "1.0"))
    take([ROW | {"id": 3}, ROW | {"id": "3"}, ROW | {"id": 4.0}])
    assert sorted(history.ids()) == ["1", "2", "3", "4"]
