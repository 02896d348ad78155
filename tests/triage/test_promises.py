"""The ten promises of docs/safety.md, through the daemon's cycle, against every adapter."""

from datetime import timedelta

import pytest
from msgspec.structs import replace
from structlog.testing import capture_logs

from tests.fakes.site import needs_links
from tests.fakes.sites import only
from tests.triage.bot import ALL_ACTIONS, card
from triagebot.errors import UserError
from triagebot.service.daemon import run_once
from triagebot.service.locks import DAEMON
from triagebot.tasks.engine import Engine


class TestDryUntilTold:
    def test_it_prints_the_exact_comment_once_and_keeps_the_turn(self, site, bot):
        bot.start(dry_run=None, actions=ALL_ACTIONS)
        id = site.file("Saving makes it crash")
        bot.poll()
        site.comment(id, "It still does.", by=site.people[0])
        bot.poll()
        (printed,) = bot.printed
        assert site.writes == 0
        assert printed.count("It would ") == 4

        bot.start(dry_run=False).poll()
        (comment,) = site.bot_comments(id)
        assert comment in printed

    def test_one_product_goes_live_while_another_stays_dry(self, site, bot):
        bot.start(tracker={"products": site.products}, answer={"live_products": site.products[1:]})
        dry, live = (site.file("It starts to crash", product=name) for name in site.products)
        assert bot.poll() == {"dry": 1, "answered": 1}
        assert (len(site.bot_comments(dry)), len(site.bot_comments(live))) == (0, 1)

    def test_a_report_that_moves_to_a_live_product_gets_its_turn(self, site, bot):
        bot.start(tracker={"products": site.products}, answer={"live_products": site.products[1:]})
        id = site.file("It starts to crash", by=site.people[-1])
        assert bot.poll() == {"dry": 1}
        site.move(id, site.products[1])
        assert bot.poll() == {"answered": 1}


class TestOneCommentEver:
    def test_across_polls_amendments_restarts_and_a_lost_state(self, site, bot):
        id = site.file("Saving drops a page")
        bot.poll()
        site.change(id, by=site.people[0], summary="Saving makes it crash")
        bot.poll()
        bot.start().poll()
        bot.lose_state()
        bot.start().poll()
        assert len(site.bot_comments(id)) == 1
        assert bot.decision(id).state == "answered"

    def test_a_second_daemon_refuses_to_start(self, site, bot):
        id = site.file("Saving drops a page")
        with DAEMON.hold(bot.state_dir), pytest.raises(UserError):
            run_once(bot.config, site.now)
        assert site.bot_comments(id) == []


class TestNothingIsLost:
    def test_reports_wait_for_a_model(self, site, bot):
        bot.engine.card = None
        id = site.file("Saving drops a page")
        assert bot.poll() == {"waiting": 1}
        assert "no usable model" in bot.decision(id).why
        bot.engine.card = card()
        bot.poll()
        assert len(site.bot_comments(id)) == 1

    def test_a_bad_report_is_set_aside_with_its_cause_and_tried_again(self, site, bot):
        bad, good = site.file("Saving is cursed"), site.file("Saving drops a page")
        bot.engine.meanwhile = lambda report: 1 / (report.id != bad)
        with capture_logs() as logged:
            bot.poll()
        assert [line["report"] for line in logged if line["log_level"] == "error"] == [bad]
        (set_aside,) = bot.ledger.decisions.in_state("set aside")
        assert (set_aside.id, len(site.bot_comments(good))) == (bad, 1)
        assert "ZeroDivisionError" in set_aside.why
        assert not bot.poll()

        bot.engine.meanwhile = lambda report: None
        site.advance(timedelta(minutes=5))
        bot.poll()
        assert len(site.bot_comments(bad)) == 1


