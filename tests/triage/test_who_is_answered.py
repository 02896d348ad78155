"""Bystanders, robots, follow-ups and the hourly cap, through the cycle, against every adapter."""

import pytest

from adapters.tracker import ReadsFollowUps
from tests.fakes.sites import only


def test_a_bystanders_me_too_does_not_silence_the_bot(site, bot):
    id = site.file("Saving drops a page")
    site.comment(id, "Me too!", by=site.people[4])
    assert bot.poll() == {"answered": 1}


def test_a_comment_by_someone_who_has_triaged_before_does(site, bot):
    id = site.file("Saving drops a page")
    site.comment(id, "I will look.", by=site.people[1])
    bot.poll()
    assert not site.bot_comments(id) and "team" in bot.decision(id).why


@only("local")
@pytest.mark.parametrize("robots", [False, True])
def test_a_robots_report_is_answered_only_if_the_site_asks(site, bot, robots):
    bot.start(answer={"robots": robots})
    id = site.file("Saving fails in the nightly build", by="ci-robot")
    bot.poll()
    assert len(site.bot_comments(id)) == robots


def test_under_the_cap_the_most_useful_comment_goes_first(site, bot):
    bot.start(answer={"writes_per_hour": 1})
    lesser, better = site.file("Printing can crash"), site.file("Saving drops a page")
    assert bot.poll() == {"answered": 1, "waiting": 1}
    assert site.bot_comments(better) and not site.bot_comments(lesser)


@pytest.fixture
def reading(bot):
    if not isinstance(bot.tracker, ReadsFollowUps):
        pytest.skip("this tracker keeps no comment's text")


def test_a_follow_up_earns_a_second_look_and_is_not_stored(site, bot, original, reading):
    id = site.file("Something is off")
    assert bot.poll() == {"quiet": 1}
    site.comment(id, "Saving is what fails, says log zq81canary", by=site.people[0])
    assert bot.poll() == {"answered": 1}
    assert bot.reference(original) in site.bot_comments(id)[0]
    assert b"zq81canary" not in bot.stored()


def test_only_the_reporters_public_words_are_read(site, bot, reading):
    id = site.file("Something is off")
    site.comment(id, "Saving, perhaps?", by=site.people[4])
    site.comment(id, "Saving with my password", by=site.people[0], private=True)
    assert bot.poll() == {"quiet": 1}
