"""`tracker.since`, through the sync on each kind of tracker."""

from datetime import timedelta

import msgspec
import pytest

from adapters.exports import Options
from adapters.tracker import TrackerError
from tests.fakes.sites import SITES, only
from tests.triage.bot import Bot
from triagebot.errors import UserError
from triagebot.ingest.importing import Importer

MONTH = timedelta(days=30)
over_http = only(*(name for name in SITES if name != "local"))


@pytest.fixture
def bot(site, tmp_path):
    bot = Bot(site, tmp_path / "state")
    yield bot
    bot.stop()


def month(site, reports=1, **fields):
    """Let a month pass, with these reports at its start. Returns that moment and their ids."""
    start = site.now()
    ids = [site.file(f"Topic{n}", **fields) for n in range(reports)]
    site.advance(MONTH)
    return start, ids


def sync(bot, since, **tracker):
    """Restart and sync. Returns the number of requests."""
    before = bot.site.requests
    bot.start(tracker={"since": since, **tracker}).sync()
    return bot.site.requests - before


def stored(bot):
    return set(bot.history.ids())


def rename(site, id):
    site.change(id, by=site.people[1], summary="Renamed")


def test_older_reports_stay_out_even_if_they_change(site, bot):
    _, (old,) = month(site)
    last_moment = site.file("Filed a second too early")
    site.advance(timedelta(seconds=1))
    since, new = month(site)
    sync(bot, since)
    assert stored(bot) == set(new)
    for id in old, last_moment, *new:
        rename(site, id)
    bot.sync(sweep=True)
    assert stored(bot) == set(new)
    assert bot.history.get(new[0]).summary == "Renamed"


@over_http
def test_the_first_sync_takes_fewer_requests_and_widening_reads_only_the_rest(site, bot):
    _, oldest = month(site, 250)
    earlier, old = month(site, 2)
    since, new = month(site, 250)
    whole = sync(bot, None)
    bot.lose_state()
    assert sync(bot, since) <= whole - 4
    counts = bot.start(tracker={"since": earlier}).sync()
    assert counts["added"] == 2
    assert stored(bot) == {*old, *new}
    assert bot.start(tracker={"since": None}).sync()["unchanged"] < 10  # those at the edge
    assert stored(bot) == {*oldest, *old, *new}
    assert not bot.sync()


def test_widening_twice_and_narrowing_in_between_loses_nothing(site, bot):
    (first, a), (second, b), (third, c) = month(site), month(site), month(site)
    sync(bot, third)
    bot.start(tracker={"since": first}).sync(stopping=lambda: True)
    sync(bot, second)
    assert stored(bot) >= {*b, *c}
    sync(bot, None)
    assert stored(bot) == {*a, *b, *c}


@over_http
def test_widening_goes_on_between_answers_and_survives_an_outage(site, bot):
    _, old = month(site, 250)
    since, _ = month(site, 0)
    original = site.file("Saving loses the last page")
    site.advance(MONTH)
    sync(bot, since)
    due = site.file("Saving drops a page")
    bot.start(tracker={"since": None}).cycle.poll(sweep_limit=100)
    assert site.bot_comments(due)
    assert len(stored(bot)) == 102
    site.fail("503", on="reads")
    with pytest.raises(TrackerError):
        bot.sync()
    site.fail(None)
    counts = bot.start().sync()
    assert counts["added"] == 150 and counts["unchanged"] < 100
    assert stored(bot) == {*old, original, due}


@over_http
def test_a_product_that_is_hidden_during_widening_gets_its_older_reports(site, bot):
    other = site.products[1]
    old = [*month(site)[1], *month(site, product=other)[1]]
    since, new = month(site, 5, product=other)
    sync(bot, since, products=site.products)
    site.hide_product(other)
    bot.sync()
    sync(bot, None, products=site.products)
    assert stored(bot) == {old[0]}
    site.hide_product(other, False)
    bot.sync()
    assert stored(bot) == {*old, *new}


def test_narrowing_keeps_older_reports_up_to_date_and_purges_a_private_one(site, bot):
    _, (changed, secret, quiet) = month(site, 3)
    since, new = month(site)
    sync(bot, None)
    assert not bot.start(tracker={"since": since}).sync(sweep=True)["restricted"]
    rename(site, changed)
    site.restrict(secret)
    bot.sync(sweep=True)
    assert stored(bot) == {changed, quiet, *new}
    assert bot.history.get(changed).summary == "Renamed"


@over_http
def test_a_first_sync_that_is_under_way_skips_ahead(site, bot):
    _, old = month(site, 250)
    since, _ = month(site, 0)
    bot.start().sync(stopping=lambda: True)
    rename(site, old[0])
    site.advance(MONTH)
    sync(bot, since)
    bot.sync()
    assert stored(bot) == set(old[:100])
    assert bot.history.get(old[0]).summary == "Renamed"
    sync(bot, None)
    assert stored(bot) == set(old)


def test_reading_the_tracker_again_takes_in_the_stored_older_reports(site, bot):
    month(site)
    earlier, (old,) = month(site)
    since, new = month(site)
    sync(bot, earlier)
    rename(site, old)
    site.advance(MONTH)
    sync(bot, since, products=site.products)
    assert stored(bot) == {old, *new}
    assert bot.history.get(old).summary == "Renamed"


@pytest.mark.parametrize("synced_first", [False, True])
def test_imported_older_reports_catch_up_with_the_tracker(site, bot, tmp_path, synced_first):
    _, (changed, secret, quiet, left_out) = month(site, 4)
    bot.start()
    export = tmp_path / "export.jsonl"
    reports = [bot.tracker.fetch(id) for id in (changed, secret, quiet)]
    export.write_bytes(msgspec.json.Encoder().encode_lines(reports))
    for id in changed, left_out:
        rename(site, id)
    site.advance(MONTH)
    since, new = month(site)
    if synced_first:
        sync(bot, since)
    Importer(bot.history, Options()).import_file(export)
    site.restrict(secret)
    bot.start(tracker={"since": since}).sync(sweep=True)
    assert stored(bot) == {changed, quiet, *new}
    assert bot.history.get(changed).summary == "Renamed"


@over_http
def test_imported_reports_that_have_not_changed_are_not_read(site, bot, tmp_path):
    ids = [*month(site, 5)[1], *month(site)[1]]
    export = tmp_path / "export.jsonl"
    reports = map(bot.start().tracker.fetch, ids)
    export.write_bytes(msgspec.json.Encoder().encode_lines(reports))
    Importer(bot.history, Options()).import_file(export)
    since, _ = month(site)
    assert bot.start(tracker={"since": since}).sync().total() == 2


def test_a_report_that_is_due_is_answered_whatever_since_says(site, bot):
    month(site)
    answer_from = site.now()
    site.file("Saving loses the last page")
    due = site.file("Saving drops a page")
    site.advance(MONTH)
    bot.start(tracker={"since": site.now()}, answer_from=answer_from).poll()
    assert site.bot_comments(due) and len(stored(bot)) == 2


def test_a_since_in_the_future_is_refused(site, bot):
    with pytest.raises(UserError, match=r"tracker\.since is in the future"):
        sync(bot, site.now() + MONTH)


@over_http
def test_a_state_from_before_the_setting_is_not_read_again(site, bot):
    month(site, 3)
    since, _ = month(site)
    sync(bot, None)
    for note in ("start", "backfill", "stale_from", "read"):
        assert bot.history.notes.get(f"sync.{note}") is None
    assert not bot.start(tracker={"since": since}).sync()
