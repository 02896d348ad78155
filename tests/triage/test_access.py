"""Losing sight of a product loses nothing, and a report that turns private leaves no word."""

import sqlite3
import stat
from contextlib import closing
from datetime import timedelta

import msgspec
import pytest

from adapters.exports import Options
from tests.fakes.sites import one_of_each, only
from triagebot.ingest.access import Access
from triagebot.ingest.importing import Importer
from triagebot.triage.context import AppContext

REMOTE = ("bugzilla", "jira-cloud", "jira-data-center")
EDITABLE = ("local", "jira-cloud", "jira-data-center")


def old_reports(site, count, product=None):
    ids = [site.file(f"Topic{n} is wrong", product=product) for n in range(count)]
    for id in ids:
        site.resolve(id, by=site.people[1])
    return ids


def imported(bot, tmp_path, *reports):
    path = tmp_path / "older.jsonl"
    rows = ({**msgspec.to_builtins(report), "restricted": False} for report in reports)
    path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
    return Importer(bot.history, Options()).import_file(path)


@only(*REMOTE)
@pytest.mark.parametrize("count", [0, 2, 30])
def test_a_product_that_is_hidden_for_a_while_loses_nothing(site, bot, original, count):
    kept, lost = site.products
    ids = old_reports(site, count, lost)
    bot.start(tracker={"products": site.products}).poll()
    site.hide_product(lost)
    site.advance(timedelta(days=1))
    bot.poll()
    assert bot.history.ids() == [original]
    assert f"lost sight of the product {lost}" in "".join(bot.alarms())

    in_the_gap = site.file("It starts to crash", product=lost)
    site.advance(timedelta(minutes=30))
    elsewhere = site.file("Printing makes it crash", product=kept)
    assert bot.poll() == {"answered": 1}
    site.advance(timedelta(minutes=30))
    site.comment(original, "Thanks.", by=site.people[0])
    bot.start(tracker={"products": site.products}).poll()

    site.hide_product(lost, False)
    assert bot.poll() == {"answered": 1}
    assert set(bot.history.ids()) == {original, elsewhere, in_the_gap, *ids}
    assert (len(site.bot_comments(in_the_gap)), bot.alarms()) == (1, [])


@only(*REMOTE)
def test_a_hidden_product_is_not_cited_or_imported_and_no_comment_is_edited(site, bot, tmp_path):
    lost = site.products[1]
    *_, secret = old_reports(site, 6, lost)
    site.change(secret, by=site.people[1], summary="Okapi leaks")
    settings = {"products": site.products, "may_cite": {site.products[0]: (lost,)}}
    before = site.file("Okapi is slow")
    bot.start(tracker=settings, privacy={"always_quote": True}).poll()
    report, comments = bot.history.get(secret), site.bot_comments(before)
    assert "leaks" in comments[0]

    site.hide_product(lost)
    after = site.file("Okapi is gone")
    bot.poll()
    assert "leaks" not in site.bot_comments(after)[0]
    assert site.bot_comments(before) == comments
    assert imported(bot, tmp_path, report).counts["restricted"] == 1
    assert bot.history.get(secret) is None


@only(*REMOTE)
@pytest.mark.parametrize("how", ["in time", "on command"])
def test_a_product_that_stays_hidden_is_purged_and_can_still_come_back(site, bot, original, how):
    ids = [*old_reports(site, 6), site.file("Okapi makes it crash")]
    bot.poll()
    site.hide_product(site.products[0])
    bot.poll()
    site.advance(timedelta(days=13))
    bot.poll()
    assert b"okapi" in bot.stored()
    if how == "in time":
        site.advance(timedelta(days=1))
        bot.poll()
    else:
        Access(bot.config, bot.tracker, bot.history, bot.ledger).purge_product(site.products[0])
    assert b"okapi" not in bot.stored()
    assert "tracker.products" in "".join(bot.alarms())

    site.hide_product(site.products[0], False)
    bot.poll()
    assert (set(bot.history.ids()), bot.alarms()) == ({original, *ids}, [])
    assert len(site.bot_comments(ids[-1])) == 1


@only("bugzilla")
def test_reports_that_a_lost_right_took_away_return_with_it(site, bot, original):
    site.set_group(site.bot, "staff", True)
    internal = site.file("Printing is slow")
    site.update(internal, groups={"add": ["staff"]})
    settings = {"readable_groups": ("staff",)}
    bot.start(tracker=settings).poll()
    for member, held in (False, {original}), (True, {original, internal}):
        site.set_group(site.bot, "staff", member)
        site.advance(timedelta(days=1))
        site.comment(original, "Still fine.", by=site.people[0])
        bot.poll()
        bot.poll()
        assert set(bot.history.ids()) == held


