"""The inverted index: which reports hold a word."""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array, Ragged, spans
from triagebot.features.text import terms
from triagebot.features.text.terms import Kind

_WORDS = 1 << terms.HASH_BITS
_TITLE_BOOST = 2  # a word of the summary counts as this many more
_LARGEST_MERGE = 2000  # reports; it bounds the pause that one new report can cause
_LARGEST_SEGMENT = 15_000  # it bounds the memory that building one takes


def word_weights(term_counts: Array, owners: Array, size: int) -> tuple[Array, Array, Array]:
    """Weigh the words of `size` documents laid end to end, by log counts at unit length.

    `owners` gives each term's document. The result is the owners, the words and the weights, each
    of shape (words,). The IDF is left to the query, since it changes with time.
    """
    keys = owners << terms.HASH_BITS | terms.ids(term_counts) % _WORDS
    is_word, is_title = (terms.kinds(term_counts) == kind for kind in (Kind.WORD, Kind.TITLE))
    counts = terms.counts(term_counts[is_word]).astype(np.float32)
    counts[np.searchsorted(keys[is_word], keys[is_title])] += _TITLE_BOOST
    weights, owners = 1 + np.log(counts), owners[is_word]
    weights /= np.sqrt(np.bincount(owners, weights**2, size))[owners]
    return owners, keys[is_word] % _WORDS, weights


def word_weights_of(term_counts: Array) -> tuple[Array, Array]:
    return word_weights(term_counts, np.zeros(len(term_counts), np.int64), 1)[1:]


class Segment(Struct, frozen=True):
    """Lists, for each word, the reports among `rows` that hold it, and its weights there."""

    rows: np.ndarray
    _words: np.ndarray
    _starts: np.ndarray
    _owners: np.ndarray  # positions in `rows`
    _weights: np.ndarray

    @classmethod
    def of(cls, documents: Ragged, rows: Array) -> "Segment":
        owners, words, weights = word_weights(*documents.gather(rows), len(rows))
        order = np.argsort(words)
        starts = np.flatnonzero(np.diff(words[order], prepend=-1))
        # A last word that nobody asks for, so that no search runs off the end.
        distinct = np.append(words[order[starts]], _WORDS)
        starts = np.append(starts, [len(words)] * 2)
        return cls(rows, distinct, starts, owners[order].astype(np.uint16), weights[order])

    def scores(self, words: Array, weights: Array) -> Array:
        places = self._words.searchsorted(words)
        starts = self._starts[places]
        lengths = (self._starts[places + 1] - starts) * (self._words[places] == words)
        found = spans(starts, lengths)
        products = self._weights[found] * np.repeat(weights, lengths)
        return np.bincount(self._owners[found], products, len(self.rows))


class Postings:
    """Indexes words in segments. New and changed reports get one that overrides older ones.

    Segments of like size are merged, so that they stay few and nothing is ever rebuilt whole.
    """

    def __init__(self, documents: Ragged, segments: list[Segment]) -> None:
        self._documents = documents
        self._segments = segments
        self._unfiled: set[int] = set()

    def note(self, rows: Array) -> None:
        self._unfiled.update(rows.tolist())

    def scores(self, words: Array, weights: Array, size: int) -> Array:
        """Return the dot product of this query with each report, of shape (size,)."""
        self.flush()
        scores = np.zeros(size, np.float32)
        for segment in self._segments:
            scores[segment.rows] = segment.scores(words, weights)
        return scores

    def flush(self) -> None:
        """Index the reports that have been noted since the last call."""
        if not self._unfiled:
            return
        rows, self._unfiled = np.array(sorted(self._unfiled)), set()
        while self._segments and len(self._segments[-1].rows) <= min(len(rows), _LARGEST_MERGE / 2):
            rows = np.union1d(self._segments.pop().rows, rows)
        for start in range(0, len(rows), _LARGEST_SEGMENT):
            part = rows[start : start + _LARGEST_SEGMENT]
            self._segments.append(Segment.of(self._documents, part))
