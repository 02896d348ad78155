"""A state folder knows its tracker, and the bot knows itself under any account."""

from datetime import timedelta

import pytest

from adapters.local.settings import LocalSettings
from adapters.settings import KEY_VARIABLE
from adapters.tracker import Unavailable
from tests.fakes.bugzilla import FAKES
from tests.fakes.sites import one_of_each, only
from tests.triage.bot import ALL_ACTIONS, Bot
from tests.triage.test_faults import Wrapped
from triagebot.errors import UserError
from triagebot.features.own import without_own
from triagebot.ingest import identity
from triagebot.triage.stops import COLLISION


def differences(bot):
    return identity.differences(bot.tracker, bot.history, bot.ledger)


@only("bugzilla")
def test_a_state_folder_from_staging_refuses_production(site, bot):
    id = site.file("Saving makes it crash")
    bot.start(actions=ALL_ACTIONS).poll()
    with FAKES["bugzilla"](None) as production:
        production.file("Printing is slow")
        assert production.file("Printing is stuck") == id
        production.change(id, by=site.people[0], severity=site.severities[0])
        bot.start(tracker={"url": production.settings().url})
        with pytest.raises(UserError, match=r"belongs to the bugzilla tracker at .*relocate"):
            bot.poll()
        assert (production.requests, "belongs to" in "".join(bot.alarms())) == (0, True)
        assert len(differences(bot)) == 3
        assert all(step.why_not for step in bot.undo().plan(id))


@only("bugzilla")
def test_a_tracker_at_a_new_address_goes_on(site, bot):
    first = site.file("Saving drops a page")
    bot.poll()
    bot.start(tracker={"url": site.settings().url.replace("127.0.0.1", "localhost")})
    assert bot.alarms() and differences(bot) == []
    identity.bind(bot.config, bot.history, bot.ledger)
    second = site.file("Saving drops two pages")
    bot.poll()
    assert [len(site.bot_comments(id)) for id in (first, second)] == [1, 1]


@only("local")
@pytest.mark.parametrize("lost", ["history", "ledger"])
@pytest.mark.parametrize("setting", ["path", "options"])
def test_either_store_knows_a_file_or_a_plug_ins_options(site, bot, tmp_path, lost, setting):
    bot.poll()
    bot.stop()
    (bot.state_dir / f"{lost}.sqlite").unlink()
    other = {"path": tmp_path / "other.jsonl", "options": {"folder": "other"}}[setting]
    with pytest.raises(UserError, match="belongs to the local tracker"):
        bot.start(tracker={setting: other}).poll()


@only("bugzilla")
def test_a_folder_that_has_read_nothing_takes_any_tracker(site, bot, original, tmp_path):
    bot.start(tracker=LocalSettings(path=tmp_path / "none.jsonl")).poll()
    bot.start().poll()
    assert bot.history.ids() == [original]


@only("bugzilla")
@pytest.mark.parametrize("state", ["kept", "lost", "synced without a key"])
def test_its_doings_under_an_earlier_account_are_still_its_own(site, bot, monkeypatch, state):
    id = site.file("Saving makes it crash")
    bot.start(actions=ALL_ACTIONS).poll()
    site.data.add_user("successor@example.org", "editbugs")
    site.server.keys = {site.key: "successor@example.org"}
    if state != "kept":
        bot.lose_state()
    if state == "synced without a key":
        monkeypatch.delenv(KEY_VARIABLE)
        bot.start(tracker={"user": ""}, dry_run=True).poll()
    else:
        bot.start(tracker={"user": "successor@example.org"}).poll()
    stored = bot.history.get(id)
    assert stored.severity == site.severities[0]
    assert without_own(stored, bot.history.own_accounts()).severity == site.severities[1]
    assert len(site.comments(id)) == 2  # with the description
    if state == "kept":
        assert bot.undo().run(bot.undo().plan(id)) == 5
        assert site.comments(id)[1]["tags"] == ["obsolete"]


def standing(bot, id):
    comments = bot.tracker.comments_by(bot.tracker.fetch(id), [bot.site.bot])
    return [not comment.withdrawn for comment in comments]


@one_of_each
def test_of_two_daemons_the_later_withdraws_its_comment_and_stands_down(site, bot, tmp_path):
    rival = Bot(site, tmp_path / "rival").start(answer_from=bot.config.answer_from)
    id = site.file("Saving drops a page")
    bot.start(actions={"assign": True})

    def rival_first(call):
        rival.poll()
        return call()

    bot.cycle_with(Wrapped(bot.tracker, {"add_comment"}, rival_first), bot.engine).poll()
    assert standing(bot, id) == [True, False]
    assert bot.tracker.fetch(id).assignee != site.people[1]

    later = site.file("Saving drops two pages")
    assert bot.start().poll() == {"waiting": 1}
    assert "another triagebot" in "".join(bot.alarms())
    rival.poll()
    assert (len(site.bot_comments(later)), rival.alarms()) == (1, [])

    COLLISION.write(bot.ledger, None)
    assert bot.start().poll() == {"answered": 1}
    assert (len(site.bot_comments(later)), bot.alarms()) == (1, [])
    rival.stop()


@one_of_each
def test_a_comment_that_arrives_after_all_patience_is_withdrawn(site, bot):
    id = site.file("Saving drops a page")
    late = []

    def lose(call):
        late.append(call)
        raise Unavailable("HTTP 502")

    bot.cycle_with(Wrapped(bot.tracker, {"add_comment"}, lose), bot.engine).poll()
    site.advance(timedelta(minutes=6))
    bot.poll()
    late[0]()
    bot.poll()
    assert (standing(bot, id), bot.alarms()) == ([True, False], [])
