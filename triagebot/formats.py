"""Numbers, times and names as people read them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


def percent(probability: float) -> str:
    """Never print 0% or 100%: no model is that sure."""
    return f"{min(max(probability, 0.01), 0.99):.0%}"


def share(part: int, whole: int) -> str:
    """Round such that some never turns into none, or most into all."""
    if 0 < part < whole / 100:
        return "<1%"
    return f"{min(part / whole, 0.99 if part < whole else 1):.0%}" if whole else "0%"


def out_of(part: int, whole: int, what: str = "") -> str:
    return f"{part:,} of {whole:,}{what} ({share(part, whole)})"


def stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def age(time: datetime, now: datetime) -> str:
    return span(now - time)


def span(length: timedelta) -> str:
    """Give a length of time in the largest unit of which it holds two."""
    for unit, minutes in (("y", 525_600), ("mo", 43_800), ("d", 1440), ("h", 60)):
        if (count := length // timedelta(minutes=minutes)) >= 2:
            return f"{count} {unit}"
    return f"{max(0, length // timedelta(minutes=1))} min"


def moment(time: datetime, now: datetime) -> str:
    """Give a time in the machine's zone, and how far it is from now."""
    seconds = abs((now - time).total_seconds())
    unit, size = next(((u, size) for u, size in _UNITS if seconds >= 2 * size), ("seconds", 1))
    span = "1 second" if 1 <= seconds < 2 else f"{seconds // size:.0f} {unit}"
    relative = f"in {span}" if time > now else f"{span} ago"
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z} ({relative})"


def person(display_name: str | None, *logins: str) -> str:
    others = ", ".join(login for login in logins if login != display_name)
    return f"{display_name} ({others})" if display_name and others else display_name or others


def listed(items: Sequence[str]) -> str:
    """Join the items as in "a, b and c"."""
    *others, last = items or [""]
    return f"{', '.join(others)} and {last}" if others else last
