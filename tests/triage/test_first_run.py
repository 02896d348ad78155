"""What the first run logs while it syncs and waits for a model."""

from structlog.testing import capture_logs

from tests.fakes.bugzilla_fixtures import site_fixture

site = site_fixture("bugzilla")


def test_the_first_sync_tells_how_far_it_has_come(site, bot):
    for _ in range(1100):
        site.file("Crash")
    with capture_logs() as logs:
        bot.sync()
        bot.sync()
    assert [line["read"] for line in logs if line["event"] == "reading the tracker"] == [100, 1000]


def test_reports_that_wait_for_a_model_share_one_line(site, bot):
    bot.engine.card = None
    for _ in range(20):
        site.file("Crash")
    with capture_logs() as logs:
        bot.poll()
        bot.poll()
    assert [line.get("reports") for line in logs if "model" in line["event"]] == [20]
