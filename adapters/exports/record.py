"""What every reader yields, what it may be told, and the limits that it keeps to."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal

from adapters.report import Report
from adapters.settings import TrackerSettings
from adapters.tracker import TrackerError

MIB = 2**20
MAX_FIELD = 16 * MIB  # characters in one cell or element
MAX_RECORD = 64 * MIB  # characters in one row, line or XML report
MAX_DOCUMENT = 256 * MIB  # characters in a JSON document, which cannot be streamed
MAX_DEPTH = 200

FIELDS = frozenset(Report.__struct_fields__)
REQUIRED = ("id", "created", "summary")

DateOrder = Literal["dmy", "mdy", "ymd"]


class ExportError(TrackerError):
    """The file cannot be read on."""


class BadRecord(ExportError):
    """One report is at fault. The others can still be read."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where}: {problem}")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a file does not say about itself."""

    encoding: str | None = None
    date_order: DateOrder | None = None
    timezone: tzinfo | None = None
    columns: dict[str, str] = field(default_factory=dict)  # a CSV header -> our field
    created: datetime | None = None  # for reports that have no filing time
    tracker: TrackerSettings = field(default_factory=TrackerSettings)

    @property
    def zone(self) -> tzinfo:
        return self.timezone or UTC


@dataclass(slots=True)
class Record:
    """What one export says of one report. An absent field is unknown; None means empty."""

    where: str  # the file and line
    fields: dict[str, Any]
    verbatim: bool = False  # the project's own format: its lists and names replace the stored ones
    rough: frozenset[str] = frozenset()  # fields that may fill a gap, but never replace a value
    updated: Any = None  # the report's last change, where the export tells
    zone_assumed: bool = False

    def report(self, fields: dict[str, Any]) -> Report:
        """The report made of `fields`: this record's, and whatever else is known."""
        for name in REQUIRED:
            if fields.get(name) is None:
                raise BadRecord(self.where, f"{name} is missing")
        return Report(**fields)
