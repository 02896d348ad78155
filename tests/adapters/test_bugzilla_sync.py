"""The backfill and the polls never skip a bug, and cost few requests."""

import json
from datetime import timedelta

import pytest

from adapters.settings import KEY_VARIABLE
from adapters.tracker import TrackerError, Unavailable
from tests.fakes.bugzilla_fixtures import connect, read, site_fixture
from tests.fakes.bugzilla_front import Reply

fake = site_fixture("bugzilla")
red_hat = site_fixture("bugzilla-redhat")
stock = site_fixture("bugzilla", "bugzilla-real")


def file_many(site, count):
    return [site.file(f"Report {number}", "Words") for number in range(count)]


def before(site, part, action):
    """Do something once, just before the server answers a request with `part` in it."""
    pending = [action]

    def answer(request):
        if part in request.target and pending:
            pending.pop()()
        return site.answer(request)

    site.front.answer = answer


def test_a_thousand_bugs_take_under_fifty_requests_and_a_quiet_poll_three(fake):
    ids, tracker = file_many(fake, 1000), connect(fake)
    reports, _, cursor = read(tracker)
    assert list(reports) == ids
    assert fake.requests == 34
    fake.front.log.clear()
    tracker.account()
    assert read(tracker, cursor)[0] == {}
    assert fake.requests == 3


def test_a_poll_reads_the_comments_of_changed_bugs_only(stock):
    ids, tracker = file_many(stock, 3), connect(stock)
    cursor = read(tracker)[2]
    stock.comment(ids[1], "Me too", by=stock.people[1])
    stock.front.log.clear()
    reports, _, cursor = read(tracker, cursor)
    assert [comment.author for comment in reports.pop(ids[1]).comments] == [stock.people[1]]
    assert reports == read(tracker, cursor)[0] == {}
    [asked] = [request.target for request in stock.front.log if "/comment" in request.target]
    assert f"/bug/{ids[1]}/comment" in asked and "ids=" not in asked


def test_a_short_page_is_not_the_end(fake):
    fake.server.cap = 7
    ids, tracker = file_many(fake, 30), connect(fake)
    reports, _, cursor = read(tracker)
    assert list(reports) == ids
    assert tracker.visible(ids) == set(ids)
    fake.change(ids[-1], by=fake.people[1], summary="Beyond the first page of the overlap")
    assert list(read(tracker, cursor)[0]) == ids[-1:]


def test_an_overlap_of_many_pages_is_left_behind(fake):
    fake.server.cap = 7
    file_many(fake, 30)
    tracker = connect(fake)
    cursor = read(tracker)[2]
    fake.advance(timedelta(hours=1))
    cursor = read(tracker, cursor)[2]
    fake.front.log.clear()
    assert (read(tracker, cursor)[0], fake.requests) == ({}, 1)


def test_red_hat_gives_anonymous_callers_twenty_bugs_at_a_time(red_hat, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    ids = file_many(red_hat, 45)
    assert list(read(connect(red_hat))[0]) == ids


def test_a_backfill_resumes_and_then_catches_what_changed_behind_it(fake):
    ids = file_many(fake, 150)
    first = next(connect(fake).changes(None))
    fake.change(ids[0], by=fake.people[1], summary="Changed behind the walk")
    fake.advance(timedelta(days=1))
    fake.change(ids[-1], by=fake.people[1], summary="Changed ahead of it")
    tracker = connect(fake)
    rest, _, cursor = read(tracker, first.cursor)
    assert [*(report.id for report in first.reports), *rest] == ids
    assert read(tracker, cursor)[0][ids[0]].summary == "Changed behind the walk"


def test_a_change_that_is_committed_late_is_found_on_a_server_west_of_utc(fake):
    old, tracker = fake.file("Old"), connect(fake)
    fake.advance(timedelta(hours=1))
    fake.file("New")
    cursor = read(tracker)[2]
    fake.advance(timedelta(minutes=-9))
    fake.change(old, by=fake.people[1], summary="Stamped before the last poll")
    fake.advance(timedelta(minutes=10))
    assert list(read(tracker, cursor)[0]) == [old]


def test_a_second_change_in_the_same_second_is_found(fake):
    fake.data.tick = timedelta(0)
    id, tracker = fake.file("First"), connect(fake)
    cursor = read(tracker)[2]
    fake.change(id, by=fake.people[0], summary="Second")
    assert read(tracker, cursor)[0][id].summary == "Second"


@pytest.mark.parametrize("part", ["/comment", "/history"])
def test_a_bug_hidden_in_mid_sync_does_not_fail_its_batch(stock, part):
    ids = file_many(stock, 4)
    before(stock, part, lambda: stock.restrict(ids[2]))
    reports, restricted, _ = read(connect(stock))
    assert (list(reports), restricted) == ([ids[0], ids[1], ids[3]], {ids[2]})


def test_a_misspelt_product_stops_the_backfill(stock):
    with pytest.raises(TrackerError, match=f"did you mean '{stock.products[0]}'"):
        read(connect(stock, products=(stock.products[0] + "s",)))


def test_without_products_all_are_read(fake):
    ids = [fake.file("Crash", product=product) for product in fake.products]
    assert list(read(connect(fake, products=()))[0]) == ids


def test_no_ids_is_not_a_search_for_everything(fake):
    fake.file("Crash")
    assert connect(fake).visible([]) == connect(fake).visible(["", "WID-1"]) == set()
    assert fake.requests == 0


def test_many_ids_do_not_overflow_the_url(stock):
    id = stock.file("Crash")
    assert connect(stock).visible([id, *map(str, range(900_000_000, 900_001_500))]) == {id}


def without(name):
    return lambda reply: {"bugs": [{k: b[k] for k in b if k != name} for b in reply["bugs"]]}


@pytest.mark.parametrize(
    ("part", "spoil"),
    [
        ("/bug?", lambda reply: {}),
        ("/bug?", lambda reply: {"bugs": None}),
        ("/bug?", lambda reply: {"bugs": reply["bugs"][::-1]}),
        ("/bug?", without("groups")),
        ("/bug?", without("last_change_time")),
        ("/bug?", lambda reply: {"error": True, "code": 100500, "message": "Died"}),
        ("/comment", lambda reply: {"bugs": {}}),
        ("/history", lambda reply: {"bugs": []}),
    ],
)
def test_a_reply_that_cannot_be_trusted_gives_no_cursor(fake, part, spoil):
    def answer(request):
        reply = fake.answer(request)
        if part in request.target:
            return Reply(200, json.dumps(spoil(json.loads(reply.body))).encode())
        return reply

    file_many(fake, 2)
    fake.front.answer = answer
    with pytest.raises(Unavailable):
        next(connect(fake).changes(None))
