import pytest

from adapters.tracker import Unavailable
from tests.fakes.sites import one_of_each
from tests.triage.bot import ALL_ACTIONS

pytestmark = one_of_each


@pytest.fixture
def before(site, bot):
    """A report as it was before the bot made every kind of write to it."""
    report = bot.tracker.fetch(site.file("Saving makes it crash"))
    bot.start(actions=ALL_ACTIONS).poll()
    return report


def test_it_takes_everything_back_and_the_report_gets_no_second_comment(site, bot, before):
    assert bot.undo().run(bot.undo().plan(before.id)) == 5
    after = bot.tracker.fetch(before.id)
    assert (after.assignee, after.severity) == (before.assignee, before.severity)
    assert (after.links, after.labels) == ((), ())
    assert bot.undo().plan(before.id) == []
    bot.lose_state()
    bot.start().poll()
    assert len(site.bot_comments(before.id)) == 1


def test_what_a_person_set_stays_even_if_set_after_the_plan_was_shown(site, bot, before):
    site.change(before.id, by=site.people[1], severity=site.severities[2])
    steps = bot.undo().plan(before.id)
    assert [step.write.edit.field for step in steps if step.why_not] == ["severity"]
    site.change(before.id, by=site.people[1], assignee=site.people[4])
    assert bot.undo().run(steps) == 3
    after = bot.tracker.fetch(before.id)
    assert (after.assignee, after.severity) == (site.people[4], site.severities[2])


def test_it_respects_the_dry_run(site, bot, before):
    bot.start(dry_run=True)
    writes = site.writes
    assert bot.undo().run(bot.undo().plan(before.id)) == 0
    assert (site.writes, len(bot.printed)) == (writes, 5)


def test_it_can_be_run_again_after_a_dropped_connection(site, bot, before):
    site.fail("drop after storing")
    with pytest.raises(Unavailable):
        bot.undo().run(bot.undo().plan(before.id))
    site.fail(None)
    assert bot.undo().run(bot.undo().plan(before.id)) == 5
    assert bot.tracker.fetch(before.id).assignee == before.assignee
    assert bot.ledger.writes.unsettled() == []
