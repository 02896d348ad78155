"""The metrics and the baselines for missing information."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from triagebot.arrays import Array
from triagebot.features.store import FeatureStore
from triagebot.ml.calibration import MIN_LABELS
from triagebot.ml.card import ModelCard
from triagebot.ml.metrics import (
    ScoredPredictions,
    auc,
    average_precision,
    calibration_error,
    ratio,
    reach,
    total,
)
from triagebot.ml.text_classifier import fit_classifier
from triagebot.ml.truth import GroundTruth
from triagebot.storage.predictions import Prediction
from triagebot.tasks.evaluation import Answerer, Answers, Metrics, TaskEvaluation, Trainer
from triagebot.tasks.interface import Task
from triagebot.tasks.needs_info.gaps import KIND, Value
from triagebot.tasks.needs_info.labels import needed_info

_MOST_EXAMPLES = 10_000


class NeedsInfoEvaluation(TaskEvaluation):
    """Measures how well the reports that needed more are told from all the others."""

    titles = {
        "info_auc": "Needed more against the rest, AUC",
        "info_ap": "Average precision",
        "info_recall@p50": "Found while half the marks are right",
        "info_ece": "Calibration error",
    }
    headline = "info_auc"
    compared = ("info_auc", "info_ap")
    claim = "People ask for more, or give up"
    coverage = "Share of reports marked"

    def __init__(self, task: Task, truth: GroundTruth) -> None:
        super().__init__(task, truth)
        self._needed = np.array([outcome.needed_info for outcome in truth.outcomes], bool)

    @classmethod
    def baselines(cls) -> dict[str, Trainer]:
        return {"shortest first": _shortest_first, "logistic regression": _on_words}

    def metrics(self, answers: Answers, weights: Array) -> Metrics:
        scored, needed = self.scored(answers), total(weights, self._needed)
        return {
            "info_auc": auc(weights, scored),
            "info_ap": average_precision(weights, scored, needed),
            "info_recall@p50": ratio(reach(weights, scored, 0.5)[0], needed),
            "info_ece": calibration_error(weights, scored),
        }

    def scored(self, answers: Answers) -> ScoredPredictions:
        return ScoredPredictions.of(
            (n, ranked[0].probability, self._needed[n])
            for n, ranked in enumerate(answers)
            if ranked
        )

    def notes(self) -> Iterator[str]:
        if (count := int(self._needed.sum())) < MIN_LABELS:
            yield (
                f"People asked for more or gave up on only {count} of the replayed reports: check"
                " that vocabulary.needs_info has this tracker's words."
            )


def _answer(score: float) -> list[Prediction]:
    return [Prediction(KIND, Value.NO_GAP.value, score)]


def _shortest_first(features: FeatureStore, card: ModelCard) -> Answerer:
    return lambda reports: [
        _answer(1 / (1 + len(report.summary) + len(report.description or ""))) for report in reports
    ]


def _on_words(features: FeatureStore, card: ModelCard) -> Answerer:
    needed = needed_info(features, card.trained.timestamp())
    classify = fit_classifier(
        features,
        lambda report: "needed" if report.id in needed else "enough",
        _MOST_EXAMPLES,
        LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0),
    )
    return lambda reports: [_answer(found.get("needed", 0)) for found in classify(reports)]
