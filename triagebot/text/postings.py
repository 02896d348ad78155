"""The inverted index: which reports hold a word."""

import numpy as np
from scipy import sparse

from triagebot.arrays import Array, Ragged, spans
from triagebot.text import terms
from triagebot.text.terms import Kind

_WORDS = 1 << terms.HASH_BITS
_TITLE_BOOST = 2  # a word of the summary counts as this many more
_LARGEST_MERGE = 2000  # reports; it bounds the pause that one new report can cause
_CHUNK = 5000


def word_weights(bag: Array, owners: Array, size: int) -> tuple[Array, Array, Array]:
    """Owners, words and weights: log counts at unit length, for `size` bags laid end to end.

    Rarity is left to the query, since it changes with time.
    """
    keys = owners << terms.HASH_BITS | terms.ids(bag) % _WORDS
    is_word, is_title = (terms.kinds(bag) == kind for kind in (Kind.WORD, Kind.TITLE))
    counts = terms.counts(bag[is_word]).astype(np.float32)
    counts[np.searchsorted(keys[is_word], keys[is_title])] += _TITLE_BOOST
    weights, owners = 1 + np.log(counts), owners[is_word]
    weights /= np.sqrt(np.bincount(owners, weights**2, size))[owners]
    return owners, keys[is_word] % _WORDS, weights


def word_weights_of(bag: Array) -> tuple[Array, Array]:
    return word_weights(bag, np.zeros(len(bag), np.int64), 1)[1:]


def _word_matrix(bags: Ragged, rows: Array) -> sparse.csr_array:
    blocks = []
    for chunk in np.array_split(rows, len(rows) // _CHUNK + 1):
        owners, words, weights = word_weights(*bags.gather(chunk), len(chunk))
        starts = np.searchsorted(owners, np.arange(len(chunk) + 1)).astype(np.int32)
        blocks.append(
            sparse.csr_array((weights, words.astype(np.int32), starts), (len(chunk), _WORDS))
        )
    return sparse.vstack(blocks, format="csr")


class Postings:
    """New and changed reports are filed in a segment of their own, which overrides older ones.

    Segments of like size are merged, so that they stay few and nothing is ever rebuilt whole.
    """

    def __init__(self, bags: Ragged) -> None:
        self._bags = bags
        self._segments: list[_Segment] = []
        self._unfiled: set[int] = set()

    def note(self, rows: Array) -> None:
        self._unfiled.update(rows.tolist())

    def scores(self, words: Array, weights: Array, size: int) -> Array:
        """The dot product of this query with each of the `size` reports."""
        if self._unfiled:
            self._file()
        scores = np.zeros(size, np.float32)
        for segment in self._segments:
            scores[segment.rows] = segment.scores(words, weights)
        return scores

    def _file(self) -> None:
        rows, self._unfiled = np.array(sorted(self._unfiled)), set()
        while self._segments and len(self._segments[-1].rows) <= min(len(rows), _LARGEST_MERGE / 2):
            rows = np.union1d(self._segments.pop().rows, rows)
        self._segments.append(_Segment(self._bags, rows))


class _Segment:
    def __init__(self, bags: Ragged, rows: Array) -> None:
        self.rows = rows
        by_report = _word_matrix(bags, rows)
        held = np.zeros(_WORDS + 1, bool)
        held[by_report.indices] = held[_WORDS] = True  # one past all, so that no search runs off
        self._words = np.flatnonzero(held)
        column = np.empty(_WORDS + 1, np.int32)
        column[self._words] = np.arange(len(self._words))
        parts = by_report.data, column[by_report.indices], by_report.indptr
        self._by_word = sparse.csr_array(parts, (len(rows), len(self._words))).tocsc()

    def scores(self, words: Array, weights: Array) -> Array:
        columns = self._words.searchsorted(words)
        starts = self._by_word.indptr[columns]
        lengths = (self._by_word.indptr[columns + 1] - starts) * (self._words[columns] == words)
        found = spans(starts, lengths)
        products = self._by_word.data[found] * np.repeat(weights, lengths)
        return np.bincount(self._by_word.indices[found], products, len(self.rows))
