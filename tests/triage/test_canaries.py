"""A canary key and canary words, through the real daemon and the real models."""

import traceback
from datetime import timedelta

import pytest
import structlog

from adapters.tracker import TrackerError
from tests.fakes.sites import one_of_each, only
from triagebot.service.daemon import run_once
from triagebot.service.retraining import train

WORDS = "The okapi quagga export stalls at the zebu step"


@pytest.fixture
def heard(caplog, capfd):
    """All output and every library's DEBUG log, as it is before the bot's own log filter."""
    caplog.set_level("DEBUG")
    with structlog.testing.capture_logs() as lines:
        yield lambda: "".join([caplog.text, *capfd.readouterr(), repr(lines)])


@one_of_each
def test_restricted_words_are_nowhere_and_private_ones_leave_with_the_next_training(
    site, bot, heard
):
    site.file("Secret axolotl", "More on axolotl.", restricted=True)
    turning = [site.file(WORDS, f"{WORDS}.") for _ in range(3)]
    public = site.file("Printing is slow")
    site.comment(public, "Private axolotl.", by=site.people[0], private=True)
    bot.start(models={"keep": 1}, schedule={"wait": "0s", "retrain": "off"}).stop()
    assert run_once(bot.config, site.now)["answered"]
    comments = "".join(text for id in (*turning, public) for text in site.bot_comments(id))
    assert b"okapi" in bot.stored() and b"axolotl" not in bot.stored()
    assert "axolotl" not in heard() + comments

    for id in turning:
        site.restrict(id)
    site.advance(timedelta(days=1))
    run_once(bot.config, site.now)
    train(bot.config, site.now())
    assert not [word for word in (b"okapi", b"quagga", b"zebu") if word in bot.stored()]


@only("bugzilla", "bugzilla-mozilla", "bugzilla-redhat", "jira-cloud", "jira-data-center")
def test_the_key_is_nowhere_whatever_fails(site, bot, heard):
    tracebacks = []

    def poll():
        try:
            bot.poll()
        except TrackerError as error:
            tracebacks.extend(traceback.format_exception(error))

    ids = []
    for on in ("writes", "reads"):
        for fault in ("429", "503", "login page", "drop after storing"):
            ids.append(site.file("Saving drops a page"))
            site.fail(fault, on=on)
            poll()
        site.fail(None, on=on)
    site.revoke_key()
    poll()
    site.revoke_key(False)
    site.advance(timedelta(minutes=6))  # for the unclear writes
    bot.start().poll()
    comments = [text for id in ids for text in site.bot_comments(id)]
    assert len(comments) == len(ids) and tracebacks
    assert site.key not in "".join([heard(), *tracebacks, *comments])
    assert site.key.lower().encode() not in bot.stored()
