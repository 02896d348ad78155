import gzip
import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from msgspec.structs import replace

from adapters.exports import ExportError, Options, read_reports
from adapters.report import Comment, Report
from adapters.settings import TrackerSettings

BUGZILLA = ["own.jsonl", "own.csv", "bugzilla.csv", "bugzilla.json", "bugzilla.xml"]
JIRA = ["jira.json", "jira.xml", "jira.csv"]
SUMMARY, DESCRIPTION = 'Crash on "Save as", in Zürich', "Open a file.\nSave it; x < 3."


def march(*parts):
    return datetime(2024, 3, *parts, tzinfo=UTC)


@pytest.mark.parametrize("name", BUGZILLA)
def test_a_bug_is_the_same_in_every_format(files, name):
    fixed, duplicate = read_reports(files / name)
    expected = Report(
        id="1041",
        created=march(4, 9, 15),
        summary=SUMMARY,
        description=None if name == "bugzilla.csv" else DESCRIPTION,
        product="Widget",
        component="Storage",
        reporter="ana@example.org",
        severity="major",
        status="RESOLVED",
        resolution="FIXED",
        resolved=march(20, 16, 40),
        assignee="ben@example.org",
        labels=("crash", "ui"),
    )
    comments = (Comment(author="ben@example.org", time=march(5, 10, 0, 30)),)
    assert fixed == replace(expected, comments=() if name.endswith(".csv") else comments)
    assert duplicate.duplicate_of == (None if name == "bugzilla.csv" else "1041")


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        ("jira.json", {}),
        ("jira.xml", {"microsecond": 0}),
        ("jira.csv", {"second": 0, "microsecond": 0}),
    ],
)
def test_an_issue_is_the_same_in_every_format_to_its_precision(files, take, history, name, cut):
    assert str(take(files / name)) == "2 added, 0 updated, 0 unchanged, 1 skipped (1 restricted)"
    fixed, duplicate = history.reports()
    assert fixed == Report(
        id="9001",
        key="WID-1",
        created=march(4, 9, 15, 20, 250_000).replace(**cut),
        summary=SUMMARY,
        description=DESCRIPTION,
        product="WID",
        component="Editor",
        other_components=("Storage",),
        type="Bug",
        reporter="ana",
        severity="Major",
        priority="Major",
        status="Closed",
        resolution="Fixed",
        resolved=march(20, 16, 40, 5, 500_000).replace(**cut),
        assignee="ben",
        labels=("crash", "ui"),
        links=("9002",),
        comments=(Comment(author="ben", time=march(5, 10, 0, 30, 750_000).replace(**cut)),),
    )
    assert (duplicate.duplicate_of, duplicate.assignee) == ("9001", None)
    assert duplicate.description == "It stops."


@pytest.mark.parametrize("name", BUGZILLA + JIRA)
@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n\n" + data + b"\n \n",
        lambda data: data.replace(b"Saving fails", "Saving\N{NO-BREAK SPACE}fails".encode()),
    ],
)
def test_a_file_as_people_save_it(files, save, name, saved):
    assert read_reports(save(saved((files / name).read_bytes()))) == read_reports(files / name)


