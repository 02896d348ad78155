"""What every reader yields, and what it may be told."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal

from adapters.report import Report
from adapters.settings import TrackerSettings
from adapters.tracker import TrackerError

DateOrder = Literal["dmy", "mdy", "ymd"]

_HINTS = {
    "id": ": fill it in, or name its column with `import --column HEADER=id`",
    "created": ": add the filing time, name its column with `import --column "
    "HEADER=created`, or give one time for all with `import --created DATE`",
    "summary": ": fill it in, or name its column with `import --column HEADER=summary`",
}


class ExportError(TrackerError):
    """The file cannot be read on."""


class BadRecord(ExportError):
    """One report is at fault. The others can still be read."""

    def __init__(self, where: str, problem: object) -> None:
        super().__init__(f"{where}: {problem}")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a file does not say about itself."""

    encoding: str | None = None
    date_order: DateOrder | None = None
    timezone: tzinfo | None = None
    columns: dict[str, str] = field(default_factory=dict)  # a CSV header -> a report's field
    created: datetime | None = None  # for new reports that come without a filing time
    tracker: TrackerSettings = field(default_factory=TrackerSettings)


@dataclass(slots=True)
class Record:
    """What one export says of one report. An absent field is unknown; None means empty."""

    where: str  # the file and line
    fields: dict[str, Any]  # none at all for an id that the tracker did not know
    from_table: bool = False
    verbatim: bool = False  # the project's own JSON, which replaces whatever is stored
    rough: frozenset[str] = frozenset()  # fields that may fill a gap, but never replace a value
    updated: datetime | None = None  # the report's last change, where the export tells
    zone_assumed: bool = False
    aliases: bool = False  # it names people otherwise than the tracker's API may

    def report(self, fields: dict[str, Any]) -> Report:
        """The report made of `fields`: this record's, and whatever else is known."""
        for name, advice in _HINTS.items():
            if fields.get(name) is None:
                hint = advice if self.from_table else ", and a new report needs it"
                raise BadRecord(self.where, f"{name} is missing{hint}")
        return Report(**fields)


def shown(value: object) -> str:
    """Enough of a value to find it by, on one line."""
    text = repr(value[:60] if isinstance(value, str) else value)
    return text if len(text) <= 50 else f"{text[:50]}..."
