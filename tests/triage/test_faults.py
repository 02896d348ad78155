"""Whatever goes wrong, a report ends with exactly one comment or a rightly withheld one."""

from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest

from adapters.tracker import LoginFailed, Refused, TrackerError, Unavailable
from tests.fakes.sites import one_of_each
from tests.triage.bot import ALL_ACTIONS

pytestmark = one_of_each


class Killed(BaseException):
    """Nothing in the bot catches it, so nothing is tidied up."""


class Wrapped:
    """The object, with `around(call)` in place of each call of these methods."""

    def __init__(self, inner, methods, around):
        self._inner, self._methods, self._around = inner, methods, around

    def __getattr__(self, name):
        member = getattr(self._inner, name)
        if name not in self._methods:
            return member
        return lambda *args, **options: self._around(lambda: member(*args, **options))


def dying_at(step):
    steps = count()

    def around(call):
        if next(steps) == step:
            raise Killed
        result = call()
        if next(steps) == step:
            raise Killed
        return result

    return around


def test_a_kill_at_every_step_of_a_write(site, bot):
    bot.start(actions={"assign": True}, answer={"writes_per_hour": 1000})
    for step in count():
        id = site.file("Saving drops a page")
        writes = site.writes
        around = dying_at(step)
        bot.ledger.writes = Wrapped(bot.ledger.writes, {"add", "mark"}, around)
        bot.ledger.decisions = Wrapped(bot.ledger.decisions, {"record"}, around)
        tracker = Wrapped(bot.tracker, {"add_comment", "apply"}, around)
        with suppress(Killed):
            bot.cycle_with(tracker, bot.engine).poll()
            break
        site.advance(timedelta(minutes=6))
        bot.start().poll()
        assert len(site.bot_comments(id)) == 1, step
        assert bot.tracker.fetch(id).assignee == site.people[1], step
        assert site.writes == writes + 2, step
        assert (bot.decision(id).state, bot.ledger.writes.unsettled()) == ("answered", []), step
    assert step > 15


@pytest.mark.parametrize("fault", ["429", "503", "login page", "drop after storing"])
@pytest.mark.parametrize("on", ["reads", "writes"])
def test_an_outage(site, bot, fault, on):
    bot.poll()
    ids = [site.file("Saving drops a page") for _ in range(2)]
    site.fail(fault, on=on)
    for _ in range(2):
        with suppress(TrackerError):
            bot.poll()
    site.fail(None, on=on)
    site.advance(timedelta(minutes=6))
    bot.poll()
    assert [len(site.bot_comments(id)) for id in ids] == [1, 1]
    assert bot.ledger.decisions.counts() == {"answered": 2}


def test_a_revoked_key_purges_nothing_and_loses_nothing(site, bot, original):
    first = site.file("Saving drops a page")
    site.revoke_key(False)
    bot.engine.meanwhile = lambda report: site.revoke_key()
    with pytest.raises(LoginFailed):
        bot.poll()
    bot.engine.meanwhile = lambda report: None
    second = site.file("Saving drops two pages")
    with pytest.raises(LoginFailed):
        bot.poll()
    assert bot.history.get(original) and bot.history.get(first)
    site.revoke_key(False)
    bot.poll()
    assert [len(site.bot_comments(id)) for id in (first, second)] == [1, 1]


@pytest.mark.parametrize("event", ["restricted", "moved", "triaged", "opted out"])
def test_what_happens_between_suggestion_and_write_withholds_the_comment(site, bot, event):
    id = site.file("Saving okapi makes it crash")
    events = {
        "restricted": lambda: site.restrict(id),
        "moved": lambda: site.move(id, site.products[1]),
        "triaged": lambda: site.change(id, by=site.people[1], assignee=site.people[4]),
        "opted out": lambda: site.change(id, by=site.people[0], label="no-triagebot"),
    }
    bot.engine.meanwhile = lambda report: events[event]()
    assert bot.start(actions=ALL_ACTIONS).poll() == {"skipped": 1}
    assert site.writes == 0
    assert (b"okapi" in bot.stored()) == (event != "restricted")


