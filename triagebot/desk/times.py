"""Times as people type and read them. All of them are in UTC unless they name a zone."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from triagebot.config.values import parse_duration
from triagebot.errors import UserError


def parse_time(typed: str, now: datetime, *, future: bool) -> datetime:
    """A date, a time, or a span from `now`. It must lie on the side of `now` that is asked for."""
    time = None
    with suppress(ValueError, OverflowError):
        time = now + parse_duration(typed) * (1 if future else -1)
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(typed)
        time = time.replace(tzinfo=time.tzinfo or UTC)
    if time is None:
        raise UserError(
            f"{typed!r} is not a time: write it as {now:%Y-%m-%d}, {now:%Y-%m-%dT%H:%M}, 12h or 2w"
        )
    if (time > now) != future:
        side, mend = ("past", "a later") if future else ("future", "an earlier")
        raise UserError(f"{typed} is in the {side} (it is now {stamp(now)}): give {mend} time")
    return time


def stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def age(time: datetime, now: datetime) -> str:
    """In the largest unit of which two have passed."""
    for unit, minutes in (("y", 525_600), ("mo", 43_800), ("d", 1440), ("h", 60)):
        if (count := (now - time) // timedelta(minutes=minutes)) >= 2:
            return f"{count} {unit}"
    return f"{max(0, (now - time) // timedelta(minutes=1))} min"
