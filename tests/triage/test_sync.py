import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.settings import KEY_VARIABLE
from adapters.tracker import LoginFailed
from tests.fakes.sites import one_of_each
from triagebot.storage.history import ACCOUNT

pytestmark = one_of_each


def test_a_poll_with_nothing_new_is_cheap(site, bot):
    site.file("Saving drops a page")
    bot.poll()
    site.advance(timedelta(hours=1))
    bot.poll()
    site.advance(timedelta(hours=1))
    bot.poll()
    requests, statements = site.requests, []
    bot.history._db.set_trace_callback(statements.append)
    assert not bot.poll()
    assert site.requests - requests <= 4
    assert not [s for s in statements if "FROM reports" in s and "max(revision)" not in s]


def test_it_names_the_bots_account_and_reads_the_assignees(site, bot, original):
    site.change(original, by=site.people[1], assignee=site.people[2])
    site.disable(site.people[2])
    bot.poll()
    assert bot.history.notes.get(ACCOUNT) == site.bot
    assert not bot.history.people()[site.people[2]].enabled


def test_a_change_of_products_brings_in_the_old_reports_and_drops_the_others(site, bot, original):
    other = site.file("Printing is slow", product=site.products[1])
    site.advance(timedelta(hours=5))
    site.comment(original, "Thanks.", by=site.people[0])
    bot.poll()
    assert bot.history.ids() == [original]
    bot.start(tracker={"products": site.products[1:]}).poll()
    assert bot.history.ids() == [other]


def test_a_stopped_sync_resumes(site, bot, original):
    bot.sync(stopping=lambda: True)
    later = site.file("Printing is slow")
    bot.sync()
    assert set(bot.history.ids()) == {original, later}


def test_a_missing_key_is_not_taken_for_an_anonymous_reader(site, bot, monkeypatch):
    site.revoke_key(False)
    bot.poll()
    monkeypatch.delenv(KEY_VARIABLE)
    with pytest.raises(LoginFailed, match=KEY_VARIABLE):
        bot.start(dry_run=True).poll()


def test_the_sweep_cleans_the_ledger_of_what_an_import_purged(site, bot):
    id = site.file("Saving okapi drops a page")
    quoting = site.file("Saving drops a page")
    bot.poll()
    bot.poll()
    site.advance(timedelta(hours=23))
    bot.poll()
    site.restrict(id)
    bot.history.store([replace(bot.history.get(id), restricted=True)])
    site.advance(timedelta(hours=2))
    bot.poll()
    assert bot.decision(quoting).comment is None
    assert b"okapi" not in bot.stored()


def test_a_description_that_turns_private_leaves_no_word(site, bot):
    id = site.file("Printing is slow")
    bot.history.store([replace(bot.tracker.fetch(id), description="About okapi.")])
    bot.poll()
    assert bot.history.get(id).summary == "Printing is slow"
    assert b"okapi" not in bot.stored()


def test_a_report_imported_under_its_key_is_not_held_twice(site, bot, original):
    report = bot.tracker.fetch(original)
    bot.history.store([replace(report, id=report.name)])
    bot.poll()
    assert bot.history.ids() == [original]


def test_a_long_sweep_goes_on_between_answers(site, bot, monkeypatch):
    monkeypatch.setattr("triagebot.ingest.sync._SWEEP_STEP", 2)
    *_, secret = (site.file(f"Topic{n}") for n in range(4))
    bot.poll()
    site.advance(timedelta(days=1))
    site.restrict(secret)
    id = site.file("Saving drops a page")
    bot.cycle.poll(sweep_limit=2)
    assert site.bot_comments(id)
    assert bot.history.notes.get("sync.swept_up_to")
    for _ in range(2):
        bot.cycle.poll(sweep_limit=2)
    assert bot.history.get(secret) is None
    assert not bot.history.notes.get("sync.swept_up_to")


def test_an_answer_reads_no_table_whole(site, bot):
    site.file("Saving drops a page")
    bot.start(actions={"assign": True}).poll()
    site.file("Saving drops two pages")
    ledger, statements = bot.ledger._db, []
    ledger.set_trace_callback(statements.append)
    assert bot.poll() == {"answered": 1}
    ledger.set_trace_callback(None)
    queries = [s for s in statements if s.startswith("SELECT") and "absences" not in s]
    plans = [str(ledger.execute(f"EXPLAIN QUERY PLAN {s}").fetchall()) for s in queries]
    # json_each is the list of numbers that the query was given, and no table.
    assert plans and not [plan for plan in plans if re.search("SCAN (?!json_each)", plan)]