def test_an_amendment_between_suggestion_and_write_is_what_gets_answered(site, bot):
    id = site.file("Saving drops a page")

    def amend(report):
        if "Saving" in report.summary:
            site.change(id, by=site.people[0], summary="Printing makes it crash")

    bot.engine.meanwhile = amend
    bot.poll()
    (comment,) = site.bot_comments(id)
    assert "Severity" in comment and "duplicate" not in comment


def test_a_person_who_acts_after_the_comment_stops_the_edits(site, bot):
    id = site.file("Saving makes it crash")

    def then_a_person(call):
        call()
        site.change(id, by=site.people[1], assignee=site.people[4])

    bot.start(actions=ALL_ACTIONS)
    bot.cycle_with(Wrapped(bot.tracker, {"add_comment"}, then_a_person), bot.engine).poll()
    assert site.writes == 1
    assert [w.state for w in bot.ledger.writes.of(id)] == ["done"] + 4 * ["dropped"]


def test_a_clock_that_jumps_ahead_does_not_end_the_wait_for_a_late_comment(site, bot):
    id, late = site.file("Saving drops a page"), []

    def time_out(call):
        late.append(call)
        raise Unavailable("HTTP 502")

    slow = Wrapped(bot.tracker, {"add_comment"}, time_out)
    bot.cycle_with(slow, bot.engine, monotonic=lambda: 1000).poll()
    site.advance(timedelta(days=1))
    after_restart = bot.start().cycle_with(bot.tracker, bot.engine, monotonic=lambda: 1060)
    assert after_restart.poll() == {"waiting": 1}
    late[0]()
    assert after_restart.poll() == {"answered": 1}
    assert len(site.bot_comments(id)) == 1


@pytest.mark.parametrize(("uptime", "writes"), [(1060, 1), (4600, 2), (5, 2)])  # 5: a reboot
def test_a_clock_that_jumps_ahead_does_not_lift_the_hourly_cap(site, bot, uptime, writes):
    bot.start(answer={"writes_per_hour": 1})
    for _ in range(2):
        site.file("Saving drops a page")
    bot.cycle_with(bot.tracker, bot.engine, monotonic=lambda: 1000).poll()
    site.advance(timedelta(days=1))
    bot.start().cycle_with(bot.tracker, bot.engine, monotonic=lambda: uptime).poll()
    assert site.writes == writes


@pytest.mark.parametrize("seconds", [0, 60])
@pytest.mark.parametrize("end", [Unavailable("HTTP 502"), Killed()])
def test_a_comment_that_arrives_late_is_not_sent_again(site, bot, end, seconds):
    id = site.file("Saving drops a page")
    late = []

    def time_out(call):
        late.append(call)
        site.advance(timedelta(seconds=seconds))
        raise end

    with suppress(Killed):
        bot.cycle_with(Wrapped(bot.tracker, {"add_comment"}, time_out), bot.engine).poll()
    site.advance(timedelta(seconds=75))
    assert bot.start().poll() == {"waiting": 1}
    late[0]()
    assert bot.poll() == {"answered": 1}
    assert len(site.bot_comments(id)) == 1


@pytest.mark.parametrize("error", [Refused("no right to comment"), Unavailable("error 500")])
def test_a_report_on_which_the_tracker_keeps_failing_blocks_no_other(site, bot, error):
    bad, good = site.file("Saving is cursed"), site.file("Saving drops a page")
    add_comment = bot.tracker.add_comment

    def failing(report, text):
        if report.id == bad:
            raise error
        add_comment(report, text)

    bot.tracker.add_comment = failing
    bot.poll()
    assert len(site.bot_comments(good)) == 1
    assert str(error) in "".join(bot.alarms())
    for _ in range(2):
        site.advance(timedelta(minutes=6))
        bot.poll()
    assert (bot.decision(bad).state, bot.decision(bad).why) == ("set aside", str(error))
    site.advance(timedelta(minutes=6))
    bot.start().poll()
    assert len(site.bot_comments(bad)) == 1
    assert bot.alarms() == []


def test_a_dry_run_does_not_finish_a_live_runs_edits(site, bot):
    id = site.file("Saving drops a page")
    bot.start(answer={"writes_per_hour": 1}, actions={"assign": True}).poll()
    bot.start(answer=None, dry_run=True).poll()
    assert site.writes == 1
    bot.start(dry_run=False).poll()
    assert bot.tracker.fetch(id).assignee == site.people[1]
