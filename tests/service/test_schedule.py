import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.configs import make_config
from triagebot.errors import UserError
from triagebot.service.records import LAST_TRAINING, Training
from triagebot.service.schedule import current_schedule, next_run, override_schedule
from triagebot.storage.ledger import Ledger

WEDNESDAY = datetime(2026, 7, 1, 12).astimezone()  # schedules are in the server's time zone


def runs(cron, count):
    times = [WEDNESDAY]
    for _ in range(count):
        times.append(next_run(cron, times[-1]))
    return [f"{time:%a %d}" for time in times[1:]]


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("30 3 * * 0", ["Sun 05", "Sun 12"]),
        ("30 3 * * 7", ["Sun 05", "Sun 12"]),
        ("30 3 * * 1", ["Mon 06", "Mon 13"]),
        ("30 3 * * 1-5", ["Thu 02", "Fri 03", "Mon 06"]),
        ("30 3 * * 5-7", ["Fri 03", "Sat 04", "Sun 05", "Fri 10"]),
        ("30 3 * * 0-1", ["Sun 05", "Mon 06", "Sun 12"]),
        ("30 3 * * SAT-sun", ["Sat 04", "Sun 05", "Sat 11"]),
        ("30 3 * * */2", ["Thu 02", "Sat 04", "Sun 05", "Tue 07"]),
        ("30 3 * * mon,4", ["Thu 02", "Mon 06"]),
        ("30 3 3 * 1", ["Fri 03", "Mon 06"]),  # with both given, either is enough
        ("@weekly", ["Sun 05"]),
    ],
)
def test_days_mean_what_they_mean_in_a_crontab(cron, expected):
    assert runs(cron, len(expected)) == expected


@pytest.mark.parametrize(
    "cron", ["", "daily", "* * * *", "61 3 * * *", "0 3 * * 8", "0 3 30 2 *", "*/0 * * * *"]
)
def test_a_schedule_that_cannot_run_is_refused(cron):
    with pytest.raises(UserError, match="five crontab fields"):
        next_run(cron, WEDNESDAY)


def test_an_override_counts_from_when_it_was_set_until_it_is_reset(tmp_path):
    config, ledger = make_config(), Ledger(tmp_path)
    trained = WEDNESDAY.astimezone(UTC)
    LAST_TRAINING.write(ledger, Training(trained, "v1", "promoted"))
    now = trained + timedelta(days=3)
    missed = current_schedule(config, ledger, now).due
    assert missed == WEDNESDAY.replace(day=2, hour=3, minute=30)

    override_schedule(ledger, "0 * * * *", now)
    assert current_schedule(config, ledger, now).due == now + timedelta(hours=1)
    override_schedule(ledger, "off", now)
    assert current_schedule(config, ledger, now).due is None
    override_schedule(ledger, None, now)
    assert current_schedule(config, ledger, now).due == missed


@pytest.fixture
def zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(("name", "hour"), [("UTC0", 3), (":UTC", 3), ("EST5", 8)])
def test_the_zone_may_be_given_in_any_form_that_the_system_knows(zone, name, hour):
    zone(name)
    midnight = datetime(2026, 7, 1, tzinfo=UTC)
    assert next_run("30 3 * * *", midnight) == midnight.replace(hour=hour, minute=30)


@pytest.mark.parametrize("day", [datetime(2026, 3, 28, 12), datetime(2026, 10, 24, 12)])  # noqa: DTZ001
def test_a_daily_run_in_the_skipped_or_repeated_hour_comes_once(zone, day):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    first = next_run("30 2 * * *", day.replace(tzinfo=UTC))
    for lasting in timedelta(seconds=5), timedelta(minutes=45):
        second = next_run("30 2 * * *", first + lasting)
        assert [run.astimezone().day - day.day for run in (first, second)] == [1, 2]
