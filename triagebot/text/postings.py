"""The inverted index: which reports hold a word."""

import numpy as np
from scipy import sparse

from triagebot.arrays import Array, Ragged, spans
from triagebot.text import terms
from triagebot.text.terms import Kind

_WORDS = 1 << terms.HASH_BITS
_TITLE_BOOST = 2  # a word of the summary counts as this many more
_MAX_FRESH = 500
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


def word_matrix(bags: Ragged, rows: Array) -> sparse.csr_array:
    blocks = []
    for chunk in np.array_split(rows, len(rows) // _CHUNK + 1):
        owners, words, weights = word_weights(*bags.gather(chunk), len(chunk))
        starts = np.searchsorted(owners, np.arange(len(chunk) + 1)).astype(np.int32)
        blocks.append(
            sparse.csr_array((weights, words.astype(np.int32), starts), (len(chunk), _WORDS))
        )
    return sparse.vstack(blocks, format="csr")


class Postings:
    """New and changed reports are scanned one by one until enough have gathered to file them."""

    def __init__(self, bags: Ragged) -> None:
        self._bags = bags
        self._filed = sparse.csc_array((0, _WORDS), dtype=np.float32)
        self._fresh: set[int] = set()
        self._fresh_weights: tuple[Array, sparse.csr_array] | None = None

    def note(self, rows: Array) -> None:
        self._fresh.update(rows.tolist())
        self._fresh_weights = None

    def scores(self, words: Array, weights: Array, size: int) -> Array:
        """The dot product of this query with each of the `size` reports."""
        if len(self._fresh) > _MAX_FRESH:
            self._filed = word_matrix(self._bags, np.arange(size)).tocsc()
            self._fresh.clear()
        starts = self._filed.indptr[words]
        lengths = self._filed.indptr[words + 1] - starts
        found = spans(starts, lengths)
        products = self._filed.data[found] * np.repeat(weights, lengths)
        scores = np.bincount(self._filed.indices[found], products, size).astype(np.float32)
        if self._fresh:
            if self._fresh_weights is None:
                rows = np.fromiter(self._fresh, np.int64)
                self._fresh_weights = rows, word_matrix(self._bags, rows)
            query = np.zeros(_WORDS, np.float32)
            query[words] = weights
            rows, matrix = self._fresh_weights
            scores[rows] = matrix @ query
        return scores
