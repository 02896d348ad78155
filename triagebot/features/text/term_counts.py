"""Every report's terms, and how common each term was at any moment."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from triagebot.arrays import Array, Growing, Ragged, growing, ragged
from triagebot.features.text import terms
from triagebot.features.text.order import Older

_CHUNK = 20_000  # rows counted at a time, to bound memory


class TermCounts(Struct, dict=True):
    """Holds each report's terms, and their document frequencies over the reports last chosen."""

    rows: Ragged = ragged(np.uint32)
    _counted: Growing = growing(bool)
    _doc_freq: np.ndarray = field(default_factory=lambda: np.zeros(terms.SPACE, np.int32))
    _total: int = 0

    def __post_init__(self) -> None:
        self._last: Older | None = None
        self._marks: Array = np.zeros(terms.SPACE, bool)

    def put(self, rows: Array, documents: Sequence[bytes]) -> None:
        counted = self._counted.reach(rows.max(initial=-1) + 1)
        self._count(rows[counted[rows]], -1)
        self._last = None
        self.rows.put_bytes(rows, documents)

    def count_only(self, older: Older) -> None:
        """Count terms over these reports alone. A small step in time costs little."""
        if self._last is not None and self._last.order is older.order:
            if self._last.size == older.size:
                return
            self._count(older.order[self._last.size : older.size], 1)
            self._count(older.order[older.size : self._last.size], -1)
        else:
            counted = self._counted.values
            wanted = np.zeros_like(counted)
            wanted[older.rows] = True
            self._count(np.flatnonzero(wanted & ~counted), 1)
            self._count(np.flatnonzero(counted & ~wanted), -1)
        self._last = older

    def doc_freq(self, ids: Array) -> Array:
        """Return how many of the counted reports hold each term."""
        return self._doc_freq.take(ids)

    def idf(self, ids: Array) -> Array:
        """Return each term's smoothed inverse document frequency."""
        idf: Array = np.log((self._total + 2) / (self.doc_freq(ids).astype(np.float32) + 1))
        return idf

    def among(self, ids: Array, wanted: Array) -> Array:
        """Do what `np.isin` does, without setting up its table each time."""
        self._marks[wanted] = True
        found = self._marks.take(ids)
        self._marks[wanted] = False
        return found

    def _count(self, rows: Array, step: int) -> None:
        for start in range(0, len(rows), _CHUNK):
            term_counts, _ = self.rows.gather(rows[start : start + _CHUNK])
            np.add.at(self._doc_freq, terms.ids(term_counts), np.int32(step))
        self._counted.values[rows] = step > 0
        self._total += step * len(rows)
