"""The tracker's own levels, and a history that an earlier version has read."""

import json
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace
from structlog.testing import capture_logs

from tests.configs import make_config
from tests.fakes.bugzilla_fixtures import site_fixture
from tests.fakes.jira_fixtures import jira_fixture  # noqa: F401
from tests.triage.bot import Bot
from triagebot.config.vocabulary import Vocabulary
from triagebot.ingest.sync import SCOPE
from triagebot.service.doctor import examine
from triagebot.service.retraining import train
from triagebot.service.worker import Worker
from triagebot.tasks.engine import Engine
from triagebot.triage.context import AppContext
from triagebot.web.site import Site

bugzilla = site_fixture("bugzilla")
OWN = ("P1-Immediate", "P2-Soon", "P3-Someday")


def config_of(site, folder, **tables):
    usual = {"state_dir": folder, "tracker": site.settings(), "encoder": {"enabled": False}}
    return make_config(**usual, **tables)


def test_the_trackers_scale_holds_from_the_first_poll_on(bugzilla, tmp_path, monkeypatch):
    bugzilla.data.severities = ["--", *OWN, "enhancement"]
    bugzilla.file("Crash")
    config = config_of(bugzilla, tmp_path)
    with closing(Worker(config, bugzilla.now)) as worker:
        worker.poll()
        assert worker.config.vocabulary.severities == OWN
        bugzilla.data.severities.insert(1, "P0-Outage")
        bugzilla.advance(timedelta(days=1))
        worker.poll()
        assert worker.config.vocabulary.rank("P0-Outage") == 0
    with closing(AppContext(config, bugzilla.now())) as app:
        assert app.config.vocabulary.rank("P2-Soon") == 2

    def fit(engine, now, *_):
        raise LookupError(engine.accounts(now)._vocabulary.severities)

    monkeypatch.setattr(Engine, "fit", fit)
    with pytest.raises(LookupError, match="P0-Outage"):
        train(config, bugzilla.now())


def test_a_page_that_started_before_the_first_poll_takes_the_scale_up(bugzilla, tmp_path):
    bugzilla.data.severities = ["--", *OWN, "enhancement"]
    bugzilla.file("Crash")
    config = config_of(bugzilla, tmp_path, web={"people": ["ann"]})
    site = Site(lambda: config, bugzilla.now)
    with closing(Worker(config, bugzilla.now)) as worker:
        worker.poll()
    site.keep_up()
    assert site.config.vocabulary.severities == OWN and len(site.reports.items()) == 1


def test_a_scale_in_the_config_wins():
    assert Vocabulary(severities=("a", "b")).with_scale(OWN).severities == ("a", "b")


def test_a_list_that_starts_with_the_mildest_level_is_turned_round():
    scale = Vocabulary().with_scale(["Low", "Medium", "High", "Showstopper"]).severities
    assert scale == ("Showstopper", "High", "Medium", "Low")


def test_doctor_names_the_words_that_are_not_understood(bugzilla, tmp_path):
    for resolution in ("SHIPPED", "SHIPPED", "WONTFIX"):
        bugzilla.update(bugzilla.file("Crash"), resolution=resolution, severity="enhancement")
    bugzilla.file("Typo")
    config = config_of(bugzilla, tmp_path, vocabulary={"severities": list(OWN)})
    with closing(Worker(config, bugzilla.now)) as worker:
        worker.poll()
    found = {finding.subject: finding.detail for finding in examine(config, bugzilla.now())}
    assert found["levels"].startswith("off the scale: 'normal' (1). ")
    assert "vocabulary.severities" in found["levels"]
    assert "no fix: 'SHIPPED' (2). Add each to vocabulary.fixed" in found["resolutions"]


def test_what_an_earlier_version_stored_of_jira_is_read_again_once(jira, tmp_path):
    id = jira.file("Crash")
    jira.data.close(jira.data.issues[id], jira.people[1], None)
    jira.advance(timedelta(days=2))
    jira.file("Later")
    bot = Bot(jira, tmp_path).start()
    bot.sync()
    scope = json.loads(bot.history.notes.get(SCOPE))
    del scope["reader"]
    bot.history.notes.set(SCOPE, json.dumps(scope))
    bot.history.store([replace(bot.history.get(id), resolution=None)])
    with capture_logs() as logs:
        bot.sync()
        bot.sync()
    assert bot.history.get(id).resolution == "Done"
    assert sum("reading the tracker again" in line["event"] for line in logs) == 1
    bot.stop()
