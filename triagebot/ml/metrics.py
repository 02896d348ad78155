"""Accuracy under many weightings of the reports at once.

`weights` has a row for each weighting and a column for each report, and every function gives one
value to a row. Rows of resampled counts give an interval; rows of masks give a breakdown. A value
that has no reports behind it is NaN.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array

_RESAMPLES = 400
_BINS = 10


@dataclass(frozen=True)
class ScoredPredictions:
    """Holds at most one judged prediction for each report, in arrays of shape (predictions,)."""

    at: Array  # the report's column in `weights`
    probabilities: Array
    labels: Array

    @classmethod
    def of(cls, rows: Iterable[tuple[int, float, bool]]) -> "ScoredPredictions":
        at, probabilities, labels = np.array(list(rows), float).reshape(-1, 3).T
        return cls(at.astype(int), probabilities, labels.astype(bool))

    @property
    def bins(self) -> Array:
        """This mask, of shape (predictions, 10), sorts the predictions by tenths of probability."""
        tenths = (self.probabilities * _BINS).astype(int).clip(0, _BINS - 1)
        return np.eye(_BINS, dtype=bool).take(tenths, axis=0)


class Estimate(Struct, frozen=True):
    """Holds a value and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "Estimate | None":
        """Summarise a metric's values under `resamples`. Return None if it is undefined."""
        if np.isnan(value := float(values[0])):
            return None
        low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
        return cls(value, min(low, value), max(high, value))


def resamples(size: int) -> Array:
    """Return weights of shape (1 + draws, size): all ones, then the bootstrap's draws.

    The seed is fixed, so that a run can be repeated and two methods meet the same draws.
    """
    drawn = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    return np.vstack([np.ones(size), drawn]).astype(np.float32)


def total(weights: Array, at: Array) -> Array:
    sums: Array = weights[:, at].sum(axis=1, dtype=float)
    return sums


def ratio(part: Array, whole: Array) -> Array:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)


def curve(weights: Array, scored: ScoredPredictions) -> tuple[Array, Array]:
    """Count the true positives and all predictions, from none on, as the threshold falls.

    Both results have the shape (weightings, thresholds + 1).
    """
    order = np.argsort(-scored.probabilities)
    ends = np.flatnonzero(
        np.diff(scored.probabilities[order], append=-np.inf)
    )  # ties enter together
    predicted = weights[:, scored.at[order]]

    def running(counts: Array) -> Array:
        return np.pad(counts.cumsum(axis=1, dtype=float)[:, ends], ((0, 0), (1, 0)))

    return running(predicted * scored.labels[order]), running(predicted)


def average_precision(weights: Array, scored: ScoredPredictions, positives: Array) -> Array:
    true_positives, predicted = curve(weights, scored)
    precision = true_positives / np.maximum(predicted, 1)
    return ratio((np.diff(true_positives) * precision[:, 1:]).sum(axis=1), positives)


def auc(weights: Array, scored: ScoredPredictions) -> Array:
    true_positives, predicted = curve(weights, scored)
    false_positives = predicted - true_positives
    area = (np.diff(false_positives) * (true_positives[:, 1:] + true_positives[:, :-1]) / 2).sum(
        axis=1
    )
    return ratio(area, true_positives[:, -1] * false_positives[:, -1])


def reach(weights: Array, scored: ScoredPredictions, precision: float) -> tuple[Array, Array]:
    """Return the most true positives, and predictions, of any threshold with this precision."""
    true_positives, predicted = curve(weights, scored)
    holds = true_positives >= precision * predicted
    return (true_positives * holds).max(axis=1), (predicted * holds).max(axis=1)


def calibration_error(weights: Array, scored: ScoredPredictions) -> Array:
    """Return the expected calibration error, over ten bins of equal width."""
    gaps = weights[:, scored.at] @ (scored.bins * (scored.probabilities - scored.labels)[:, None])
    return ratio(np.abs(gaps).sum(axis=1), total(weights, scored.at))
