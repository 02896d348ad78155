"""The metrics and the baselines for severity."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.naive_bayes import MultinomialNB

from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.store import FeatureStore
from triagebot.formats import out_of
from triagebot.ml.metrics import (
    ScoredPredictions,
    auc,
    average_precision,
    calibration_error,
    ratio,
    total,
)
from triagebot.ml.text_classifier import fit_classifier, linear_svm
from triagebot.ml.truth import GroundTruth
from triagebot.storage.predictions import Prediction
from triagebot.tasks.evaluation import (
    Answerer,
    Answers,
    JudgedComment,
    Metrics,
    TaskEvaluation,
    Trainer,
)
from triagebot.tasks.interface import Task
from triagebot.tasks.severity.moves import level_move
from triagebot.tasks.severity.scale import BANDS, Scale
from triagebot.tasks.severity.settings import Band

_MOST_RATINGS = 10_000
_TRACE = 1e-9  # of probability, so that a band that was never named divides safely


class SeverityEvaluation(TaskEvaluation):
    """Measures how well the three bands (severe, normal, minor) are told apart."""

    titles = {
        "sev_auc": "Severe against minor, AUC",
        "sev_ap": "Average precision for severe",
        "sev_macro_f1": "Macro F1 of the three bands",
        "sev_ece": "Calibration error",
    }
    headline = "sev_auc"
    compared = ("sev_auc", "sev_ap")
    judged_as = "have a level on the scale"
    claim = "The report is severe"
    coverage = "Share of reports called severe"

    def __init__(self, task: Task, truth: GroundTruth) -> None:
        super().__init__(task, truth)
        self._scale = Scale.of((r.severity for r in truth.known), truth.config.vocabulary)
        self._bands = [self._scale.band(report.severity) for report in truth.reports]
        self.judged = np.array([band is not None for band in self._bands], bool)

    @classmethod
    def baselines(cls) -> dict[str, Trainer]:
        return {
            "naive Bayes": lambda features, _: _baseline(features, MultinomialNB()),
            "linear SVM": lambda features, _: _baseline(features, linear_svm("balanced")),
        }

    @classmethod
    def methods(cls, config: Config) -> list[dict[str, Any]]:
        return [{"self_training": False}, {"self_training": True}, {"donor": None}]

    @property
    def behind_headline(self) -> Array:
        """The AUC leaves the usual level out."""
        return np.array([band in ("severe", "minor") for band in self._bands])

    def metrics(self, answers: Answers, weights: Array) -> Metrics:
        severe, rated = self.scored(answers), self.judged
        actual = np.array(self._bands, object)
        levels = (next((p.value for p in ranked if p.kind == "level"), None) for ranked in answers)
        chosen = np.array([*map(self._scale.band, levels)], object)

        def f1(band: str) -> Array:
            was, said = actual == band, rated & (chosen == band)
            mentions = total(weights, was) + total(weights, said)
            return ratio(2 * total(weights, was & said), np.maximum(mentions, 1))

        macro_f1 = np.mean([*map(f1, BANDS)], axis=0)
        return {
            "sev_auc": auc(weights, self.scored(answers, among=("severe", "minor"))),
            "sev_ap": average_precision(weights, severe, total(weights, actual == "severe")),
            "sev_macro_f1": np.where(total(weights, rated), macro_f1, np.nan),
            "sev_ece": calibration_error(weights, severe),
        }

    def scored(self, answers: Answers, among: Collection[Band] = BANDS) -> ScoredPredictions:
        """Score the probability of being severe, given that a report is in one of these bands."""
        band_of = {level: self._scale.band(level) for level in self._scale.levels}

        def severe_probability(ranked: Sequence[Prediction]) -> float:
            mass: dict[Band | None, float] = dict.fromkeys((*BANDS, None), _TRACE)
            for level in (p for p in ranked if p.kind == "level"):
                mass[band_of.get(level.value)] += level.probability
            return mass["severe"] / sum(mass[band] for band in among)

        return ScoredPredictions.of(
            (n, severe_probability(answers[n]), band == "severe")
            for n, band in enumerate(self._bands)
            if band in among
        )

    def comment_counts(self, comments: Sequence[JudgedComment]) -> dict[str, int]:
        moves = [(level_move(c.outcome), c.verdicts.get("severity")) for c in comments]
        remarks = [(level_move(c.outcome), c.verdicts.get("higher")) for c in comments]
        return {
            "moves_known": sum(move is not None for move, _ in moves),
            "raised_remarked": remarks.count((1, True)),
            "hints_judged": sum(verdict is not None for _, verdict in moves),
            "left_alone_right": moves.count((0, False)),
            "raised": sum(move == 1 for move, _ in moves),
            "raised_hinted": moves.count((1, True)),
        }

    def comment_sentences(self, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
        if counts["hints_judged"]:
            alone = out_of(counts["left_alone_right"], counts["hints_judged"])
            yield "Severity", f"Leaving the level alone was right on {alone}."
        if raised := counts["raised"]:
            foreseen = counts["raised_hinted"] + counts["raised_remarked"]
            usual = out_of(raised, counts["moves_known"], " reports")
            yield "Severity", f"People raised {usual}, and it foresaw {foreseen:,} of those."

    def details(self) -> dict[str, object]:
        scale = self._scale
        return {"bands": {b: [x for x in scale.levels if scale.band(x) == b] for b in BANDS}}


def _baseline(features: FeatureStore, estimator: Any) -> Answerer:
    """Learn the three bands, and call each by its commonest level."""
    levels = Counter(report.severity for report in features.latest.values())
    scale = Scale.of(levels.elements(), features.config.vocabulary)
    banded = (level for level, _ in levels.most_common()[::-1] if scale.band(level))
    names = {scale.band(level): level for level in banded}
    classify = fit_classifier(
        features, lambda report: names.get(scale.band(report.severity)), _MOST_RATINGS, estimator
    )
    return lambda reports: [
        [Prediction("level", *pair) for pair in sorted(probabilities.items(), key=lambda p: -p[1])]
        for probabilities in classify(reports)
    ]
