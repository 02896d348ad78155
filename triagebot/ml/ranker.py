"""Chooses one of a list of candidates, or none of them.

A small network scores each candidate in the light of the whole list, and a softmax runs over the
scores and a "none of these". The scores are added to a given prior logit, so with little data the
ranker stays near that prior.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.ml.activations import softmax
from triagebot.ml.calibration import Labelled
from triagebot.ml.hyperparameters import RankerHyperparameters
from triagebot.ml.ranker_network import ABSENT, scores


@dataclass(frozen=True)
class CandidateList:
    """Holds the ranker's input for one example."""

    features: Array  # (candidates, features)
    context: Array  # (context features,), of the report itself
    prior_logit: Array  # (candidates,), the log odds of each candidate against "none"


class CandidateBatch:
    """Holds many lists with their labels, padded to one length.

    `features` has the shape (lists, candidates, features), and `context` (lists, context features).
    `prior_logit` and `labels` have the shape (lists, candidates).
    """

    def __init__(self, lists: Sequence[CandidateList], labels: Iterable[Array]) -> None:
        longest = max(len(candidates.prior_logit) for candidates in lists)
        shape = len(lists), longest
        self.features = np.zeros((*shape, lists[0].features.shape[1]), np.float32)
        self.context = np.array([candidates.context for candidates in lists], np.float32)
        self.prior_logit = np.full(shape, ABSENT, np.float32)
        self.labels = np.zeros(shape, bool)
        for n, (candidates, row_labels) in enumerate(zip(lists, labels, strict=True)):
            size = len(candidates.prior_logit)
            self.features[n, :size], self.prior_logit[n, :size] = (
                candidates.features,
                candidates.prior_logit,
            )
            self.labels[n, :size] = row_labels


class Scaling(Struct, frozen=True):
    """Standardises each column to a mean of zero and a standard deviation of one."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, values: Array) -> "Scaling":
        spread = values.std(axis=0)
        scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
        return cls(values.mean(axis=0), scale)

    def __call__(self, values: Array, out: Array | None = None) -> Array:
        scaled: Array = np.subtract(values, self.mean, out=out)
        scaled *= self.scale
        return scaled.clip(-6, 6, out=scaled)


class Ranker(Struct, frozen=True):
    """Gives each candidate a probability. Until it is fitted, that is the prior's."""

    weights: dict[str, np.ndarray] = {}  # empty until it is fitted
    scalings: tuple[Scaling, ...] = ()  # of the features, and of the context

    @classmethod
    def fit(
        cls,
        batch: CandidateBatch,
        rows: Array,
        sample_weight: Array,
        hyperparameters: RankerHyperparameters,
        odds_inflated: Array | float = 1,
    ) -> "Ranker":
        """Train on the lists at `rows`, each drawn as often as its `sample_weight` says.

        Where lists without a positive label were subsampled, `odds_inflated` says by what factor.
        The arrays have the shape (rows,).
        """
        from triagebot.ml.ranker_training import learn

        sample = rows[:: len(rows) // 1000 + 1]
        of_features = Scaling.fit(batch.features[sample][batch.prior_logit[sample] > ABSENT])
        of_context = Scaling.fit(batch.context[sample])
        prior_logit = batch.prior_logit[rows] + np.log(odds_inflated, dtype=np.float32).reshape(
            -1, 1
        )
        features = batch.features[rows]  # a copy, too large to make twice
        inputs = of_features(features, features), of_context(batch.context[rows]), prior_logit
        return cls(
            learn(*inputs, batch.labels[rows], sample_weight, hyperparameters),
            (of_features, of_context),
        )

    def probabilities(self, candidates: CandidateList) -> Array:
        """Return an array of shape (candidates,). What it lacks of 1 is for "none of these"."""
        parts = (candidates.features, candidates.context, candidates.prior_logit)
        return self._probabilities(*(part[None].astype(np.float32) for part in parts)).ravel()

    def predict(self, batch: CandidateBatch, rows: Array) -> Labelled:
        """Return these lists' probabilities and labels, of shape (rows, longest list)."""
        probabilities = [
            self._probabilities(batch.features[part], batch.context[part], batch.prior_logit[part])
            for part in np.array_split(rows, len(rows) // 256 + 1)
        ]
        return Labelled(np.concatenate(probabilities), batch.labels[rows])

    def _probabilities(self, features: Array, context: Array, prior_logit: Array) -> Array:
        if self.weights and prior_logit.size:
            of_features, of_context = self.scalings
            found = scores(
                np, self.weights, of_features(features), of_context(context), prior_logit
            )
        else:
            found = np.pad(prior_logit, ((0, 0), (0, 1)))[:, None]
        probabilities: Array = softmax(found).mean(axis=1)[:, :-1]
        return probabilities
