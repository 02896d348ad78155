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
    """Claims that turned out right or wrong, at most one to a report."""

    at: Array  # the report's column in `weights`
    chance: Array
    right: Array

    @classmethod
    def of(cls, rows: Iterable[tuple[int, float, bool]]) -> "ScoredPredictions":
        at, chance, right = np.array(list(rows), float).reshape(-1, 3).T
        return cls(at.astype(int), chance, right.astype(bool))

    @property
    def bins(self) -> Array:
        """Claims by tenths of probability, as a mask with a column for each tenth."""
        tenths = (self.chance * _BINS).astype(int).clip(0, _BINS - 1)
        return np.eye(_BINS, dtype=bool).take(tenths, axis=0)


class Estimate(Struct, frozen=True):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "Estimate | None":
        """From a figure's values under `resamples`."""
        if np.isnan(value := float(values[0])):
            return None
        low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
        return cls(value, min(low, value), max(high, value))


def resamples(size: int) -> Array:
    """The reports as they are, then the bootstrap's draws. The seed is fixed, so that a run can
    be repeated and two contenders meet the same draws."""
    drawn = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    return np.vstack([np.ones(size), drawn]).astype(np.float32)


def total(weights: Array, at: Array) -> Array:
    sums: Array = weights[:, at].sum(axis=1, dtype=float)
    return sums


def ratio(part: Array, whole: Array) -> Array:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)


def curve(weights: Array, bets: ScoredPredictions) -> tuple[Array, Array]:
    """How many claims are right and how many are made, from none on, as the threshold falls."""
    order = np.argsort(-bets.chance)
    ends = np.flatnonzero(np.diff(bets.chance[order], append=-np.inf))  # ties enter together
    made = weights[:, bets.at[order]]

    def running(counts: Array) -> Array:
        return np.pad(counts.cumsum(axis=1, dtype=float)[:, ends], ((0, 0), (1, 0)))

    return running(made * bets.right[order]), running(made)


def average_precision(weights: Array, bets: ScoredPredictions, positives: Array) -> Array:
    right, made = curve(weights, bets)
    precision = right / np.maximum(made, 1)
    return ratio((np.diff(right) * precision[:, 1:]).sum(axis=1), positives)


def auc(weights: Array, bets: ScoredPredictions) -> Array:
    right, made = curve(weights, bets)
    wrong = made - right
    area = (np.diff(wrong) * (right[:, 1:] + right[:, :-1]) / 2).sum(axis=1)
    return ratio(area, right[:, -1] * wrong[:, -1])


def reach(weights: Array, bets: ScoredPredictions, precision: float) -> tuple[Array, Array]:
    """The most claims right, and made, at any threshold that holds this precision."""
    right, made = curve(weights, bets)
    holds = right >= precision * made
    return (right * holds).max(axis=1), (made * holds).max(axis=1)


def calibration_error(weights: Array, bets: ScoredPredictions) -> Array:
    """The mean gap between what was claimed and what came true, within tenths of probability."""
    gaps = weights[:, bets.at] @ (bets.bins * (bets.chance - bets.right)[:, None])
    return ratio(np.abs(gaps).sum(axis=1), total(weights, bets.at))