@only(*EDITABLE)
def test_a_purge_takes_the_words_out_of_the_comment_and_leaves_the_rest(site, bot, original):
    secret = site.file("Saving leaks okapi")
    site.resolve(secret, by=site.people[1])
    id = site.file("Saving drops a page")
    bot.poll()
    assert "okapi" in site.bot_comments(id)[0]

    site.restrict(secret)
    bot.start(dry_run=True).sync(sweep=True)
    bot.poll()
    assert "okapi" in site.bot_comments(id)[0]
    assert "a dry run may not edit it" in "".join(bot.cycle.problems)

    bot.start(dry_run=False).poll()
    (comment,) = site.bot_comments(id)
    assert "okapi" not in comment and "loses the last page" in comment
    writes = site.writes
    bot.poll()
    assert (site.writes, bot.cycle.problems) == (writes, [])


@only("jira-cloud")
def test_a_move_to_a_project_with_other_readers_takes_the_words_out(site, bot, original):
    id = site.file("Saving drops a page")
    bot.start(tracker={"products": site.products}).poll()
    site.move(original, site.products[1])
    bot.poll()
    assert "loses the last page" not in site.bot_comments(id)[0]


@only("bugzilla")
@pytest.mark.parametrize("opted_in", [False, True])
def test_where_no_comment_can_be_edited_it_cites_by_number(site, bot, original, opted_in):
    id = site.file("Saving makes it crash")
    bot.start(privacy={"always_quote": opted_in}).poll()
    (comment,) = site.bot_comments(id)
    assert f"bug {original}" in comment
    assert [word in comment for word in ("Saving", "last page", "crash")] == [opted_in] * 3


@one_of_each
def test_words_taken_out_of_a_summary_since_the_sync_are_not_quoted(site, bot, original):
    site.change(original, by=site.people[1], summary="Saving leaks okapi")
    id = site.file("Saving makes it crash")
    bot.engine.meanwhile = lambda _: site.change(original, by=site.people[1], summary="Saving")
    bot.start(privacy={"always_quote": True}).poll()
    assert "okapi" not in site.bot_comments(id)[0]


@one_of_each
def test_a_sync_by_hand_sweeps_and_no_older_export_undoes_it(site, bot, tmp_path):
    secret = site.file("Printing leaks okapi")
    site.file("Newer")
    bot.poll()
    report = bot.history.get(secret)
    site.restrict(secret)
    bot.sync(sweep=True)
    by_key = msgspec.structs.replace(report, id=report.name)
    assert imported(bot, tmp_path, report, by_key).counts["restricted"] == 2
    assert b"okapi" not in bot.stored()


@only("bugzilla")
def test_no_older_export_brings_back_a_private_description(site, bot, tmp_path):
    id = site.file("Printing is slow", "About okapi.")
    bot.poll()
    report = bot.history.get(id)
    site.update(id, comment_is_private={str(site.comments(id)[0]["id"]): True})
    bot.poll()
    imported(bot, tmp_path, report)
    assert bot.history.get(id) and b"okapi" not in bot.stored()


@only(*REMOTE)
def test_what_a_person_sees_was_checked_within_five_minutes(site, bot, original):
    first, second = site.file("Printing is slow"), site.file("Printing is stuck")
    bot.poll()

    def shown(minutes_later):
        site.advance(timedelta(minutes=minutes_later))
        with closing(AppContext(bot.config, site.now())) as app:
            app.verify([first, second])
            ids = [id for id in (first, second) if app.history.get(id)]
            return ids, app.stale_check(ids)

    assert shown(0) == ([first, second], None)
    site.restrict(first)
    requests = site.requests
    assert (shown(4), site.requests) == (([first, second], None), requests)
    assert shown(1) == ([second], None)
    site.fail("503", on="reads")
    ids, warning = shown(30)
    assert ids == [second] and "last checked 30 min ago" in warning


@only("local")
def test_a_purge_that_a_reader_holds_up_is_an_alarm_until_it_is_finished(site, bot, monkeypatch):
    monkeypatch.setattr("triagebot.storage.database._SCRUB_WAIT_MS", 10)
    secret = site.file("Printing leaks okapi")
    bot.poll()
    with closing(sqlite3.connect(bot.state_dir / "history.sqlite")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM reports").fetchall()
        site.restrict(secret)
        bot.poll()
        assert "purged words are still in" in "".join(bot.alarms())
    assert bot.alarms() == []
    assert b"okapi" not in bot.stored()


@only("local")
def test_only_their_owner_can_read_the_stores(site, bot):
    def modes():
        return {stat.S_IMODE(path.stat().st_mode) for path in bot.state_dir.glob("*.sqlite*")}

    bot.poll()
    assert modes() == {0o600}
    (bot.state_dir / "history.sqlite").chmod(0o644)
    bot.start().poll()
    assert modes() == {0o600}


@one_of_each
def test_a_damaged_report_blocks_nothing_and_is_fetched_again(site, bot, original):
    bot.poll()
    with closing(sqlite3.connect(bot.state_dir / "history.sqlite")) as database, database:
        database.execute("UPDATE reports SET body = substr(body, 1, 20)")
    id = site.file("Saving makes it crash")
    assert bot.history.get(original) is None
    assert f"damaged reports ({original})" in "".join(bot.alarms())
    bot.poll()
    assert bot.reference(original) in site.bot_comments(id)[0]
    assert bot.alarms() == []
