"""Every report's short fields, by row."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

import msgspec
import numpy as np
from msgspec.structs import replace

from adapters.report import Report
from triagebot.arrays import Array, Ragged

_MOST_DECODED = 40_000  # more than a training learns from
_decode = msgspec.json.Decoder(Report).decode


class ReportRows(Mapping[int, Report]):
    """Holds reports without their long parts, and decodes each only when it is asked for."""

    def __init__(self, encoded: Ragged) -> None:
        self.encoded = encoded
        self._report = lru_cache(_MOST_DECODED)(partial(_report, encoded))

    def __getitem__(self, row: int) -> Report:
        return self._report(row)

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self.encoded.lengths).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self.encoded.lengths))

    def put(self, rows: Array, reports: Sequence[Report | None]) -> None:
        """Set these rows. None empties one."""
        self.encoded.put_bytes(rows, [_encode(report) if report else b"" for report in reports])
        self._report.cache_clear()


def _encode(report: Report) -> bytes:
    slim = replace(report, description=None, comments=(), history=None, labels=(), links=())
    return msgspec.json.encode(slim)


def _report(encoded: Ragged, row: int) -> Report:
    if row >= len(encoded.lengths) or not len(content := encoded[row]):
        raise KeyError(row)
    return _decode(content.data)
