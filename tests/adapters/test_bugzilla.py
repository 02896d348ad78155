"""What Bugzilla's data means, and what its writes do. Each runs on a real server too."""

import logging
from datetime import UTC, datetime

import pytest

from adapters.bugzilla.fields import report_fields
from adapters.report import Person
from adapters.settings import KEY_VARIABLE
from adapters.tracker import MAX_DESCRIPTION, Defaults, Edit, Refused
from tests.fakes.bugzilla_fixtures import connect, read, site_fixture

stock = site_fixture("bugzilla", "bugzilla-real")
dialect = site_fixture("bugzilla", "bugzilla-mozilla", "bugzilla-redhat", "bugzilla-real")
INBOX = "nobody@example.org"


def test_a_bug_comes_with_its_history_and_rewinds_to_its_filing(dialect):
    _, alice, bob, *_ = dialect.people
    severe, default, _ = dialect.severities
    original, id = dialect.file("Original"), dialect.file("Crash", "One\r\nTwo \x07 \n")
    tracker = connect(dialect)
    filed = tracker.fetch(id)
    dialect.change(id, by=alice, summary="Crash on save", assignee=bob, severity=severe)
    dialect.resolve(id, by=alice, duplicate_of=original)
    report = read(tracker)[0][id]
    assert (report.description, report.component, report.version) == (
        "One\nTwo \x07",
        "General",
        "1.0",
    )
    assert (report.assignee, report.severity, report.duplicate_of) == (bob, severe, original)
    assert report.resolved == report.history[-1].time
    assert [comment.author for comment in report.comments] == [alice]
    assert "marked as a duplicate" not in repr(report)
    assert report.as_filed() == filed
    assert (filed.assignee, filed.severity, filed.resolution) == (INBOX, default, None)
    told_default = None if dialect.dialect.name == "mozilla" else default
    assert tracker.defaults(report) == Defaults(INBOX, told_default)


@pytest.mark.parametrize(
    ("removed", "added", "kept"),
    [
        ("", "sec-bounty?, needinfo?(ann@example.org)", ("flag", None, "needinfo?")),
        ("needinfo?(ann@example.org)", "", ("flag", "needinfo?", None)),
        ("", "review?(info@example.org)", ("flagtypes.name", None, None)),
    ],
)
def test_a_needinfo_flag_is_kept_without_its_requestee_or_other_flags(removed, added, kept):
    change = {"field_name": "flagtypes.name", "removed": removed, "added": added}
    entry = {"when": "2026-01-02T03:04:05Z", "who": "bob", "changes": [change]}
    (found,) = report_fields({"id": 1, "history": [entry]})["history"]
    assert (found.field, found.old, found.new) == kept


def test_priority_may_play_severity(stock):
    id, tracker = stock.file("Crash"), connect(stock, severity_field="priority")
    tracker.apply(tracker.fetch(id), Edit("severity", "---", "High"))
    stock.change(id, by=stock.people[1], severity="minor")
    report = tracker.fetch(id)
    assert (report.severity, report.priority) == ("High", "High")
    assert [(c.old, c.new) for c in report.history if c.field == "severity"] == [("---", "High")]
    assert tracker.defaults(report).severity == "---"


def test_a_restricted_bug_is_left_out_even_when_the_bot_may_see_it(stock, caplog):
    caplog.set_level(logging.DEBUG, "bugzilla")
    id, tracker = stock.file("Canary", "Canary"), connect(stock)
    report = tracker.fetch(id)
    stock.restrict(id)
    assert read(tracker)[:2] == ({}, set())
    stock.update(id, cc={"add": [stock.bot]})
    assert read(tracker)[:2] == ({}, {id})
    assert (tracker.fetch(id), tracker.visible([id])) == (None, set())
    with pytest.raises(Refused):
        tracker.apply(report, Edit("label", None, "dupe"))
    assert "Canary" not in caplog.text
    assert connect(stock, readable_groups=stock.products[:1]).fetch(id).summary == "Canary"


@pytest.mark.parametrize("insider", [False, True])
def test_private_words_are_left_out_and_no_comment_stands_in_for_them(stock, insider):
    stock.set_group(stock.bot, "insiders", insider)
    id, tracker = stock.file("Crash", "Canary"), connect(stock)
    stock.comment(id, "Public", by=stock.people[1])
    stock.comment(id, "Canary", by=stock.people[2], private=True)
    reports, _, cursor = read(tracker)
    assert [comment.author for comment in reports[id].comments] == [stock.people[1]]
    description = str(stock.comments(id)[0]["id"])
    stock.update(id, stock.people[1], comment_is_private={description: True})
    assert read(tracker, cursor)[0][id].description is None


def test_what_is_not_the_number_of_a_bug_is_gone(stock):
    id, tracker = stock.file("Crash"), connect(stock)
    for other in ("999999999", "9" * 30, f"{id}/comment", f"{id},{id}", f"0{id}", "alias", ""):
        assert (tracker.fetch(other), tracker.visible([other])) == (None, set())


def test_one_unknown_name_does_not_fail_the_others(stock):
    _, alice, bob, *_ = stock.people
    stock.disable(bob)
    assert connect(stock).people([alice.upper(), "ghost@example.org", bob]) == [
        Person(alice.upper(), "Alice"),
        Person("ghost@example.org", enabled=False),
        Person(bob, "Bob", enabled=False),
    ]


