"""When the next retraining is due. The syntax is crontab's, in the server's time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from cronsim import CronSim, CronSimError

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
_CLOCK_SLACK = timedelta(days=1)  # a record from further in the future is from a wrong clock


@dataclass(frozen=True)
class Schedule:
    """The retraining schedule in force."""

    cron: str
    overridden: bool  # set by command, over the config
    due: datetime | None  # in the past where a run was missed; None where it is off

    def __str__(self) -> str:
        return self.cron + (" (set by command, overriding the config)" if self.overridden else "")


def current_schedule(config: Config, ledger: Ledger, now: datetime) -> Schedule:
    """Counts from the last training that ended, so a run that was missed or cut short stays due."""
    override = SCHEDULE.read(ledger)
    cron = override.cron if override else config.schedule.retrain
    last = LAST_TRAINING.read(ledger)
    marks = [mark.time for mark in (last, override) if mark and mark.time <= now + _CLOCK_SLACK]
    trained = last is not None and last.time in marks
    due = next_run(cron, max(marks)) if trained else next_run(cron, now) and now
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
    fields = _NICKNAMES.get(cron, cron).lower().split()
    try:
        if len(fields) != 5:
            raise CronSimError("it needs minute, hour, day, month and weekday")
        fields[4] = re.sub(r"(?<=[1-6a-z]-)(sun|0)", "7", fields[4]).replace("sun-7", "sun")
        # Local times without a zone: the C library then reads $TZ in any form, and a time in the
        # repeated autumn hour means its first pass only.
        for local in CronSim(" ".join(fields), after.astimezone().replace(tzinfo=None)):
            if (run := local.astimezone(after.tzinfo)) > after:
                return run
        raise CronSimError("there is no such date")
    except CronSimError as error:
        raise UserError(
            f"the retraining schedule {cron!r} is not valid ({str(error).lower()}): "
            'give five crontab fields, such as "30 3 * * 0", or "off"'
        ) from None
