"""A report's words and fields as one sparse row, for the models that weigh single words."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
from msgspec import Struct
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.text.postings import word_weights

_FIELD_WEIGHT = 0.4  # beside words of unit length
_FIELD_BASE = 1 << 20  # above every word
_MOST_COLUMNS = 20_000


class SparseVectorizer(Struct, frozen=True):
    """Has a column for each hashed word and field value that recurs in the training reports."""

    keys: np.ndarray  # (columns,), sorted
    idf: np.ndarray  # (columns,)

    @classmethod
    def fit(cls, reports: Sequence[Report], documents: Sequence[Array]) -> "SparseVectorizer":
        keys, doc_freq = np.unique(_entries(reports, documents)[1], return_counts=True)
        kept = np.sort(
            np.argsort(-doc_freq, kind="stable")[: min(_MOST_COLUMNS, sum(doc_freq > 1))]
        )
        idf = 1 + np.log(len(reports) / doc_freq[kept])
        return cls(keys[kept], idf.astype(np.float32))

    def transform(self, reports: Sequence[Report], documents: Sequence[Array]) -> sparse.csr_array:
        """Return (reports, columns): TF-IDF at unit length, and a one-hot for each field."""
        owners, keys, weights = _entries(reports, documents)
        columns = np.searchsorted(self.keys, keys)
        known = np.append(self.keys, -1)[columns] == keys
        owners, columns, is_word = owners[known], columns[known], keys[known] < _FIELD_BASE
        weights = weights[known] * self.idf[columns] * is_word
        length = np.sqrt(np.bincount(owners, weights**2, len(reports))) + 1e-9
        values = np.where(is_word, weights / length[owners], _FIELD_WEIGHT).astype(np.float32)
        # Laid out here, since SciPy's own conversion takes longer than all the rest for one row.
        order = np.argsort(owners * len(self.keys) + columns, kind="stable")
        starts = owners[order].searchsorted(np.arange(len(reports) + 1))
        parts = values[order], columns[order].astype(np.int32), starts.astype(np.int32)
        return sparse.csr_array(parts, (len(reports), len(self.keys)))


def _entries(reports: Sequence[Report], documents: Sequence[Array]) -> tuple[Array, Array, Array]:
    owners = np.repeat(np.arange(len(documents)), [len(term_counts) for term_counts in documents])
    owners, words, weights = word_weights(np.concatenate(documents), owners, len(documents))
    fields = np.array([_fields(report) for report in reports])
    return (
        np.append(owners, np.repeat(np.arange(len(fields)), fields.shape[1])),
        np.append(words, fields),
        np.append(weights, np.ones(fields.size, np.float32)),
    )


def _fields(r: Report) -> list[int]:
    values = (
        r.product,
        f"{r.product} {r.component}",
        r.reporter,
        f"{r.product} {r.version}",
        r.type,
        f"{r.platform} {r.os}",
    )
    return [
        _FIELD_BASE + crc32(f"{n} {value}".casefold().encode()) for n, value in enumerate(values)
    ]
