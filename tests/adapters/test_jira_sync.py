from datetime import timedelta

import pytest

from adapters.settings import KEY_VARIABLE
from adapters.tracker import MAX_DESCRIPTION, LoginFailed, TrackerError, Unavailable
from tests.adapters.test_contract import read
from tests.fakes.jira_data import Project
from tests.fakes.jira_fixtures import connect, jira_fixture, only_cloud, only_data_center  # noqa: F401

HOUR = timedelta(hours=1)


def file_many(site, count, apart=timedelta(0)):
    ids = []
    for number in range(count):
        site.advance(apart - timedelta(seconds=1))
        ids.append(site.file(f"Report {number}"))
    return ids


def rewrite_searches(site, change):
    def tamper(path, reply):
        status, body, headers = reply
        return status, change(body) if path.startswith("search") else body, headers

    site.tamper = tamper


@pytest.mark.parametrize("apart", [timedelta(0), HOUR])
def test_a_thousand_reports_take_under_fifty_requests(jira, apart):
    ids = file_many(jira, 1000, apart)
    for id in ids[::50]:
        for edit in range(45):
            jira.change(id, by=jira.people[1], summary=f"Edit {edit}")
    reports, _ = read(connect(jira))
    assert list(reports) == ids
    assert {len(reports[id].history) for id in ids[::50]} == {45}
    assert jira.requests <= 35


def test_an_idle_poll_takes_three_requests_even_in_a_new_process(jira):
    file_many(jira, 5)
    _, cursor = read(connect(jira))
    for _ in range(2):
        tracker, before = connect(jira), jira.requests
        tracker.account()
        assert list(tracker.changes(cursor)) == []
        assert jira.requests - before == 3
        jira.advance(HOUR)


def test_polls_are_cheap_again_once_a_bulk_edit_has_left_the_overlap(jira):
    file_many(jira, 250)
    tracker = connect(jira)
    _, cursor = read(tracker)
    jira.advance(HOUR)
    again, cursor = read(tracker, cursor)
    before = jira.requests
    assert again == read(tracker, cursor)[0] == {}
    assert jira.requests - before == 1


@pytest.mark.parametrize("apart", [timedelta(0), timedelta(seconds=7), HOUR])
def test_a_backfill_resumes_from_any_page_of_a_server_with_a_low_cap(jira, apart):
    jira.page_cap = 7
    ids = file_many(jira, 30, apart)
    tracker, stored = connect(jira), set()
    for page in list(tracker.changes(None)):
        stored.update(report.id for report in page.reports)
        assert stored | read(tracker, page.cursor)[0].keys() == set(ids)


def test_a_resumed_backfill_does_not_start_over(jira):
    ids = file_many(jira, 150, HOUR)
    first = next(connect(jira).changes(None))
    assert list(read(connect(jira), first.cursor)[0]) == ids[99:]


@pytest.mark.parametrize("apart", [timedelta(0), HOUR])
def test_deleting_issues_between_pages_skips_no_other(jira, apart):
    jira.page_cap = 10
    ids = file_many(jira, 35, apart)
    pages = connect(jira).changes(None)
    next(pages)
    for id in (ids[0], ids[3], ids[9]):
        del jira.data.issues[id]
    assert {report.id for page in pages for report in page.reports} >= set(ids[10:])


@pytest.mark.parametrize("interrupted", [False, True])
def test_an_edit_behind_a_long_backfill_comes_with_the_next_poll(jira, interrupted):
    jira.page_cap = 5
    ids = file_many(jira, 12, HOUR)
    tracker = connect(jira)
    pages = tracker.changes(None)
    cursor = next(pages).cursor
    jira.change(ids[0], by=jira.people[0], summary="Amended")
    jira.advance(5 * HOUR)
    jira.file("Filed much later")
    cursor = read(tracker, cursor)[1] if interrupted else list(pages)[-1].cursor
    assert read(tracker, cursor)[0][ids[0]].summary == "Amended"


