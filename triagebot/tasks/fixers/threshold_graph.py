"""The published report graph, which joins two reports if their cosine is at least alpha."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.store import FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.neighbours import NeighbourList
from triagebot.features.timeline import Scope

# The reporter is the one participant who is known at filing.
FIELDS = [Scope.REPORTER, Scope.PRODUCT, Scope.COMPONENT]
# The summary's squared length, where a field's is 1. The paper gives no figure. With this one, an
# alpha of 0.95 asks for equal fields and for summaries with a cosine of 0.2.
_SUMMARY = 0.2
_WORDS = 1 << terms.HASH_BITS
_ROUNDING = 1e-6


class ThresholdGraph(Struct, frozen=True):
    """Chooses a report's edges as the paper does. `fixers.graph = "threshold"` switches it on."""

    alpha: float
    weighted: bool  # whether an edge weighs its cosine, or 1

    def edges(
        self, features: FeatureStore, report: Report, term_counts: Array, near: NeighbourList
    ) -> tuple[Array, Array]:
        """Return the rows among `near` that the report is joined to, and the edges' weights."""
        ours = np.array(features.timeline.scopes_of(report))[FIELDS]
        theirs = features.timeline.scopes(near.rows)[:, FIELDS]
        # Most are ruled out by their fields, however alike the summaries are.
        at_most = ((theirs == ours).sum(axis=1) + _SUMMARY) / (len(FIELDS) + _SUMMARY)
        possible = at_most >= self.alpha - _ROUNDING
        rows = near.rows[possible]
        if not len(rows):
            return rows, np.zeros(0, np.float32)
        documents = [term_counts, *(features.index.term_counts.rows[row] for row in rows.tolist())]
        vectors = node_vectors(np.vstack([ours, theirs[possible]]), documents).toarray()
        weights = edge_weights(vectors[1:] @ vectors[0], self.alpha, self.weighted)
        return rows[weights > 0], weights[weights > 0]


def node_vectors(fields: Array, documents: Sequence[Array]) -> sparse.csr_array:
    """Return a unit row for each report: its summary's stems, and a one-hot for each field.

    `fields` holds codes, of shape (reports, 3).
    """
    columns, values = [], []
    one_hots = _WORDS + fields * len(FIELDS) + np.arange(len(FIELDS))
    for one_hot, term_counts in zip(one_hots, documents, strict=True):
        stems = terms.ids(term_counts[terms.kinds(term_counts) == terms.Kind.TITLE]) % _WORDS
        squares = [_SUMMARY / max(1, len(stems))] * len(stems) + [1] * len(FIELDS)
        columns.append(np.concatenate([stems, one_hot]))
        values.append(np.sqrt(np.array(squares) / sum(squares)))
    starts = np.cumsum([0, *map(len, columns)])
    used, numbers = np.unique(np.concatenate(columns), return_inverse=True)
    return sparse.csr_array((np.concatenate(values), numbers, starts), (len(documents), len(used)))


def edge_weights(cosines: Array, alpha: float, weighted: bool) -> Array:
    """Turn cosines into weights, which are zero where there is no edge."""
    weights = np.where(cosines >= alpha - _ROUNDING, cosines if weighted else 1, 0)
    return weights.astype(np.float32)
