"""The project's own format: one report a line."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from adapters.exports.record import BadRecord, Options, Record


def read(path: Path, options: Options) -> Iterator[Record | BadRecord]:
    import gzip

    with path.open("rb") as file:
        opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
    with opener(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            where = f"{path}, line {number}"
            try:
                if line.strip():
                    yield Record(where, msgspec.json.decode(line, type=dict), verbatim=True)
            except msgspec.DecodeError as error:
                yield BadRecord(where, str(error))
