"""The figures of each question. They judge the ranked lists, whatever the thresholds."""

from collections.abc import Callable

import numpy as np

from triagebot.arrays import Array
from triagebot.card import Question
from triagebot.evaluation.statistics import (
    auc,
    average_precision,
    calibration_error,
    ratio,
    reach,
    total,
)
from triagebot.evaluation.truth import Answers, Truth
from triagebot.severity.scale import BANDS

Figures = dict[str, Array]  # a value for each row of the weights

MEANINGS = {
    "dup_recall@1": "Same bug ranked first",
    "dup_recall@5": "Same bug in the top 5",
    "dup_recall@10": "Same bug in the top 10",
    "dup_flag_ap": "Average precision of flagging",
    "dup_recall@p50": "Caught with half the flags right",
    "dup_ece": "Calibration error",
    "sev_auc": "Severe against minor, AUC",
    "sev_ap": "Average precision for severe",
    "sev_macro_f1": "Macro F1 of the three bands",
    "sev_ece": "Calibration error",
    "fixer_top1": "Fixer ranked first",
    "fixer_top3": "Fixer in the top 3",
    "fixer_top5": "Fixer in the top 5",
    "fixer_top10": "Fixer in the top 10",
    "fixer_other_top5": "Top 5, if not the reporter",
    "fixer_cover@p80": "Assignable with 80% right",
    "fixer_ece": "Calibration error",
}
HEADLINE: dict[Question, str] = {
    "duplicates": "dup_recall@5",
    "severity": "sev_auc",
    "fixers": "fixer_top5",
}


def judged(truth: Truth, question: Question) -> Array:
    """A mask of the reports on which people have answered the question."""
    rated = np.array([band is not None for band in truth.bands], bool)
    return {"duplicates": truth.repeated, "severity": rated, "fixers": truth.fixed}[question]


def _duplicates(truth: Truth, answers: Answers, weights: Array) -> Figures:
    ranks, flags = truth.duplicate_ranks(answers), truth.first_duplicates(answers)
    repeats = total(weights, truth.repeated)
    return {
        **{f"dup_recall@{k}": _share(weights, ranks <= k, truth.repeated) for k in (1, 5, 10)},
        "dup_flag_ap": average_precision(weights, flags, repeats),
        "dup_recall@p50": ratio(reach(weights, flags, 0.5)[0], repeats),
        "dup_ece": calibration_error(weights, flags),
    }


def _severity(truth: Truth, answers: Answers, weights: Array) -> Figures:
    severe, rated = truth.severe(answers), judged(truth, "severity")
    actual = np.array(truth.bands, object)
    chosen = np.array([a.severity and truth.scale.band(a.severity.level) for a in answers], object)

    def f1(band: str) -> Array:
        was, said = actual == band, rated & (chosen == band)
        mentions = total(weights, was) + total(weights, said)
        return ratio(2 * total(weights, was & said), np.maximum(mentions, 1))

    return {
        "sev_auc": auc(weights, truth.severe(answers, among=("severe", "minor"))),
        "sev_ap": average_precision(weights, severe, total(weights, actual == "severe")),
        "sev_macro_f1": np.where(total(weights, rated), np.mean([*map(f1, BANDS)], axis=0), np.nan),
        "sev_ece": calibration_error(weights, severe),
    }


def _fixers(truth: Truth, answers: Answers, weights: Array) -> Figures:
    ranks, firsts = truth.fixer_ranks(answers), truth.first_fixers(answers)
    return {
        **{f"fixer_top{k}": _share(weights, ranks <= k, truth.fixed) for k in (1, 3, 5, 10)},
        "fixer_other_top5": _share(weights, ranks <= 5, truth.fixed & ~truth.self_fixed),
        "fixer_cover@p80": ratio(reach(weights, firsts, 0.8)[1], total(weights, truth.fixed)),
        "fixer_ece": calibration_error(weights, firsts),
    }


def _share(weights: Array, hit: Array, among: Array) -> Array:
    return ratio(total(weights, hit & among), total(weights, among))


FIGURES: dict[Question, Callable[[Truth, Answers, Array], Figures]] = {
    "duplicates": _duplicates,
    "severity": _severity,
    "fixers": _fixers,
}
