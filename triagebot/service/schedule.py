"""When the next retraining is due. The syntax is crontab's, in the server's time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from apscheduler.triggers.cron import CronTrigger

from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.service.records import LAST_TRAINING, SCHEDULE, ScheduleOverride
from triagebot.storage.ledger import Ledger

OFF = "off"
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


@dataclass(frozen=True)
class Schedule:
    cron: str
    overridden: bool  # set by command, over the config
    due: datetime | None  # in the past where a run was missed; None where it is off

    def __str__(self) -> str:
        return self.cron + (" (set by command, overriding the config)" if self.overridden else "")


def current_schedule(config: Config, ledger: Ledger, now: datetime) -> Schedule:
    """Counts from the last training that ended, so a run that was missed or cut short stays due."""
    override = SCHEDULE.read(ledger)
    cron = override.cron if override else config.schedule.retrain
    if last := LAST_TRAINING.read(ledger):
        due = next_run(cron, max(mark.time for mark in (override, last) if mark))
    else:
        due = next_run(cron, now) and now
    return Schedule(cron, bool(override), due)


def override_schedule(ledger: Ledger, cron: str | None, now: datetime) -> None:
    """None goes back to the config's."""
    if cron is not None:
        next_run(cron, now)  # refuses a bad one
    SCHEDULE.write(ledger, None if cron is None else ScheduleOverride(now, cron))


def next_run(cron: str, after: datetime) -> datetime | None:
    """None if the schedule is off. One that cannot be read, or never comes round, is refused."""
    if cron == OFF:
        return None
    try:
        start = after + timedelta(microseconds=1)
        runs: list[datetime] = [t.get_next_fire_time(None, start) for t in _triggers(cron)]
        if not any(runs):
            raise ValueError("there is no such date")
    except ValueError as error:
        raise UserError(
            f"the retraining schedule {cron!r} is not valid ({error}): "
            'give five crontab fields, such as "30 3 * * 0", or "off"'
        ) from None
    return min(filter(None, runs)).astimezone(after.tzinfo)


def _triggers(cron: str) -> list[CronTrigger]:
    fields = _NICKNAMES.get(cron, cron).lower().split()
    if len(fields) != 5:
        raise ValueError("it needs minute, hour, day, month and weekday")
    minute, hour, day, month, weekday = fields
    days = [{"day": day}, {"day_of_week": _weekday_names(weekday)}]
    if day.startswith("*") or weekday.startswith("*"):  # else cron runs when either one matches
        days = [days[0] | days[1]]
    return [CronTrigger(minute=minute, hour=hour, month=month, **which) for which in days]


def _weekday_names(field: str) -> str:
    """APScheduler counts from Monday and crontab from Sunday, so hand over names, not numbers."""
    for number, name in enumerate(_DAYS):
        field = field.replace(name, str(number))
    numbers: list[int] = []
    for part in field.replace("*", "0-6").split(","):
        found = re.fullmatch(r"([0-7])(?:-([0-7])(?:/([1-7]))?)?", part)
        if not found:
            raise ValueError("weekdays run from 0 (Sunday) to 7, or sun to sat")
        first, last = int(found[1]), int(found[2] or found[1])
        numbers += range(first, last + (1 if first <= last else 8), int(found[3] or 1))
    return ",".join(_DAYS[number % 7] for number in numbers)