class TestNoFlood:
    def test_the_backlog_is_left_alone(self, site, bot):
        old = site.file("Saving drops a page")
        bot.start(answer_from=bot.tracker.fetch(old).created + timedelta(seconds=1))
        site.comment(old, "Anyone?", by=site.people[0])
        assert not bot.poll()
        assert site.writes == 0

    def test_going_live_needs_answer_from(self, bot):
        with pytest.raises(UserError, match="answer_from"):
            bot.start(answer_from=None)

    def test_a_dry_run_without_it_shows_the_newest_20_new_reports(self, site, bot):
        ids = [site.file(f"Topic{n} ends in a crash") for n in range(23)]
        site.comment(ids.pop(), "Mine.", by=site.people[1])
        assert bot.start(dry_run=True, answer_from=None).poll() == {"dry": 20}
        assert {d.id for d in bot.ledger.decisions.in_state("dry")} == set(ids[2:])
        site.comment(ids[0], "Anyone?", by=site.people[0])
        site.file("Later comes a crash")
        assert bot.poll() == {"dry": 1}

    def test_writes_beyond_the_hourly_cap_wait(self, site, bot):
        bot.start(answer={"writes_per_hour": 3}, actions={"label": "maybe-duplicate"})
        ids = [site.file("Saving drops a page") for _ in range(3)]
        bot.poll()
        bot.start().poll()
        assert site.writes == 3
        site.advance(timedelta(minutes=61))
        bot.poll()
        assert [len(site.bot_comments(id)) for id in ids] == [1, 1, 1]
        assert all("maybe-duplicate" in bot.tracker.fetch(id).labels for id in ids)


class TestPeopleWin:
    def test_it_waits_ten_minutes_and_answers_the_current_text(self, site, bot, original):
        bot.start(schedule=None)
        id = site.file("Something is off")
        site.advance(timedelta(minutes=9))
        site.change(id, by=site.people[0], summary="Saving drops a page")
        assert not bot.poll()
        site.advance(timedelta(minutes=1))
        bot.poll()
        assert bot.reference(original) in site.bot_comments(id)[0]

    def test_only_new_reports_are_answered(self, site, bot):
        reporter, other = site.people[:2]
        ids = commented, changed, closed, opted_out = [site.file("Saving fails") for _ in range(4)]
        site.comment(commented, "Looking.", by=other)
        site.change(changed, by=other, severity=site.severities[2])
        site.resolve(closed, by=reporter)
        site.change(opted_out, by=reporter, label="no-triagebot")
        bot.poll()
        assert site.writes == 0
        for id, rule in zip(ids, ("team", "severity", "closed", "opted out"), strict=True):
            assert rule in bot.decision(id).why

    @only("bugzilla", "jira-cloud", "jira-data-center")
    def test_a_private_comment_is_a_touch_though_it_is_not_stored(self, site, bot):
        taken, amended = site.file("Saving drops a page"), site.file("Saving drops two")
        if bot.config.tracker.kind == "bugzilla":
            site.set_group(site.bot, "insiders", True)
            site.set_group(site.people[0], "insiders", True)
        site.comment(taken, "Mine.", by=site.people[1], private=True)
        site.comment(amended, "My log.", by=site.people[0], private=True)
        assert bot.poll() == {"skipped": 1, "answered": 1}
        assert site.bot_comments(taken) == []
        assert bot.history.get(taken).comments == bot.history.get(amended).comments == ()

    def test_by_default_it_changes_no_field(self, site, bot):
        id = site.file("Saving makes it crash")
        before = bot.tracker.fetch(id)
        bot.poll()
        after = bot.tracker.fetch(id)
        assert site.writes == 1
        assert (after.history, after.labels, after.links) == (before.history, (), ())
        assert bot.tracker.markup.text("no-triagebot") in site.bot_comments(id)[0]

    def test_actions_are_recorded_with_the_old_value_model_and_reason(self, site, bot, original):
        needs_links(site)
        id = site.file("Saving makes it crash")
        before = bot.tracker.fetch(id)
        bot.start(actions=ALL_ACTIONS).poll()
        after = bot.tracker.fetch(id)
        assert (after.assignee, after.severity) == (site.people[1], site.severities[0])
        assert (after.links, after.labels) == ((original,), ("maybe-duplicate",))
        assert (after.status, after.resolution) == (before.status, None)
        writes = bot.ledger.writes.of(id)
        assert all(w.state == "done" and w.model == "v1" and w.reason for w in writes)
        assert {w.edit.field: w.edit.old for w in writes if w.edit} == {
            "assignee": before.assignee,
            "severity": before.severity,
            "link": None,
            "label": None,
        }

    def test_a_field_that_the_reporter_set_stays(self, site, bot):
        id = site.file("Saving makes it crash")
        site.change(id, by=site.people[0], severity=site.severities[2], assignee=site.people[4])
        bot.start(actions={"assign": True, "set_severity": True}).poll()
        after = bot.tracker.fetch(id)
        assert (after.severity, after.assignee) == (site.severities[2], site.people[4])
        assert "Who could fix it" not in site.bot_comments(id)[0]


