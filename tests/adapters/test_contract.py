"""What every adapter must do, whatever the tracker."""

from contextlib import suppress
from datetime import timedelta

import pytest

from adapters.registry import open_tracker
from adapters.tracker import Edit, LoginFailed, Refused, TrackerError, Unavailable
from tests.fakes.site import needs_links


@pytest.fixture
def tracker(site):
    return open_tracker(site.settings())


def read(tracker, cursor=None):
    """The reports that changed, by id, and the cursor to go on from."""
    reports = {}
    for page in tracker.changes(cursor):
        reports |= {report.id: report for report in page.reports}
        cursor = page.cursor
    return reports, cursor


def test_opening_it_sends_nothing(site, tracker):
    assert site.requests == 0


def test_it_knows_its_own_account(site, tracker):
    assert tracker.account() == site.bot


def test_an_empty_tracker_has_no_reports(tracker):
    assert read(tracker)[0] == {}
    assert tracker.visible([]) == tracker.matching([]) == set()
    assert tracker.people([]) == []


def test_a_report_comes_whole(site, tracker):
    reporter, developer = site.people[:2]
    start = site.now()
    id = site.file("Zoë cannot save 文書", "First line\nSecond line")
    site.comment(id, "Mine.", by=developer)
    site.change(id, by=developer, assignee=developer, severity=site.severities[0])
    site.change(id, by=developer, label="regression")
    report = read(tracker)[0][id]
    assert report == tracker.fetch(id)
    assert (report.summary, report.description) == (
        "Zoë cannot save 文書",
        "First line\nSecond line",
    )
    assert (report.reporter, report.product) == (reporter, site.products[0])
    assert (report.assignee, report.severity) == (developer, site.severities[0])
    assert report.labels == ("regression",)
    assert [comment.author for comment in report.comments] == [developer]
    assert {change.who for change in report.history} == {developer}
    assert start - timedelta(seconds=1) <= report.created <= site.now()


def test_the_history_rewinds_to_the_filing(site, tracker):
    id = site.file("As filed")
    filed = tracker.fetch(id)
    site.advance(timedelta(hours=1))
    developer = site.people[1]
    site.change(id, by=developer, summary="New", assignee=developer, severity=site.severities[0])
    site.resolve(id, by=developer)
    assert tracker.fetch(id).as_filed() == filed


def test_a_duplicate_names_its_original(site, tracker):
    original, duplicate = site.file("First"), site.file("Second")
    site.resolve(duplicate, by=site.people[1], duplicate_of=original)
    reports, _ = read(tracker)
    assert (reports[duplicate].duplicate_of, reports[original].duplicate_of) == (original, None)
    assert reports[duplicate].resolution.casefold() == "duplicate"
    assert reports[duplicate].resolved and not reports[original].resolved


def test_a_poll_brings_what_changed_and_in_time_leaves_the_rest(site, tracker):
    changed, unchanged = site.file("First"), site.file("Second")
    _, cursor = read(tracker)
    site.change(changed, by=site.people[0], summary="Amended")
    new = site.file("Third")
    reports, cursor = read(open_tracker(site.settings()), cursor)
    assert reports[changed].summary == "Amended" and new in reports
    site.advance(timedelta(days=1))
    assert unchanged not in read(tracker, read(tracker, cursor)[1])[0]


def test_only_the_configured_products_are_read(site, tracker):
    moved, elsewhere = site.file("First"), site.file("Second", product=site.products[1])
    site.move(moved, site.products[1])
    assert read(tracker)[0] == {}
    assert tracker.visible([moved, elsewhere]) == set()
    assert tracker.fetch(moved).product == site.products[1]


def test_nothing_restricted_is_returned(site, tracker):
    public, later = site.file("Public"), site.file("Restricted later")
    as_filed = site.file("Restricted at once", restricted=True)
    site.comment(public, "Private.", by=site.people[1], private=True)
    assert tracker.visible([public, later, as_filed]) == {public, later}
    site.restrict(later)
    assert tracker.visible([public, later, as_filed]) == {public}
    assert tracker.fetch(later) is tracker.fetch(as_filed) is None
    assert {id: report.comments for id, report in read(tracker)[0].items()} == {public: ()}


def test_visible_judges_a_cited_report_where_it_is_now(site):
    tracker = open_tracker(site.settings().model_copy(update={"products": site.products}))
    kept, moved, id = (site.file("First") for _ in range(3))
    report = tracker.fetch(id)
    site.move(moved, site.products[1])
    citable = {id for id in (kept, moved) if tracker.may_cite(report, tracker.fetch(id))}
    assert tracker.visible([kept, moved], cited_in=report) == citable
    assert tracker.visible([kept, moved]) == {kept, moved}


def test_an_unknown_report_is_none(tracker):
    assert tracker.fetch("99999999") is None


def test_with_no_query_every_report_matches(site, tracker):
    id = site.file("First")
    assert tracker.matching([id]) == {id}


def test_people_come_as_they_are_now(site, tracker):
    here, gone = site.people[1:3]
    tracker.people([here, gone])
    site.disable(gone)
    people = tracker.people([here, gone, "stranger@example.org"])
    assert {person.name: person.enabled for person in people} == {
        here: True,
        gone: False,
        "stranger@example.org": False,
    }


