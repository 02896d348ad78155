"""What the first run logs while it syncs and waits for a model."""

import pytest
from structlog.testing import capture_logs

from tests.fakes.bugzilla_fixtures import site_fixture

site = site_fixture("bugzilla")


def test_the_first_sync_tells_how_far_it_has_come(site, bot):
    for _ in range(1100):
        site.file("Crash")
    with capture_logs() as logs:
        bot.sync()
        bot.sync()
    lines = [line for line in logs if line["event"] == "reading the tracker"]
    assert [line["read"] for line in lines] == [100, 1000]
    assert lines[1]["of_about"] == pytest.approx(1100, rel=0.05) and lines[1]["left"]


def test_a_slow_sync_speaks_more_often_and_counts_on_after_a_restart(site, bot, monkeypatch):
    monkeypatch.setattr("triagebot.ingest.progress._LONGEST_SILENCE", 0)
    for _ in range(299):
        site.file("Crash")
    with capture_logs() as logs:
        bot.sync(stopping=lambda: True)
        bot.sync()
    assert [line["read"] for line in logs if "read" in line] == [100, 200, 300]


def test_reports_that_wait_for_a_model_share_one_line(site, bot):
    bot.engine.card = None
    for _ in range(20):
        site.file("Crash")
    with capture_logs() as logs:
        bot.poll()
        bot.poll()
    assert [line.get("reports") for line in logs if "model" in line["event"]] == [20]