class TestPrivateStaysPrivate:
    def test_a_restricted_report_is_not_stored_cited_or_answered(self, site, bot):
        secret = site.file("Saving leaks okapi", "More on okapi.", restricted=True)
        id = site.file("Saving drops a page")
        site.comment(id, "Private okapi.", by=site.people[0], private=True)
        bot.poll()
        assert site.bot_comments(secret) == []
        assert "okapi" not in site.bot_comments(id)[0]
        assert b"okapi" not in bot.stored()

    def test_a_cited_report_is_checked_again_and_purged(self, site, bot, original):
        secret = site.file("Saving leaks okapi")
        site.resolve(secret, by=site.people[1])
        reference = bot.reference(secret)
        id = site.file("Saving drops a page")
        bot.engine.meanwhile = lambda report: site.restrict(secret)
        bot.poll()
        (comment,) = site.bot_comments(id)
        assert bot.reference(original) in comment
        assert "okapi" not in comment and reference not in comment
        assert b"okapi" not in bot.stored()

    def test_the_daily_sweep_purges_it_with_every_quotation(self, site, bot):
        bot.start(privacy={"always_quote": True})
        secret = site.file("Okapi makes it crash", "More on okapi.")
        quoting = site.file("Saving drops a page")
        site.change(secret, by=site.people[0], summary="Saving okapi makes it crash")
        assert bot.poll() == {"answered": 2}
        assert "okapi" in bot.decision(quoting).comment
        site.restrict(secret)
        site.advance(timedelta(days=1))
        bot.poll()
        assert b"okapi" not in bot.stored()
        assert bot.decision(quoting).state == "answered"

    def test_it_cites_only_what_the_reports_readers_may_see(self, site, bot):
        elsewhere = site.file("Printing is slow", product=site.products[1])
        site.resolve(elsewhere, by=site.people[1])
        id = site.file("Printing is stuck")
        bot.start(tracker={"products": site.products}).poll()
        cited = bot.reference(elsewhere) in "".join(site.bot_comments(id))
        assert cited == (bot.config.tracker.kind != "jira")

    @only("jira-cloud", "jira-data-center")
    def test_a_report_that_has_just_moved_out_of_sight_is_not_cited(self, site, bot, original):
        moving = site.file("Saving leaks okapi")
        site.resolve(moving, by=site.people[1])
        id = site.file("Saving drops a page")
        bot.engine.meanwhile = lambda report: site.move(moving, site.products[1])
        bot.start(tracker={"products": site.products}).poll()
        (comment,) = site.bot_comments(id)
        assert bot.reference(original) in comment and "okapi" not in comment
        assert bot.history.get(moving)


class TestOnlyPeopleWhoCanTakeIt:
    @pytest.mark.parametrize("why", ["disabled", "inactive", "away", "excluded"])
    def test_one_who_cannot_is_left_out_without_a_word(self, site, bot, why):
        absent, present = site.people[1:3]
        bot.engine.fixers = {absent: 0.5, site.bot: 0.2, present: 0.25}
        bot.start(fixers={"precision": 0.2}).poll()
        names = {p.name: p.display_name for p in bot.tracker.people([absent, present])}
        if why == "disabled":
            site.disable(absent)
        elif why == "inactive":
            bot.engine.last_active[absent] = site.now() - timedelta(weeks=27)
        else:
            until = site.now() + timedelta(days=7) if why == "away" else None
            bot.ledger.absences.set(absent, until)
        id = site.file("Saving drops a page")
        bot.poll()
        fixers = site.bot_comments(id)[0].partition("Who could fix it")[2]
        assert bot.decision(id).shown["fixers"][0].value == present
        assert len(bot.decision(id).shown["fixers"]) == 1
        assert (names.get(present) or present).partition("@")[0] in fixers
        assert (names.get(absent) or absent).partition("@")[0] not in fixers
        assert not any(mark in fixers for mark in (why, "@", "[~"))


