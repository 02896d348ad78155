import subprocess
import sys
from datetime import UTC, datetime

import pytest

from adapters.jira.fields import report_fields
from adapters.report import Report

FILED = "2026-03-01T09:30:00.000+0100"
ANN = {"name": "ann", "key": "JIRAUSER10100"}
DONE = {"name": "Closed", "statusCategory": {"key": "done"}}


def issue(*edits, **fields):
    """Each edit is a list of changelog items; they are a day apart, and given newest first."""
    histories = [
        {"id": str(day), "created": f"2026-03-{day:02}T00:00:00.000+0000", "items": items}
        for day, items in enumerate(edits, 2)
    ]
    fields = {"created": FILED, "summary": "Crash", **fields}
    changelog = {"total": len(histories), "histories": histories[::-1]}
    return {"id": "10001", "key": "WID-1", "fields": fields, "changelog": changelog}


def item(field, old=None, new=None, **more):
    return {"field": field, "fieldtype": "jira", "fromString": old, "toString": new, **more}


def report(*edits, **fields):
    return Report(**report_fields(issue(*edits, **fields)))


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def test_reading_fields_does_not_load_the_client_library():
    code = "import sys, adapters.jira.fields; assert 'jira' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_absent_field_is_absent_and_an_empty_one_is_none():
    found = report_fields({"id": 7, "fields": {"assignee": None, "created": FILED}})
    assert found == {
        "id": "7",
        "assignee": None,
        "created": datetime(2026, 3, 1, 8, 30, tzinfo=UTC),
    }


def test_priority_plays_severity_by_default_in_the_history_too():
    raised = report([item("priority", "Medium", "High")], priority={"name": "High"})
    assert (raised.severity, raised.as_filed().severity) == ("High", "Medium")
    assert (raised.priority, raised.as_filed().priority) == ("High", "Medium")


@pytest.mark.parametrize(
    ("value", "level"),
    [({"value": "S1"}, "S1"), ([{"value": "S1"}], "S1"), ("S1", "S1"), (2.0, "2")],
)
def test_a_severity_field_is_found_by_name(value, level):
    named = issue(customfield_1=value) | {"names": {"customfield_1": "Impact"}}
    assert report_fields(named, severity_field="impact")["severity"] == level


def test_a_custom_field_is_not_taken_for_ours_of_the_same_name():
    customs = [
        item(name, "a", "b", fieldtype="custom") for name in ("Severity", "Version", "Priority")
    ]
    found = report(customs, priority={"name": "High"})
    assert len(found.history) == 3
    assert (found.as_filed().severity, found.as_filed().version) == ("High", None)


def test_a_person_is_spelt_the_same_everywhere():
    json = issue(
        [item("assignee", None, "Ann Example", to=ANN["key"])],
        assignee=ANN,
        reporter=ANN,
        comment={"comments": [{"author": ANN, "created": FILED}]},
    )
    json["changelog"]["histories"][0]["author"] = ANN
    found = Report(**report_fields(json))
    (change,), (comment,) = found.history, found.comments
    assert {found.assignee, found.reporter, comment.author, change.who, change.new} == {ANN["key"]}


def test_deleted_and_missing_authors_are_nobody():
    found = report([item("labels")], reporter={"accountId": "unknown"})
    assert (found.reporter, found.history[0].who) == (None, None)


def test_components_are_rewound_as_a_set():
    found = report(
        [item("Component", "Printing"), item("Component", None, "Search")],
        [item("Component", None, "Editor")],
        components=[{"name": "Search"}, {"name": "Editor"}],
    )
    assert [found.as_of(t).component for t in (found.created, day(2), day(3))] == [
        "Printing",
        "Search",
        "Editor",
    ]


@pytest.mark.parametrize("created", [1772409600, 1772409600000, "2026-03-01T16:00:00.000-0800"])
def test_changelog_times_come_in_three_forms(created):
    json = issue([item("labels")])
    json["changelog"]["histories"][0]["created"] = created
    assert report_fields(json)["history"][0].time == day(2)


def test_part_of_a_changelog_is_no_history():
    json = issue([item("summary", "Crush", "Crash")])
    json["changelog"]["total"] = 41
    assert "history" not in report_fields(json)


def test_the_history_does_not_quote_deleted_comments_or_linked_issues():
    found = report([item("Comment", "canary words"), item("Link", None, "duplicates CANARY-1")])
    assert len(found.history) == 2
    assert "canary" not in repr(found).casefold()


def test_done_is_resolved_with_or_without_a_resolution():
    later = "2026-03-09T00:00:00.000+0000"
    closed = {"status": DONE, "resolution": None, "resolutiondate": None, "updated": later}
    assert report(**closed).resolved == day(9)
    assert report([item("status", "Open", "Closed")], **closed).resolved == day(2)
    assert report(**closed, statuscategorychangedate="2026-03-05T00:00:00Z").resolved == day(5)
    assert report(status=DONE, resolution={"name": "Done"}, resolutiondate=later).resolved == day(9)
    reopened = {"name": "Done soon", "statusCategory": {"key": "indeterminate"}}
    assert report(status=reopened, resolution=None, resolutiondate=later).resolved is None


@pytest.mark.parametrize(
    ("kind", "end", "original"),
    [
        ("Duplicate", "outwardIssue", "9"),
        ("Duplicate", "inwardIssue", None),
        ("Cloners", "outwardIssue", None),
    ],
)
def test_only_an_outward_duplicate_link_names_the_original(kind, end, original):
    found = report(issuelinks=[{"type": {"name": kind}, end: {"id": "9", "key": "WID-9"}}])
    assert (found.duplicate_of, found.links) == (original, ("9",))


def test_a_team_managed_restriction_restricts():
    assert report(issuerestriction={"issuerestrictions": {"projectrole": [{"id": 1}]}}).restricted
    assert not report(security=None, issuerestriction={"issuerestrictions": {}}).restricted


def test_adf_gives_its_words_line_by_line():
    def node(kind, *content, **attrs):
        parts = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
        return {"type": kind, "content": parts, "attrs": attrs}

    document = node(
        "doc",
        node("paragraph", "Ask ", node("mention", text="@Ann"), node("hardBreak"), "soon"),
        node("mediaSingle", node("media", id="1")),
        node("bulletList", *(node("listItem", node("paragraph", n)) for n in ("one", "two"))),
        node("codeBlock", "at Foo.bar()\n  at main()"),
        node("paragraph", node("inlineCard", url="https://example.org/1")),
    )
    assert report(description=document).description == (
        "Ask @Ann\nsoon\none\ntwo\nat Foo.bar()\n  at main()\nhttps://example.org/1"
    )


def test_half_an_emoji_can_be_stored():
    assert report(summary="Cut \ud83d").summary == "Cut ?"
