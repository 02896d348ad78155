"""What the ELM is shown of a report."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.features.context import context_features
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.tasks.severity.elm import Inputs
from triagebot.tasks.severity.few_labels.transfer import Stack
from triagebot.tasks.severity.rates import bands_by_code, rates
from triagebot.tasks.severity.scale import Scale
from triagebot.terminal import progress

_NAMED_LENGTH = 1.4  # of a typical row, beside words of unit length
_VECTOR_LENGTH = 0.65  # of each text vector


class SeverityFeaturizer(Struct, frozen=True):
    scale: Scale
    vectorizer: SparseVectorizer
    counted: int  # the leading dense inputs, which are evidence and not text vectors
    centre: np.ndarray  # of the dense inputs
    spread: np.ndarray
    stack: Stack | None = None  # with a donor: the code that both trackers share

    @classmethod
    def fit(
        cls, features: FeatureStore, examples: Sequence[Example], scale: Scale
    ) -> tuple["SeverityFeaturizer", Inputs]:
        """Also describes the `cases`, which is most of the work."""
        vectorizer = SparseVectorizer.fit(
            [example.report for example in examples],
            [example.text.term_counts for example in examples],
        )
        dense = _dense(features, examples, scale)
        counted = dense.shape[1] - 2 * len(examples[0].text.vector)
        spread = np.full(dense.shape[1], 1 / _VECTOR_LENGTH, np.float32)
        spread[:counted] = (dense[:, :counted].std(axis=0) + 0.02) * counted**0.5 / _NAMED_LENGTH
        featurizer = cls(scale, vectorizer, counted, dense.mean(axis=0), spread)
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
    bands = bands_by_code(features, scale)
    return np.array(
        [
            np.concatenate(
                [
                    rates(features, c, bands),
                    context_features(features, c),
                    c.text.title_vector,
                    c.text.vector,
                ]
            )
            for c in progress(examples, "Weighing severities", len(examples))
        ]
    )