class TestSpeaksOnlyWhenItHelps:
    def test_with_no_section_there_is_no_comment(self, site, bot, original):
        needs_links(site)
        vague, linked = site.file("Hmm"), site.file("Saving drops a page")
        site.change(linked, by=site.people[0], link=original)
        assert bot.start(fixers={"enabled": False}).poll() == {"quiet": 2}
        assert site.writes == 0
        assert set(bot.decision(vague).left_out) >= {"duplicates", "severity", "fixers"}
        assert "already links" in bot.decision(linked).left_out["duplicates"]

    def test_it_says_why_and_when_the_original_was_fixed(self, site, bot, original):
        site.resolve(original, by=site.people[1])
        id = site.file("Saving makes it crash")
        bot.poll()
        (comment,) = site.bot_comments(id)
        day = f"{bot.tracker.fetch(original).resolved:%Y-%m-%d}"
        assert f"(90% chance of the same bug, fixed on {bot.tracker.markup.text(day)})" in comment
        assert f"fixed the similar {bot.reference(original)}" in comment
        assert ("a word in it is grave" if bot.cites_by_number else 'it says "crash"') in comment

    def test_a_young_tracker_gets_no_figure_and_no_action(self, site, bot):
        bot.engine.card = card(claims=())
        id = site.file("Saving makes it crash")
        bot.start(actions=ALL_ACTIONS).poll()
        (comment,) = site.bot_comments(id)
        assert "Possibly related" in comment
        assert not any(words in comment for words in ("%", "duplicate", "Severity", "fix it"))
        assert site.writes == 1


class TestTextStaysText:
    def test_a_quoted_summary_is_no_mention_link_or_escape(self, site, bot):
        hostile = "Saving \x1b[31m@all [~admin] https://example.org/x \u202e{code}"
        site.change(site.file(hostile), by=site.people[1], severity=site.severities[2])
        id = site.file(hostile)
        bot.start(dry_run=True, privacy={"always_quote": True}).poll()
        bot.start(dry_run=False).poll()
        (comment,) = site.bot_comments(id)
        assert "admin" in comment
        assert not any(mark in comment for mark in ("@", "://", "\x1b", "\u202e"))
        assert not any(mark in bot.printed[0] for mark in ("\x1b", "\u202e"))
        if bot.config.tracker.kind == "jira":
            assert "[~" not in comment and " {code}" not in comment


class TestItDoesNotLearnFromItself:
    def test_its_writes_leave_the_evidence_as_it_was(self, site, bot):
        def evidence():
            engine = Engine(bot.config, bot.history)
            engine.refresh()
            return dict(engine.accounts(site.now() + timedelta(days=3650)))

        bot.engine.fixers = {site.people[2]: 0.95}
        id = site.file("Saving makes it crash")
        bot.start(dry_run=True, actions=ALL_ACTIONS).poll()
        before = evidence()
        bot.start(dry_run=False).poll()
        bot.poll()
        assert bot.history.get(id).assignee == site.people[2]
        assert evidence() == before

        # The same acts, taken for a person's, do count.
        bot.history.notes.set("own accounts", None)
        bot.history.store([replace(bot.history.get(id), comments=())])
        assert evidence() != before


def test_the_ledger_keeps_every_prediction_and_a_purge_takes_only_their_words(site, bot, original):
    id = site.file("Saving drops a page")
    bot.start(dry_run=True).poll()
    bot.start(dry_run=False).poll()
    site.restrict(original)
    bot.sync(sweep=True)
    kept = [answer.of("duplicates") for answer in bot.ledger.predictions.of(id)]
    assert [(p.value, p.probability, p.reasons) for (p,) in kept] == [(original, 0.9, ())] * 2
