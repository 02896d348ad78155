"""The readers' options, from the words that a user types."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import cast, get_args
from zoneinfo import ZoneInfo

from adapters.exports.names import TABLE_FIELDS
from adapters.exports.record import DateOrder, ExportError, Options
from adapters.exports.times import Times
from adapters.settings import TrackerSettings

_COLUMNS = TABLE_FIELDS | {"security_level"}


def parse_options(
    tracker: TrackerSettings,
    *,
    encoding: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    columns: Iterable[str] = (),
    created: str | None = None,
) -> Options:
    if date_order not in (None, *get_args(DateOrder)):
        raise ExportError("--date-order must be dmy, mdy or ymd")
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise ExportError(f"--encoding {encoding} is unknown: try cp1252 or utf-16") from None
    options = Options(
        encoding=encoding,
        date_order=cast(DateOrder | None, date_order),
        timezone=_zone(timezone) if timezone else None,
        columns=dict(map(_column, columns)),
        tracker=tracker,
    )
    times = Times("--created", options, set(), look_ahead=lambda _: ())
    try:
        return replace(options, created=times.parse_any(created, "--created"))
    except ValueError as error:
        raise ExportError(str(error)) from None


def _zone(name: str) -> tzinfo | None:
    with suppress(ValueError):
        return datetime.strptime(name, "%z").tzinfo
    with suppress(LookupError, ValueError, OSError):
        return ZoneInfo(name)
    raise ExportError(f"--timezone {name} is unknown: give one such as Europe/Paris, or +01:00")


def _column(assignment: str) -> tuple[str, str]:
    header, _, name = assignment.rpartition("=")
    if not header or name.strip().lower() not in _COLUMNS:
        fields = ", ".join(sorted(_COLUMNS))
        raise ExportError(f"--column {assignment} must be HEADER=FIELD, with one of {fields}")
    return header, name.strip().lower()
