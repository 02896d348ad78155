"""One file that is being read."""

import gzip
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from adapters.exports.limits import MAX_RECORD, check_size
from adapters.exports.names import meaning, plain
from adapters.exports.record import Options, shown
from adapters.exports.times import Times

_MOST_NOTES = 12


@dataclass(frozen=True)
class Source:
    """An export file that is being read."""

    name: str
    path: Path
    options: Options
    times: Times
    notes: set[str]  # what was assumed or left out, for the user to see

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def column(self, header: str) -> str | None:
        """The field that a column holds."""
        for title, name in self.options.columns.items():
            if plain(title) == plain(header):
                return "groups" if name == "security_level" else name
        return meaning(header)

    def leave_out(self, name: str, why: str = "it is no field of a report") -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes.add(f"{shown(name)} was not read: {why}")

    def open_bytes(self) -> IO[bytes]:
        with self.path.open("rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
        return cast(IO[bytes], gzip.open(self.path)) if gzipped else self.path.open("rb")

    def open_text(self, errors: str = "strict") -> IO[str]:
        return io.TextIOWrapper(self.open_bytes(), self.options.encoding or "utf-8-sig", errors)

    def lines(self, separators: str) -> Iterator[str]:
        with self.open_text() as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), ""), 1):
                check_size(self.at(number), line, separators)
                yield line