def test_polls_lose_nothing_around_midnight_in_the_accounts_zone(jira):
    tracker, cursor = connect(jira), None
    for _ in range(6):
        id = jira.file("Late at night")
        reports, cursor = read(tracker, cursor)
        assert list(reports) == [id]
        assert reports[id].created == jira.now()
        jira.advance(timedelta(seconds=45))


def test_a_report_that_the_index_finds_late_is_not_skipped(jira):
    late, prompt = jira.file("Indexed late"), jira.file("Indexed at once")
    jira.unindexed = {late}
    tracker = connect(jira)
    reports, cursor = read(tracker)
    assert list(reports) == [prompt]
    jira.unindexed.add(stalled := jira.file("Filed while the index stands still"))
    jira.advance(6 * HOUR)
    _, cursor = read(tracker, cursor)
    jira.unindexed = set()
    assert list(read(tracker, cursor)[0]) == [late, stalled]


def test_polls_work_without_a_date_header(jira):
    jira.tamper = lambda path, reply: (*reply[:2], {"Date": ""})
    old = jira.file("Old")
    _, cursor = read(connect(jira))
    jira.comment(old, "Still broken", by=jira.people[0])
    assert len(read(connect(jira), cursor)[0][old].comments) == 1


@only_data_center
def test_paging_stays_inside_the_result_window(jira):
    jira.result_window = 120
    ids = file_many(jira, 300, timedelta(seconds=10))
    assert list(read(connect(jira))[0]) == ids


@pytest.mark.parametrize("header", [True, False])
def test_a_token_that_expires_between_pages_moves_no_cursor(jira, header):
    jira.reports_bad_keys, jira.page_cap = header, 3
    file_many(jira, 5)
    pages = connect(jira).changes(None)
    next(pages)
    jira.revoke_key()
    with pytest.raises(LoginFailed, match=KEY_VARIABLE):
        next(pages)


def test_an_expired_token_on_a_private_site_is_not_an_empty_tracker(jira):
    jira.public = jira.reports_bad_keys = False
    jira.file("Hidden from strangers")
    jira.revoke_key()
    with pytest.raises(LoginFailed):
        next(connect(jira).changes(None))


@only_cloud
@pytest.mark.parametrize(
    "change",
    [
        lambda body: body | {"nextPageToken": "at0"},
        lambda body: {"issues": body["issues"], "isLast": False},
    ],
    ids=["repeated token", "missing token"],
)
def test_tokens_that_do_not_add_up_fail_and_lose_nothing(jira, change):
    jira.page_cap = 3
    ids, stored, cursor = file_many(jira, 8, HOUR), set(), None
    rewrite_searches(jira, change)
    with pytest.raises(Unavailable):
        for page in connect(jira).changes(None):
            stored, cursor = stored | {report.id for report in page.reports}, page.cursor
    rewrite_searches(jira, lambda body: body)
    assert stored | read(connect(jira), cursor)[0].keys() == set(ids)


@only_cloud
def test_endless_new_tokens_end_in_an_error(jira):
    rewrite_searches(jira, lambda body: body | {"nextPageToken": f"at{jira.requests}"})
    with pytest.raises(Unavailable):
        read(connect(jira))


@only_cloud
def test_a_null_token_ends_the_search_and_doubled_rows_come_once(jira):
    id = jira.file("Twice")
    rewrite_searches(jira, lambda body: {"issues": body["issues"] * 2, "nextPageToken": None})
    (page,) = connect(jira).changes(None)
    assert [report.id for report in page.reports] == [id]


@pytest.mark.parametrize(
    "body", [{}, [], None, "Down for maintenance", {"issues": [{"id": "1"}], "total": 1}]
)
def test_a_reply_that_is_no_search_result_yields_no_cursor(jira, body):
    rewrite_searches(jira, lambda _: body)
    with pytest.raises(Unavailable):
        next(connect(jira).changes(None))


