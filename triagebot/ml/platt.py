"""Platt scaling, which makes probabilities mean what they say."""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.ml.activations import logit, sigmoid

_PENALTY = 2.0  # the strength of the L2 pull towards leaving the probabilities as they are


class Platt(Struct, frozen=True):
    """Maps log odds through a straight line (Platt, 1999). It never changes an order."""

    slope: float = 1.0
    shift: float = 0.0
    margin: float = 0.0  # a probability is raised only by what the line adds beyond this

    @classmethod
    def fit(cls, probabilities: Array, labels: Array, margin: float = 0.0) -> "Platt":
        """Minimise the log loss. Both arrays have the shape (predictions,)."""
        from scipy.optimize import minimize

        odds = logit(probabilities.astype(float))

        def loss(line: Array) -> float:
            z = line[0] * odds + line[1]
            misfit = np.sum(np.logaddexp(0, z) - labels * z)
            return float(misfit + _PENALTY * ((line[0] - 1) ** 2 + line[1] ** 2 / 4))

        slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.1, 10), (None, None)]).x.tolist()
        return cls(slope, shift, margin)

    @classmethod
    def matching(cls, probabilities: Array, calibrated: Array) -> "Platt":
        """Calibrate a refitted model, which has no unseen examples left, by quantile matching.

        The upper quantiles of its `probabilities` are mapped to those of the `calibrated` ones
        that the earlier model gave on the same examples.
        """
        marks = np.linspace(0.7, 0.995, 30)
        ours, theirs = (logit(np.quantile(p, marks)) for p in (probabilities, calibrated))
        slope = float(np.clip((theirs.std() + 0.01) / (ours.std() + 0.01), 0.3, 3))
        return cls(slope, float(theirs.mean() - slope * ours.mean()))

    def __call__(self, probabilities: Array) -> Array:
        scaled = sigmoid(self.slope * logit(probabilities.astype(float)) + self.shift)
        capped: Array = np.minimum(scaled, np.maximum(probabilities, scaled - self.margin))
        return capped

    def of_ranking(self, ranked: Array) -> Array:
        """Calibrate the first choice, and let the others share what it leaves, in proportion.

        `ranked` has the shape (..., candidates), with the likeliest candidate first.
        """
        first = self(ranked[..., :1])
        others = ranked[..., 1:] * (1 - first) / np.maximum(1 - ranked[..., :1], 1e-6)
        return np.concatenate([first, np.minimum(others, first)], axis=-1)
