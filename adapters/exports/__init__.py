"""Reads the files that trackers export and people make."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import get_type_hints

import msgspec

from adapters.exports import jsonl
from adapters.exports.record import BadRecord, ExportError, Options, Record
from adapters.report import Report

__all__ = ["BadRecord", "ExportError", "Options", "Record", "read_records", "read_reports"]

_TYPES = get_type_hints(Report)


def read_records(path: Path, options: Options) -> Iterator[Record | BadRecord]:
    for record in jsonl.read(path, options):
        if isinstance(record, Record):
            fields = {}
            for name, value in record.fields.items():
                if name in ("id", "duplicate_of") and isinstance(value, int):
                    value = str(value)
                if value is None and name in ("labels", "links", "comments"):
                    value = ()
                if name in _TYPES:
                    plain = value is None or _TYPES[name] == str | None
                    fields[name] = value if plain else msgspec.convert(value, _TYPES[name])
            record.fields = fields
        yield record


def read_reports(
    path: Path, options: Options | None = None, *, now: datetime | None = None
) -> list[Report]:
    """The file's unrestricted reports. With `now`, they need neither an id nor a filing time."""
    reports = []
    for record in read_records(path, options or Options()):
        if isinstance(record, BadRecord):
            raise record
        reports.append(record.report(record.fields))
    return [report for report in reports if not report.restricted]
