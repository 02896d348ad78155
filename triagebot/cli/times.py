"""Times as people type them. They are in UTC unless they name a zone."""

from contextlib import suppress
from datetime import UTC, datetime

from triagebot.config.values import parse_duration
from triagebot.errors import UserError
from triagebot.formats import stamp


def parse_time(typed: str, now: datetime, *, future: bool | None) -> datetime:
    """A date, a time, or a span from `now`. Unless `future` is None, it must lie on that side."""
    time = None
    with suppress(ValueError, OverflowError):
        time = now + parse_duration(typed) * (-1 if future is False else 1)
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(typed)
        time = time.replace(tzinfo=time.tzinfo or UTC)
    if time is None:
        raise UserError(
            f"{typed!r} is not a time: write it as {now:%Y-%m-%d}, {now:%Y-%m-%dT%H:%M}, 12h or 2w"
        )
    if future is not None and (time > now) != future:
        side, hint = ("past", "a later") if future else ("future", "an earlier")
        raise UserError(f"{typed} is in the {side} (it is now {stamp(now)}): give {hint} time")
    return time