@only_data_center
def test_an_empty_page_below_the_total_yields_no_cursor(jira):
    jira.file("Counted, but not sent")
    rewrite_searches(jira, lambda body: body | {"issues": []})
    with pytest.raises(Unavailable):
        next(connect(jira).changes(None))


def test_a_project_that_the_account_cannot_see_stops_the_sync(jira):
    jira.file("In the other project")
    jira.data.projects["GAD"].browsable = False
    with pytest.raises(TrackerError, match=r"GAD.*tracker\.products|tracker\.products.*GAD"):
        next(connect(jira, products=jira.products).changes(None))


def test_a_key_that_only_search_accepts_stops_the_sync(jira):
    jira.file("Crash")
    with pytest.raises(TrackerError, match="no project with the key wid"):
        next(connect(jira, products=["wid"]).changes(None))


def test_an_issue_that_the_index_still_has_in_its_old_project_is_not_kept(jira):
    id = jira.file("Moved a moment ago")

    def move(body):
        body["issues"][0]["fields"]["project"]["key"] = "GAD"
        return body

    rewrite_searches(jira, move)
    (page,) = connect(jira).changes(None)
    assert (page.reports, page.restricted) == ([], [id])


def test_project_keys_may_be_reserved_words_and_none_means_all(jira):
    jira.data.projects["IN"] = Project("10002")
    reserved, other = jira.file("A", product="IN"), jira.file("B")
    assert list(read(connect(jira, products=["IN"]))[0]) == [reserved]
    assert list(read(connect(jira, products=[]))[0]) == [reserved, other]


@pytest.mark.parametrize("anonymous", [False, True])
def test_long_threads_and_changelogs_are_read_whole(jira, anonymous, monkeypatch):
    if anonymous:
        monkeypatch.delenv(KEY_VARIABLE)
        jira.tamper = lambda path, reply: (401, "", {}) if path.endswith("bulkfetch") else reply
    jira.page_cap = 100
    ids = [jira.file("Edit 0"), jira.file("Edit 0")]
    for number in range(1, 131):
        for id in ids:
            jira.change(id, by=jira.people[1], summary=f"Edit {number}")
            jira.comment(id, "More", by=jira.people[2])
    tracker = connect(jira)
    reports, _ = read(tracker)
    for id in ids:
        assert reports[id] == tracker.fetch(id)
        assert [c.new for c in reports[id].history] == [f"Edit {n}" for n in range(1, 131)]
        assert len(reports[id].comments) == 130
        assert reports[id].as_filed().summary == "Edit 0"


@only_cloud
def test_an_issue_that_vanishes_while_it_is_read_blocks_no_other(jira):
    busy, calm = jira.file("Busy"), jira.file("Calm")
    for _ in range(25):
        jira.comment(busy, "More", by=jira.people[1])
    rewrite_searches(jira, lambda body: jira.restrict(busy) or body)
    (page,) = connect(jira).changes(None)
    assert ([report.id for report in page.reports], page.restricted) == ([calm], [busy])


def test_a_security_level_restricts_unless_everyone_is_in_it(jira):
    id = jira.file("Secret", restricted=True)
    tracker = connect(jira)
    (page,) = tracker.changes(None)
    assert (page.reports, page.restricted) == ([], [id])
    assert (tracker.fetch(id), tracker.visible([id])) == (None, set())
    assert connect(jira, readable_groups=["Staff"]).fetch(id).summary == "Secret"


def test_restricted_and_internal_comments_are_left_out(jira):
    jira.data.projects["WID"].kind = "service_desk"
    id = jira.file("Printer on fire")
    jira.comment(id, "For developers", by=jira.people[1], private=True)
    jira.comment(id, "For agents", by=jira.people[2], internal=True)
    jira.comment(id, "For all", by=jira.people[3])
    assert [c.author for c in read(connect(jira))[0][id].comments] == [jira.people[3]]


def test_a_pasted_log_is_cut(jira):
    id = jira.file("Log", "x" * (MAX_DESCRIPTION + 1))
    assert len(connect(jira).fetch(id).description) == MAX_DESCRIPTION