def test_a_new_report_holds_the_defaults(site, tracker):
    report = tracker.fetch(site.file("First"))
    defaults = tracker.defaults(report)
    assert defaults.assignee == report.assignee
    assert defaults.severity in (None, report.severity)


def test_it_finds_its_own_comment_even_withdrawn_and_no_one_elses(site, tracker):
    report = tracker.fetch(site.file("First"))
    site.comment(report.id, "Automatic suggestions by triagebot", by=site.people[1])
    assert tracker.own_comment_time(report) is None
    tracker.add_comment(report, "Zoë\n\n文書")
    assert site.bot_comments(report.id) == ["Zoë\n\n文書"]
    time = open_tracker(site.settings()).own_comment_time(report)
    assert time >= report.created
    tracker.withdraw_comment(report)
    assert tracker.own_comment_time(report) == time
    assert len(site.bot_comments(report.id)) == 1


@pytest.mark.parametrize("field", ["assignee", "severity", "link", "label"])
def test_an_edit_can_be_repeated_and_reversed(site, tracker, field):
    if field == "link":
        needs_links(site)
    other, kept, id = site.file("Other"), site.file("Kept"), site.file("Edited")
    site.change(id, by=site.people[0], label="kept")
    site.change(id, by=site.people[0], link=kept)

    def state():
        now = tracker.fetch(id)
        return {
            "assignee": now.assignee,
            "severity": now.severity,
            "link": sorted(now.links),
            "label": sorted(now.labels),
        }

    before, report = state(), tracker.fetch(id)
    new = {"assignee": site.people[1], "severity": site.severities[0], "link": other}.get(
        field, "a"
    )
    is_list = isinstance(before[field], list)
    old = None if is_list else before[field]
    for edit, expected in (
        (Edit(field, old, new), sorted([*before[field], new]) if is_list else new),
        (Edit(field, new, old), before[field]),
    ):
        for _ in range(2):
            tracker.apply(report, edit)
            assert state() == before | {field: expected}
    assert tracker.fetch(id).history[-1].who == site.bot


def test_a_sound_setup_passes_its_checks_without_a_write(site, tracker):
    site.file("First")
    links = ["link"] if getattr(site, "has_links", True) else []
    findings = tracker.check(["assignee", "severity", *links, "label"])
    assert findings and [finding for finding in findings if not finding.ok] == []
    assert site.writes == 0


def test_markup_keeps_words_on_one_line_and_unlinked(tracker):
    text = tracker.markup.text("one\r\ntwo \x1b[2J @three https://example.org www.example.org")
    assert all(word in text for word in ("one", "two", "three"))
    assert not any(mark in text for mark in ("\n", "\r", "\x1b", "@", "://", "www."))


@pytest.mark.parametrize("address", ["wordmailto:x", "_www.example.org", "mailto://x"])
def test_markup_breaks_an_address_wherever_it_starts(tracker, address):
    text = tracker.markup.text(address)
    assert not any(mark in text for mark in ("mailto:", "www.", ":/"))


@pytest.mark.parametrize("fault", ["429", "503", "login page", "drop after storing"])
def test_a_failed_read_is_an_error_and_a_failed_write_is_sent_once(site, tracker, fault):
    report = tracker.fetch(site.file("First"))
    site.fail(fault, on="writes")
    with pytest.raises(Unavailable):
        tracker.add_comment(report, "Hello")
    assert site.writes == 1
    assert len(site.bot_comments(report.id)) == (fault == "drop after storing")
    site.fail(fault, on="reads")
    for reading in (
        lambda: read(tracker),
        lambda: tracker.fetch(report.id),
        lambda: tracker.visible([report.id]),
        lambda: tracker.own_comment_time(report),
    ):
        with pytest.raises(TrackerError):
            reading()


def test_a_revoked_key_is_never_taken_for_an_empty_answer(site, tracker):
    report = tracker.fetch(site.file("First"))
    site.revoke_key(False)
    tracker.add_comment(report, "Hello")
    site.revoke_key()
    for reading in (tracker.account, lambda: read(tracker)):
        with pytest.raises(LoginFailed):
            reading()
    # A tracker that takes a dead key for none may still show these to everyone.
    for reading in (
        lambda: tracker.fetch(report.id),
        lambda: tracker.visible([report.id]),
        lambda: tracker.own_comment_time(report),
    ):
        with suppress(LoginFailed):
            assert reading()


@pytest.mark.parametrize("edit", [Edit("milestone", None, "1"), Edit("summary", "Old", "New")])
def test_an_edit_of_a_field_that_it_does_not_declare_is_refused(site, edit):
    tracker = open_tracker(site.settings())
    report = tracker.fetch(site.file("Old"))
    with pytest.raises(Refused, match=edit.field):
        tracker.apply(report, edit)
    assert site.writes == 0


def test_the_defaults_of_many_reports_cost_no_more_requests_than_those_of_one(site, tracker):
    first, second = (tracker.fetch(site.file(summary)) for summary in ("One", "Two"))
    defaults, before = tracker.defaults(first), site.requests
    assert tracker.defaults(second) == defaults and site.requests == before
