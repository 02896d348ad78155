"""`tracker.since` in the config and in `init`, and what `doctor` says of the first sync."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from adapters.period import Period
from tests.fakes.sites import SITES, only
from triagebot.cli.app import app
from triagebot.errors import UserError
from triagebot.service.doctor import examine
from triagebot.tasks.registry import load_config

NEW_YEAR = datetime(2023, 1, 1, tzinfo=UTC)
over_http = only(*(name for name in SITES if name != "local"))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def findings(bot):
    found = list(examine(bot.config, bot.site.now()))
    assert all(finding.ok for finding in found) and bot.site.writes == 0
    return {finding.subject: finding.detail for finding in found}


@pytest.mark.parametrize(
    "typed", ["2023-01-01", "2023-01-01T00:00:00Z", "2023-01-01 01:00:00+01:00"]
)
def test_since_is_a_date_or_a_time_with_its_zone(typed):
    for value in typed, f'"{typed}"':
        Path("bot.toml").write_text(f"tracker.since = {value}")
        assert load_config(None).tracker.since == NEW_YEAR
    run("init", "--force", "--since", typed)
    assert load_config(None).tracker.since == NEW_YEAR


@pytest.mark.parametrize(
    "value",
    ["2023", '"2023"', '"01/02/2023"', '"2y"', '""', "true", "2023-01-01T00:00:00", "0023-01-01"],
)
def test_any_other_since_is_refused_with_an_example(value):
    Path("bot.toml").write_text(f"tracker.since = {value}")
    with pytest.raises(UserError, match=r"tracker\.since: .* 2023-01-01"):
        load_config(None)


@pytest.mark.parametrize("typed", ["last year", "2023-02-30", "2999-01-01"])
def test_init_refuses_a_since_that_cannot_work(typed):
    with pytest.raises(UserError, match="since"):
        run("init", "--since", typed)
    assert not Path("bot.toml").exists()


def test_the_checks_refuse_a_since_in_the_future():
    Path("bot.toml").write_text("encoder.enabled = false\ntracker.since = 2999-01-01")
    assert re.search("FAIL .*future", run("doctor").stdout)
    with pytest.raises(UserError, match="future"):
        run("check-config")


@over_http
def test_doctor_tells_the_size_of_the_first_sync_and_of_widening(site, bot):
    for _ in range(299):
        site.file("Old")
    site.advance(timedelta(days=30))
    since = site.now()
    site.advance(timedelta(days=30))
    for _ in range(10):
        site.file("New")
    assert re.match("about (29|30|31)0 reports", findings(bot)["first sync"])
    assert "tracker.since" not in findings(bot)["first sync"]
    bot.start(tracker={"since": since}, answer_from=site.now())
    assert "about 10 reports" in findings(bot)["first sync"]
    bot.sync()
    assert "first sync" not in findings(bot)
    assert re.match("about (29|30|31)0 reports", findings(bot.start())["older reports"])


@over_http
def test_the_estimate_is_cheap_and_foretells_the_requests(site, bot):
    for _ in range(599):
        site.file("Old")
    tracker = bot.tracker
    tracker.account()
    before = site.requests
    foretold = tracker.count_in(Period()) * tracker.cost_in(Period()).requests
    assert site.requests - before <= 13
    before = site.requests
    list(tracker.changes(None))
    assert foretold == pytest.approx(site.requests - before, abs=4)


@only("jira-cloud")
def test_doctor_names_since_where_the_sync_is_long(site, bot):
    def answering(status, body):
        site.tamper = lambda path, reply: (status, body, {}) if "count" in path else reply
        return findings(bot.start(tracker={"requests_per_minute": 6000}))["first sync"]

    assert answering(200, {"count": 36_000_000}).startswith(
        "about 36,000,000 reports, in at least 2.0 h at 6,000 requests a minute; to start sooner,"
        " set tracker.since"
    )
    assert "gives no count" in answering(404, {"errorMessages": ["No such route."]})
    assert "could not be counted" in answering(503, {})


@only("bugzilla")
def test_bugzilla_is_counted_past_its_cap_unless_it_ignores_offsets(site, bot):
    site.server.cap = 5
    for _ in range(11):
        site.file("Old")
    assert "about 12 reports" in findings(bot)["first sync"]
    site.server.ignores_offset = True
    assert "gives no count" in findings(bot)["first sync"]


@only("local")
def test_doctor_says_where_answer_from_overrides_since(site, bot):
    site.advance(timedelta(days=1))
    assert "answer_from" in findings(bot.start(tracker={"since": site.now()}))["since"]