@pytest.mark.parametrize("name", ["own.csv", "own.jsonl", "jira.xml"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_not_guessed(files, save, name, encoding):
    path = save((files / name).read_text(encoding="utf-8").encode(encoding))
    with pytest.raises(ExportError, match="--encoding"):
        read_reports(path)
    assert read_reports(path, Options(encoding=encoding))[0].summary == SUMMARY


@pytest.mark.parametrize(("name", "key"), [("jira.json", "issues"), ("bugzilla.json", "bugs")])
def test_rest_json_as_a_list_as_lines_or_one_by_one(files, save, name, key):
    items = json.loads((files / name).read_bytes())[key]
    expected = read_reports(files / name)
    indented = "".join(json.dumps(item, indent=2) for item in items)
    for content in (json.dumps(items), json.dumps(items, indent=2), items, indented):
        assert read_reports(save(content)) == expected
    assert read_reports(save(json.dumps(items[0]))) == expected[:1]


def test_a_long_json_list_keeps_its_line_numbers(save):
    rows = [{"id": n, "created": "2024-03-04", "summary": "x" * 900} for n in range(999)]
    rows[-1]["created"] = "soon"
    with pytest.raises(ExportError, match=f"line {2 + 998 * 5}: created 'soon'"):
        read_reports(save(json.dumps(rows, indent=1)))


@pytest.mark.parametrize("name", ["jira.json", "jira.xml", "jira.csv", "bugzilla.xml"])
def test_a_readable_group_is_not_restricted(files, name):
    options = Options(tracker=TrackerSettings(readable_groups=("security",)))
    assert read_reports(files / name, options)[-1].summary == "A secret hole"


@pytest.mark.parametrize("count", ["<comment_count>1</comment_count>", ""])
def test_a_comment_never_stands_in_for_a_hidden_description(save, count):
    (report,) = read_reports(
        save(
            "<bugzilla><bug><bug_id>1</bug_id><creation_ts>2004-08-06 17:04 EDT</creation_ts>"
            f"<short_desc>S</short_desc><long_desc>{count}<thetext>Fixed.</thetext>"
            "<bug_when>2004-08-09 10:00:00 EDT</bug_when></long_desc></bug></bugzilla>"
        )
    )
    assert (report.description, len(report.comments)) == (None, 1)
    assert report.created == datetime(2004, 8, 6, 21, 4, tzinfo=UTC)


def test_a_table_that_someone_typed(save):
    path = save(
        "Open bugs; March\n\n ID ; Title ;Created At;Severity;Duplicate of;Notes;\n"
        "#7;One;2024-03-04;Major;n/a\n;;;\n8.0;Two;2024-03-05;major;#7;x\n"
    )
    assert read_reports(path) == [
        Report(id="7", created=march(4), summary="One", severity="Major"),
        Report(id="8", created=march(5), summary="Two", severity="Major", duplicate_of="7"),
    ]


def test_joined_exports_each_keep_their_header(save):
    path = save("id,created,summary\n1,2024-03-04,One\nid,summary,created\n2,Two,2024-03-05\n")
    assert [report.summary for report in read_reports(path)] == ["One", "Two"]


@pytest.mark.parametrize(
    "content",
    [
        "summary\nIt hangs, then dies\nTypo\n",
        [{"Summary": "It hangs, then dies"}, {"title": "Typo"}],
    ],
)
def test_new_reports_need_only_a_summary(save, content):
    one, other = read_reports(save(content), now=march(4))
    assert (one.summary, one.created, other.summary) == ("It hangs, then dies", march(4), "Typo")
    assert one.id != other.id


def test_what_other_tools_write_into_json(save):
    row = {"id": 7, "created": 1709543700000, "summary": None, "duplicate_of": float("nan")}
    (report,) = read_reports(save([row | {"description": "cut \ud83d", "version": 2.1}]))
    assert report == Report(
        id="7", created=march(4, 9, 15), summary="", description="cut ?", version="2.1"
    )


def test_a_pipe_can_be_read(files):
    reading, writing = os.pipe()
    os.write(writing, (files / "own.csv").read_bytes())
    os.close(writing)
    assert read_reports(Path(f"/dev/fd/{reading}")) == read_reports(files / "own.csv")
    os.close(reading)


HEADER = "id,created,summary\n"
LINE = '{"id": 1, "created": "2024-03-04", "summary": "S"}'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + '1,2024-03-04,"a\nb"\n2,soon,S\n', "line 4: created 'soon' is not a time"),
        (HEADER + "1,2024-03-04,It hangs, then dies\n", "line 2: 4 cells under 3 headers"),
        (HEADER + '1,2024-03-04,"open\n2,2024-03-04,S\n', "line 2: a quotation mark"),
        (HEADER + "1.2E+11,2024-03-04,S\n", "rounded by a spreadsheet"),
        ("bug_id,short_desc\n1,S\n", "line 2: created is missing.*--created DATE"),
        ("1,2024-03-04,S\n", "add the header"),
        (f'{{"id": 0,\n{LINE}\n', "line 1: not valid JSON"),
        (f"[{LINE},\n", "cut off"),
        ([{"id": 1, "summary": ["S"]}], "line 1: summary must be text"),
        ([{"id": 1, "comments": [{"author": "a"}]}], r"comments\[0\].time is missing"),
        ([{"id": 1, "restricted": "perhaps"}], "restricted must be true or false"),
        ([{"key": "A-1", "fields": {"project": 3}}], "project is not as the tracker's API"),
        ([{"bugs": [{"id": 1, "comments": [{"count": None}]}]}], "count is not a number"),
        (
            [
                {
                    "id": 1,
                    "groups": [],
                    "history": [
                        {"when": "2024-03-04", "who": [1], "changes": [{"field_name": "cc"}]}
                    ],
                }
            ],
            r"history\[0\].who must be text",
        ),
        ([{"error": True, "message": "Log in"}], "error reply, 'Log in'"),
        ("<bugzilla>\n<bug>", "line 2: not valid XML: the file is cut off"),
        ("<!DOCTYPE html><html><body>Log in", "web page"),
        (b"PK\x03\x04\x14\x00", "save it as CSV"),
        (gzip.compress(LINE.encode(), mtime=0)[:-12], "gzip file is damaged"),
    ],
)
def test_a_fault_is_named_with_its_place(save, content, message):
    path = save(content)
    with pytest.raises(ExportError, match=message) as refusal:
        read_reports(path)
    assert str(refusal.value).startswith(str(path))
