"""How many words and lines two texts share, and which they differ in."""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.text import terms
from triagebot.features.text.corpus_index import CorpusIndex, Text
from triagebot.features.text.term_counts import TermCounts
from triagebot.features.text.terms import Kind

_TITLE_TO_WORD = (Kind.TITLE - Kind.WORD) << terms.HASH_BITS


def overlap_columns(index: CorpusIndex, text: Text, rows: Array) -> dict[str, Array]:
    """Compare `text` with each of `rows`. Each column has the shape (rows,)."""
    index.count_before(text)
    words = _Comparison(index.term_counts, text.term_counts, rows)
    lines = _Comparison(index.lines, text.lines, rows)
    columns: dict[str, Array] = {}
    for kind in Kind:
        for measure, table in (lines if kind == Kind.LINE else words).measures.items():
            columns[f"{kind.name.lower()}_{measure}"] = table[:, kind]
    return columns | words.titles()


class _Comparison:
    """Compares our terms with each candidate's. Each of `measures` is (rows, kinds of term)."""

    def __init__(self, counts: TermCounts, ours: Array, rows: Array) -> None:
        self._counts, self._size = counts, len(rows)
        theirs, self._owners = counts.rows.gather(rows)
        self._our_ids, self._ids = terms.ids(ours), terms.ids(theirs)
        self._kinds = terms.kinds(theirs)
        self._our_idf, self._idf = counts.idf(self._our_ids), counts.idf(self._ids)
        our_weights = _tf(ours) * self._our_idf
        weights = _tf(theirs) * self._idf
        self._shared = shared = np.flatnonzero(counts.among(self._ids, self._our_ids))
        cells = self._owners * len(Kind) + self._kinds
        match = np.searchsorted(self._our_ids, self._ids[shared])

        def table(where: Array | slice, values: Array) -> Array:
            return np.bincount(cells[where], values, len(rows) * len(Kind)).reshape(-1, len(Kind))

        our_mass = np.bincount(terms.kinds(ours), our_weights**2, len(Kind)) + 1e-6
        their_mass = table(slice(None), weights**2) + 1e-6
        dot = table(shared, weights[shared] * our_weights[match])
        self.measures = {
            "cosine": np.sqrt(dot / np.sqrt(our_mass * their_mass)),
            "of_ours": np.sqrt(table(shared, our_weights[match] ** 2) / our_mass),
            "of_theirs": np.sqrt(table(shared, weights[shared] ** 2) / their_mass),
            "shared": np.log1p(table(shared, self._idf[shared] ** 2) / 20),
            "rare": np.log1p(table(shared, 1 / counts.doc_freq(self._ids[shared]).clip(1))),
        }

    def titles(self) -> dict[str, Array]:
        """Measure the title words that the other report never uses, which tell siblings apart."""
        is_ours = (self._our_ids >> terms.HASH_BITS) == Kind.TITLE
        our_words = self._our_ids[is_ours] - _TITLE_TO_WORD
        hit = self._shared[self._counts.among(self._ids[self._shared], our_words)]
        unused = np.tile(self._counts.idf(our_words), (self._size, 1))
        total = unused.sum(axis=1) + 1e-6
        unused[self._owners[hit], np.searchsorted(our_words, self._ids[hit])] = 0

        titles = np.flatnonzero(self._kinds == Kind.TITLE)
        their_words, owners = self._ids[titles] - _TITLE_TO_WORD, self._owners[titles]
        idf = self._counts.idf(their_words)
        foreign = idf * ~self._counts.among(their_words, self._our_ids)
        rarest_foreign = np.zeros(self._size, np.float32)
        np.maximum.at(rarest_foreign, owners, foreign)
        their_total = np.bincount(owners, idf, self._size) + 1e-6
        return {
            "our_title_unused": unused.sum(axis=1) / total,
            "our_rarest_unused": unused.max(axis=1, initial=0),
            "their_title_unused": np.bincount(owners, foreign, self._size) / their_total,
            "their_rarest_unused": rarest_foreign,
            "their_title_length": np.log1p(np.bincount(owners, minlength=self._size)),
            "their_length": np.log1p(np.bincount(self._owners, minlength=self._size)),
        }


def _tf(term_counts: Array) -> Array:
    weights: Array = 1 + np.log(terms.counts(term_counts), dtype=np.float32)
    return weights
