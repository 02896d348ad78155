"""Builds JQL in which values stay values."""

import re
from collections.abc import Iterable
from datetime import datetime

from adapters.period import Period

_STRING_OR_ORDER = re.compile(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?P<order>\border\s+by\b.*)""", re.I | re.S
)


def quoted(value: str) -> str:
    """Always needed: a project key can be a reserved word, such as IN or SET."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def in_projects(keys: Iterable[str]) -> str:
    """No keys means all projects, said so because Cloud refuses a query with no restriction."""
    listed = ", ".join(map(quoted, keys))
    return f"project IN ({listed})" if listed else "project IS NOT EMPTY"


def in_period(clause: str, period: Period) -> str:
    """Add the period's bounds, each widened to a whole minute."""
    if period.start:
        clause += f" AND created >= {epoch_minute(period.start)}"
    if period.end:
        clause += f" AND created < {epoch_minute(period.end) + 60_000}"
    if period.changed_from:
        clause += f" AND updated >= {epoch_minute(period.changed_from)}"
    return clause


def epoch_minute(time: datetime) -> int:
    """Epoch milliseconds, which JQL reads free of time zones, cut to the minute that it honours."""
    return max(0, int(time.timestamp())) // 60 * 60_000


def with_ids(ids: Iterable[str]) -> str:
    """A number is an id. Anything else is a key, which is all that some exports have."""
    return f"id IN ({', '.join(id if id.isdecimal() else quoted(id) for id in ids)})"


def narrowed(clause: str, query: str) -> str:
    """Both must hold. A saved filter's ORDER BY is dropped, since it cannot be in brackets."""
    condition = _STRING_OR_ORDER.sub(lambda found: "" if found["order"] else found[0], query)
    return f"{clause} AND ({condition.strip()})" if condition.strip() else clause
