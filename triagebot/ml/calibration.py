"""Makes probabilities mean what they say, and finds what precision each threshold gives."""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.ml.card import Cutoff, Score

MIN_LABELS = 20  # held-out labels, below which nothing is measured or calibrated
_FEWEST_PREDICTIONS = 8
_MOST_CUTOFFS = 150
_PULL = 2.0  # towards leaving the probabilities as they are


def logit(probabilities: Array) -> Array:
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    odds: Array = np.log(clipped / (1 - clipped))
    return odds


def sigmoid(odds: Array) -> Array:
    probabilities: Array = 0.5 + 0.5 * np.tanh(odds / 2)
    return probabilities


def softmax(scores: Array) -> Array:
    raised: Array = np.exp(scores - scores.max(axis=-1, keepdims=True, initial=-np.inf))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised


class Platt(Struct, frozen=True):
    """A straight line in log odds (Platt, 1999). It never changes an order."""

    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def fit(cls, probabilities: Array, labels: Array) -> "Platt":
        from scipy.optimize import minimize

        odds = logit(probabilities.astype(float))

        def loss(line: Array) -> float:
            z = line[0] * odds + line[1]
            misfit = np.sum(np.logaddexp(0, z) - labels * z)
            return float(misfit + _PULL * ((line[0] - 1) ** 2 + line[1] ** 2 / 4))

        return cls(*minimize(loss, [1.0, 0.0], bounds=[(0.1, 10), (None, None)]).x.tolist())

    @classmethod
    def matching(cls, probabilities: Array, calibrated: Array) -> "Platt":
        """Hands a calibration on to a refitted model, which has no unseen reports left.

        Its highest `probabilities` are spread as the `calibrated` ones were on the same reports.
        """
        marks = np.linspace(0.7, 0.995, 30)
        ours, theirs = (logit(np.quantile(p, marks)) for p in (probabilities, calibrated))
        slope = float(np.clip((theirs.std() + 0.01) / (ours.std() + 0.01), 0.3, 3))
        return cls(slope, float(theirs.mean() - slope * ours.mean()))

    def __call__(self, probabilities: Array) -> Array:
        return sigmoid(self.slope * logit(probabilities.astype(float)) + self.shift)


def cutoffs(probabilities: Array, labels: Array, reports: int) -> tuple[Cutoff, ...]:
    """Precision at falling thresholds, less one standard error so that luck opens no section."""
    if len(labels) < _FEWEST_PREDICTIONS:
        return ()
    ranked = np.sort(probabilities)[::-1]
    sizes = np.geomspace(_FEWEST_PREDICTIONS, len(ranked), _MOST_CUTOFFS).round().astype(int)
    found = []
    for threshold in np.unique(ranked[sizes - 1])[::-1]:
        made = labels[probabilities >= threshold]
        n, share = len(made), made.mean()
        # The lower end of Wilson's interval.
        low = (share + 0.5 / n - np.sqrt(share * (1 - share) / n + 0.25 / n**2)) / (1 + 1 / n)
        found.append(Cutoff(float(threshold), round(float(low), 3), round(n / reports, 4)))
    return tuple(found)


def share_score(metric: str, hits: Array, baseline_hits: Array) -> Score | None:
    if len(hits) < MIN_LABELS:
        return None
    share = float(hits.mean())
    error = float(np.sqrt(max(share * (1 - share), 0.01) / len(hits)))
    return Score(metric, share, float(baseline_hits.mean()), len(hits), error)
