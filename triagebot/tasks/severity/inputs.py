"""What the ELM is shown of a report."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.features.context import habits
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.sparse_features import Columns
from triagebot.tasks.severity.elm import Inputs
from triagebot.tasks.severity.rates import bands_by_code, rates
from triagebot.tasks.severity.scale import Scale
from triagebot.tasks.severity.transfer import Stack
from triagebot.terminal import progress

_EVIDENCE_LENGTH = 1.4  # of a typical row, beside words of unit length
_VECTOR_LENGTH = 0.65  # of each text vector


class SeverityFeaturizer(Struct, frozen=True):
    scale: Scale
    columns: Columns
    counted: int  # the leading dense inputs, which are evidence and not text vectors
    centre: np.ndarray  # of the dense inputs
    spread: np.ndarray
    stack: Stack | None = None  # with a donor: the code that both trackers share

    @classmethod
    def fit(
        cls, evidence: FeatureStore, cases: Sequence[Example], scale: Scale
    ) -> tuple["SeverityFeaturizer", Inputs]:
        """Also describes the `cases`, which is most of the work."""
        columns = Columns.fit([case.report for case in cases], [case.text.bag for case in cases])
        dense = _dense(evidence, cases, scale)
        counted = dense.shape[1] - 2 * len(cases[0].text.vector)
        spread = np.full(dense.shape[1], 1 / _VECTOR_LENGTH, np.float32)
        spread[:counted] = (dense[:, :counted].std(axis=0) + 0.02) * counted**0.5 / _EVIDENCE_LENGTH
        describer = cls(scale, columns, counted, dense.mean(axis=0), spread)
        return describer, describer._inputs(cases, dense)

    def __call__(self, evidence: FeatureStore, cases: Sequence[Example]) -> Inputs:
        return self._inputs(cases, _dense(evidence, cases, self.scale))

    def _inputs(self, cases: Sequence[Example], dense: Array) -> Inputs:
        words = self.columns.rows([c.report for c in cases], [c.text.bag for c in cases])
        inputs = Inputs((dense - self.centre) / self.spread, words)
        return self.stack.widened(inputs) if self.stack else inputs


def _dense(evidence: FeatureStore, cases: Sequence[Example], scale: Scale) -> Array:
    bands = bands_by_code(evidence, scale)
    return np.array(
        [
            np.concatenate(
                [rates(evidence, c, bands), habits(evidence, c), c.text.title_vector, c.text.vector]
            )
            for c in progress(cases, "Weighing severities", len(cases))
        ]
    )
