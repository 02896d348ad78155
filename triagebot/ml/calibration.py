"""The one routine by which a task holds out examples, calibrates, finds cutoffs and refits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from triagebot.arrays import Array
from triagebot.ml.card import Cutoff, Score
from triagebot.ml.platt import Platt
from triagebot.ml.training_set import Split

M = TypeVar("M")

MIN_LABELS = 20  # with fewer held-out labels, nothing is scored or calibrated
_FEWEST_PREDICTIONS = 8  # behind a cutoff
_MOST_CUTOFFS = 150


@dataclass(frozen=True)
class Labelled:
    """Holds predicted probabilities, and for each whether it came true.

    Both arrays have one shape: (examples, candidates) from a ranker, and (examples,) from a
    binary classifier or for one kind of prediction.
    """

    probabilities: Array
    labels: Array

    def ranked(self) -> "Labelled":
        """Sort each example's candidates, the likeliest first."""
        order = np.argsort(-self.probabilities, axis=1, kind="stable")
        return Labelled(
            *(np.take_along_axis(a, order, 1) for a in (self.probabilities, self.labels))
        )

    def first_choice(self) -> "Labelled":
        """Keep the first of each example's ranked candidates."""
        return Labelled(self.probabilities[:, 0], self.labels[:, 0])


# Turns a model's held-out output into the predictions of one kind, at most one to an example.
Kind = Callable[[Labelled], Labelled]
# The same, for a kind whose probabilities follow from the other kinds' calibrators.
DerivedKind = Callable[[Labelled, Mapping[str, Platt]], Labelled]


@dataclass(frozen=True)
class Calibrated(Generic[M]):
    """Holds the refitted model, and what was learnt on the held-out examples."""

    model: M
    held_out: Labelled | None = None  # uncalibrated; None if there were too few labels
    calibrators: dict[str, Platt] = field(default_factory=dict)  # by kind
    cutoffs: dict[str, tuple[Cutoff, ...]] = field(default_factory=dict)  # by kind


def fit_and_calibrate(
    split: Split,
    fit: Callable[[Array], M],
    predict: Callable[[M, Array], Labelled],
    kinds: Mapping[str, Kind],
    *,
    derived_kinds: Mapping[str, DerivedKind] | None = None,
    label_count: int | None = None,
    min_positives: int = 0,
    margin: float = 0.0,
    match_quantiles: bool = False,
) -> Calibrated[M]:
    """Fit on the older examples, calibrate on the held-out ones, and refit on all.

    Args:
        split: The indices that `fit` and `predict` are called with.
        fit: Trains a model on some examples, which may be very few or none.
        predict: Gives a model's output for some examples, with their labels.
        kinds: Each gets a calibrator and cutoffs.
        derived_kinds: Each gets cutoffs only.
        label_count: The number that must reach `MIN_LABELS`. By default every held-out example
            counts.
        min_positives: A kind that came true less often is left uncalibrated.
        margin: Calibration raises a probability only by what it finds beyond this. Use it where
            the held-out examples are easier than new ones.
        match_quantiles: Adapt the calibrators to the refitted model, whose probabilities may be
            spread differently. It cannot be combined with a `margin`.
    """
    if margin and match_quantiles:
        raise ValueError("quantile matching would drop the margin")
    model, size = fit(split.all), len(split.held_out)
    if (size if label_count is None else label_count) < MIN_LABELS:
        return Calibrated(model)
    held_out = predict(fit(split.train), split.held_out)

    calibrators, calibrated = {}, {}
    for kind, select in kinds.items():
        raw = select(held_out)
        if raw.labels.sum() >= min_positives:
            calibrators[kind] = Platt.fit(raw.probabilities, raw.labels, margin)
            calibrated[kind] = Labelled(calibrators[kind](raw.probabilities), raw.labels)
    for kind, derive in (derived_kinds or {}).items():
        calibrated[kind] = derive(held_out, calibrators)
    curves = {kind: cutoffs(c.probabilities, c.labels, size) for kind, c in calibrated.items()}

    if match_quantiles:
        seen = predict(model, split.held_out)
        calibrators = {
            kind: Platt.matching(kinds[kind](seen).probabilities, calibrated[kind].probabilities)
            for kind in calibrators
        }
    return Calibrated(model, held_out, calibrators, curves)


def cutoffs(probabilities: Array, labels: Array, reports: int) -> tuple[Cutoff, ...]:
    """Measure precision at falling thresholds. Both arrays have the shape (predictions,).

    Each precision is the lower end of Wilson's interval at one standard error, so that a lucky
    run switches no section on. Coverage is a share of `reports`.
    """
    from scipy.stats import binomtest, norm

    if len(labels) < _FEWEST_PREDICTIONS:
        return ()
    ranked, confidence = np.sort(probabilities)[::-1], norm.cdf(1)
    sizes = np.geomspace(_FEWEST_PREDICTIONS, len(ranked), _MOST_CUTOFFS).round().astype(int)
    found = []
    for threshold in np.unique(ranked[sizes - 1])[::-1]:
        above = labels[probabilities >= threshold]
        test = binomtest(int(above.sum()), len(above), alternative="greater")
        low = float(test.proportion_ci(confidence, method="wilson").low)
        found.append(Cutoff(float(threshold), round(low, 3), round(len(above) / reports, 4)))
    return tuple(found)


def share_score(metric: str, hits: Array, baseline_hits: Array) -> Score:
    """Score a hit rate beside a baseline's. Both masks have the shape (examples,)."""
    share = float(hits.mean())
    error = float(np.sqrt(max(share * (1 - share), 0.01) / len(hits)))
    return Score(metric, share, float(baseline_hits.mean()), len(hits), error)


def auc_score(labels: Array, scores: Array, baseline: Array) -> Score | None:
    """Score an AUC beside a baseline's, unless a class is too rare. Shapes are (examples,)."""
    from sklearn.metrics import roc_auc_score

    fewer = int(min(labels.sum(), (~labels).sum()))
    if fewer < MIN_LABELS:
        return None
    auc, simple = (float(roc_auc_score(labels, each)) for each in (scores, baseline))
    return Score("AUC", auc, simple, len(labels), (max(auc * (1 - auc), 0.01) / fewer) ** 0.5)
