"""Reads the files that trackers export and people make."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

from adapters.exports import formats
from adapters.exports.merging import merged
from adapters.exports.record import BadRecord, ExportError, Options, Record
from adapters.exports.source import Source
from adapters.exports.times import Times
from adapters.exports.values import IdSpellings, typed
from adapters.report import Report

__all__ = ["BadRecord", "ExportError", "Options", "Record", "read_records", "read_reports"]


def read_records(
    path: Path, options: Options, notes: set[str] | None = None
) -> Iterator[Record | BadRecord]:
    """Stream a file of any format. What had to be assumed or left out is added to `notes`."""
    notes = set() if notes is None else notes
    with _explained(path, options), _rereadable(path) as file:

        def look_ahead(scout: Times) -> Iterator[Record | BadRecord]:
            return _checked(replace(source, times=scout))

        times = Times(str(path), options, notes, look_ahead)
        source = Source(str(path), file, options, times, notes)
        record = None
        for record in _checked(source):
            yield record
        if record is None:
            notes.add("the file holds no reports")


def read_reports(
    path: Path, options: Options | None = None, *, now: datetime | None = None
) -> list[Report]:
    """The file's unrestricted reports. With `now`, they need neither an id nor a filing time."""
    reports: dict[str, Report] = {}
    restricted = set()
    notes: set[str] = set()
    for number, record in enumerate(read_records(path, options or Options(), notes), 1):
        if isinstance(record, BadRecord):
            raise record
        if record.fields.get("restricted"):
            restricted.add(record.fields.get("id"))
            notes.add("restricted reports were left out")
        elif record.fields:
            fields = merged(reports.get(record.fields.get("id", "")), record)
            if now:
                fields["id"] = fields.get("id") or f"{path.name}:{number}"
                fields["created"] = fields.get("created") or now
            report = record.report(fields)
            reports[report.id] = report
    for note in sorted(notes):
        _say_once(f"{path}: {note}")
    return [report for report in reports.values() if report.id not in restricted]


def _checked(source: Source) -> Iterator[Record | BadRecord]:
    assumed, spellings = 0, IdSpellings(source.name)
    for record in formats.read(source):
        if isinstance(record, Record):
            try:
                written = record.fields.get("id")
                record.fields = typed(record.fields, source.times)
                spellings.check(record.fields.get("id"), written, record.where)
            except ValueError as error:
                yield BadRecord(record.where, error)
                continue
            if not record.verbatim and (text := record.fields.get("description")):
                record.fields["description"] = text.replace("\r\n", "\n").strip() or None
            record.zone_assumed = source.times.zones_assumed > assumed
        assumed = source.times.zones_assumed
        yield record


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A file is opened more than once, which a pipe does not allow."""
    if path.is_file():
        yield path
        return
    with path.open("rb") as pipe, NamedTemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


@contextmanager
def _explained(path: Path, options: Options) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise ExportError(
            f"{path}: not {options.encoding or 'UTF-8'} text: save it as UTF-8, or name its "
            "encoding with `import --encoding`, such as cp1252 or utf-16"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ExportError(f"{path}: the gzip file is damaged or cut off: copy it again") from None
    except OSError as error:
        raise ExportError(f"{path}: cannot be read: {error.strerror}") from None


@cache
def _say_once(note: str) -> None:
    """The local tracker reads its file at every poll."""
    import structlog

    structlog.get_logger().warning(note)
