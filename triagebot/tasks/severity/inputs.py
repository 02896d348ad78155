"""What the ELM is shown of a report."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.features.context import context_features
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import feature_table
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.tasks.severity.elm import Inputs
from triagebot.tasks.severity.feature_names import DENSE_FEATURES, EMBEDDINGS
from triagebot.tasks.severity.few_labels.transfer import Stack
from triagebot.tasks.severity.hyperparameters import PARAMS
from triagebot.tasks.severity.rates import bands_by_code, rates
from triagebot.tasks.severity.scale import Scale
from triagebot.terminal import progress


class SeverityFeaturizer(Struct, frozen=True):
    """Turns examples into the ELM's inputs, scaled as they were in training."""

    scale: Scale
    vectorizer: SparseVectorizer
    centre: np.ndarray  # of the dense inputs
    spread: np.ndarray
    stack: Stack | None = None  # with a donor: the code that both trackers share

    @classmethod
    def fit(
        cls, features: FeatureStore, examples: Sequence[Example], scale: Scale
    ) -> tuple["SeverityFeaturizer", Inputs]:
        """Also return the inputs of the `examples`, which are most of the work."""
        vectorizer = SparseVectorizer.fit(
            [example.report for example in examples],
            [example.text.term_counts for example in examples],
        )
        dense = _dense(features, examples, scale)
        count = len(DENSE_FEATURES)
        spread = np.full(dense.shape[1], 1 / PARAMS.embedding_length, np.float32)
        deviation = dense[:, :count].std(axis=0) + 0.02
        spread[:count] = deviation * count**0.5 / PARAMS.named_inputs_length
        featurizer = cls(scale, vectorizer, dense.mean(axis=0), spread)
        return featurizer, featurizer._inputs(examples, dense)

    def __call__(self, features: FeatureStore, examples: Sequence[Example]) -> Inputs:
        return self._inputs(examples, _dense(features, examples, self.scale))

    def _inputs(self, examples: Sequence[Example], dense: Array) -> Inputs:
        words = self.vectorizer.transform(
            [c.report for c in examples], [c.text.term_counts for c in examples]
        )
        inputs = Inputs((dense - self.centre) / self.spread, words)
        return self.stack.widened(inputs) if self.stack else inputs


def _dense(features: FeatureStore, examples: Sequence[Example], scale: Scale) -> Array:
    """Return a row for each example: `DENSE_FEATURES`, then the `EMBEDDINGS`."""
    bands = bands_by_code(features, scale)
    rows = []
    for example in progress(examples, "Computing severity features", len(examples)):
        columns = rates(features, example, bands) | context_features(features, example)
        embeddings = (getattr(example.text, name) for name in EMBEDDINGS)
        rows.append(np.concatenate([feature_table(DENSE_FEATURES, columns), *embeddings]))
    return np.array(rows)
