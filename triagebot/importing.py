"""Stores exports in the history."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from adapters.exports import BadRecord, Options, read_records
from adapters.report import Report
from triagebot.storage.history import History


def import_file(history: History, path: Path, options: Options) -> Counter[str]:
    def reports() -> Iterator[Report]:
        for record in read_records(path, options):
            if isinstance(record, BadRecord):
                raise record
            stored = history.get(record.fields["id"])
            yield record.report((asdict(stored) if stored else {}) | record.fields)

    return history.store(reports())