def test_a_withdrawn_comment_is_collapsed_and_still_counts(stock):
    id, tracker = stock.file("Crash"), connect(stock)
    report = tracker.fetch(id)
    tracker.add_comment(report, "Perhaps bug 1 \N{BUG}")
    time = tracker.own_comment_time(report)
    tracker.withdraw_comment(report)
    tracker.withdraw_comment(report)
    assert [comment["tags"] for comment in stock.comments(id)] == [[], ["obsolete"]]
    assert stock.bot_comments(id) == ["Perhaps bug 1 \N{BUG}"]
    assert tracker.own_comment_time(report) == time == tracker.fetch(id).comments[0].time


def test_comments_are_sent_as_plain_text(dialect):
    tracker = connect(dialect)
    tracker.add_comment(tracker.fetch(dialect.file("Crash")), "*Not* markdown")
    assert b'"is_markdown": false' in dialect.front.log[-1].body


@pytest.mark.parametrize("text", ["", "x" * 65_536], ids=["blank", "too long"])
def test_a_comment_that_is_not_stored_is_refused(stock, text):
    id, tracker = stock.file("Crash"), connect(stock)
    with pytest.raises(Refused):
        tracker.add_comment(tracker.fetch(id), text)
    assert stock.bot_comments(id) == []


def test_a_tag_joins_what_others_have_since_put_on_the_whiteboard(stock):
    id, tracker = stock.file("Crash"), connect(stock)
    stale = tracker.fetch(id)
    stock.update(id, whiteboard="[dupe?] needs, love")
    for _ in range(2):
        tracker.apply(stale, Edit("label", None, "dupe"))
    assert stock.bug(id)["whiteboard"] == "[dupe?] needs, love [dupe]"
    assert tracker.fetch(id).labels == ("dupe?", "needs", "love", "dupe")
    tracker.apply(stale, Edit("label", "dupe", None))
    assert stock.bug(id)["whiteboard"] == "[dupe?] needs, love"


def test_a_label_that_the_site_defines_is_a_keyword(stock):
    id, tracker = stock.file("Crash"), connect(stock)
    tracker.apply(tracker.fetch(id), Edit("label", None, "regression"))
    assert (stock.bug(id)["keywords"], stock.bug(id)["whiteboard"]) == (["regression"], "")
    tracker.apply(tracker.fetch(id), Edit("label", "regression", None))
    assert tracker.fetch(id).labels == ()


def test_links_work_though_the_site_calls_itself_by_another_address(stock):
    other, id, tracker = stock.file("Original"), stock.file("Crash"), connect(stock)
    tracker.apply(tracker.fetch(id), Edit("link", None, other))
    assert (tracker.fetch(id).links, tracker.fetch(other).links) == ((other,), (id,))
    tracker.apply(tracker.fetch(id), Edit("link", other, None))
    assert tracker.fetch(id).links == tracker.fetch(other).links == ()


def test_an_edit_that_cannot_take_effect_is_refused(stock):
    id, tracker = stock.file("Crash"), connect(stock)
    report = tracker.fetch(id)
    for edit in (Edit("severity", None, "S2"), Edit("assignee", None, "ghost@example.org")):
        with pytest.raises(Refused, match="There is no"):
            tracker.apply(report, edit)
    with pytest.raises(Refused, match="severity_field"):
        connect(stock, severity_field="cf_impact").apply(report, Edit("severity", None, "high"))
    assert tracker.fetch(id) == report


def faults(findings):
    return {finding.subject: finding.detail for finding in findings if not finding.ok}


def test_check_names_the_missing_right(stock):
    id, tracker = stock.file("Crash"), connect(stock)
    assert faults(tracker.check(["assignee"])) == {}
    stock.set_group(stock.bot, "editbugs", False)
    assert faults(tracker.check(["assignee"])) == {
        "right: assignee": f"{stock.bot} must be added to the group editbugs"
    }
    tracker.add_comment(tracker.fetch(id), "Commenting needs no right")
    with pytest.raises(Refused, match="permissions"):
        tracker.apply(tracker.fetch(id), Edit("assignee", INBOX, stock.people[1]))


def test_check_names_the_missing_product_and_field_even_anonymously(stock, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    found = faults(connect(stock, products=("Nothing",), severity_field="severty").check([]))
    assert list(found) == ["product Nothing", "field severty"]
    assert "did you mean 'severity'" in found["field severty"]


def test_only_the_fields_that_the_json_carries_are_given():
    assert report_fields({"id": 7, "summary": None, "dupe_of": None}) == {
        "id": "7",
        "summary": "",
        "duplicate_of": None,
    }


def test_a_pasted_log_is_cut():
    bug = {"id": 7, "comments": [{"count": 0, "text": "x" * (MAX_DESCRIPTION + 1)}]}
    assert report_fields(bug)["description"] == "x" * MAX_DESCRIPTION


def test_a_link_to_another_tracker_is_not_one_of_ours():
    urls = [f"https://{host}/show_bug.cgi?id={id}" for host, id in [("a.test", 1), ("b.test", 2)]]
    assert report_fields({"id": 7, "see_also": urls}, site="http://a.test/")["links"] == ("1",)


def test_a_reopened_bug_was_resolved_when_it_was_last_closed():
    steps = [(1, "", "FIXED"), (2, "FIXED", ""), (3, "", "WONTFIX")]
    history = [
        {
            "when": f"2027-01-0{day}T00:00:00Z",
            "changes": [{"field_name": "resolution", "removed": old, "added": new}],
        }
        for day, old, new in steps
    ]
    bug = {"id": 7, "resolution": "WONTFIX", "last_change_time": "2027-02-01T00:00:00Z"}
    assert report_fields({**bug, "history": history})["resolved"] == datetime(
        2027, 1, 3, tzinfo=UTC
    )
