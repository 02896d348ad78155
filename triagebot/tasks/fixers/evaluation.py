"""The metrics and the baselines for fixers."""

from typing import Any

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.event_logs import SUBJECT
from triagebot.features.events import EventType
from triagebot.features.outcomes import Outcomes
from triagebot.features.store import FeatureStore
from triagebot.features.timeline import Scope, second
from triagebot.ml.card import ModelCard
from triagebot.ml.metrics import (
    calibration_error,
    ratio,
    reach,
    total,
)
from triagebot.ml.text_classifier import fit_classifier, linear_svm
from triagebot.ml.truth import GroundTruth
from triagebot.storage.predictions import Prediction
from triagebot.tasks.evaluation import (
    Answerer,
    Answers,
    Metrics,
    TaskEvaluation,
    Trainer,
)
from triagebot.tasks.interface import Task

_TOP = 10
_RECENT_FIXES = 200
_FIX_HALF_LIFE = 50
_MOST_FIXES = 4000


class FixerEvaluation(TaskEvaluation):
    """Measures top-k accuracy among the reports that a person fixed."""

    titles = {
        "fixer_top1": "Fixer ranked first",
        "fixer_top3": "Fixer in the top 3",
        "fixer_top5": "Fixer in the top 5",
        "fixer_top10": "Fixer in the top 10",
        "fixer_other_top5": "Top 5, if not the reporter",
        "fixer_cover@p80": "Assignable with 80% right",
        "fixer_ece": "Calibration error",
    }
    headline = "fixer_top5"
    compared = ("fixer_top5", "fixer_top1")
    judged_as = "were fixed by a person"
    claim = "The first choice fixes it"
    coverage = "Share of fixed reports assigned"

    def __init__(self, task: Task, truth: GroundTruth) -> None:
        super().__init__(task, truth)
        self.judged = np.array([bool(truth.labels.fixer(r)) for r in truth.reports], bool)
        self._self_fixed = np.array([*map(truth.labels.is_self_fixed, truth.reports)], bool)

    @classmethod
    def baselines(cls) -> dict[str, Trainer]:
        return {"component counts": component_counts, "linear SVM": by_svm}

    @classmethod
    def methods(cls, config: Config) -> list[dict[str, Any]]:
        return [
            {"graph": "off"},
            {"graph": "nearest"},
            {"graph": "threshold", "weighted": True},
            {"graph": "threshold", "weighted": False},
            {"msdbt": "off"},
            {"msdbt": "small"},  # the published size is so slow that it runs only if configured
        ]

    def metrics(self, answers: Answers, weights: Array) -> Metrics:
        ranks, firsts, fixed = self.ranks(answers), self.scored(answers), self.judged
        return {
            **{f"fixer_top{k}": self.share(weights, ranks <= k, fixed) for k in (1, 3, 5, 10)},
            "fixer_other_top5": self.share(weights, ranks <= 5, fixed & ~self._self_fixed),
            "fixer_cover@p80": ratio(reach(weights, firsts, 0.8)[1], total(weights, fixed)),
            "fixer_ece": calibration_error(weights, firsts),
        }


def component_counts(features: FeatureStore, card: ModelCard) -> Answerer:
    """Rank by recent fixes in the component, and by the reporter's fixes of their own reports."""
    timeline = features.timeline
    barred = [timeline.person(name) for name in card.not_people]

    def shares(report: Report, scope: Scope) -> Array:
        code, now = timeline.scopes_of(report)[scope], second(report.created.timestamp())
        fixers = timeline.log(scope, code, EventType.FIXED, now)[::-1, SUBJECT][:_RECENT_FIXES]
        weights = 0.5 ** (np.arange(len(fixers)) / _FIX_HALF_LIFE)
        counts: Array = np.bincount(fixers, weights, len(timeline.people)).astype(float)
        counts[barred] = 0
        counts /= counts.sum() + 1  # one fix is not certainty
        return counts

    def answer(report: Report) -> list[Prediction]:
        reporter = timeline.person(report.reporter)
        own = shares(report, Scope.REPORTER)[reporter]
        probabilities = 0.99 * shares(report, Scope.COMPONENT) + 0.01 * shares(report, Scope.ALL)
        probabilities *= 1 - own
        probabilities[reporter] += own
        people = (
            (timeline.people.names[n], float(probabilities[n])) for n in best(probabilities, _TOP)
        )
        return [Prediction("assignee", who, p) for who, p in people if who and p]

    return lambda reports: [*map(answer, reports)]


def by_svm(features: FeatureStore, card: ModelCard) -> Answerer:
    fixer = Outcomes((), features.config, card.not_people).fixer
    classify = fit_classifier(features, fixer, _MOST_FIXES, linear_svm(), _MOST_FIXES / 4)
    return lambda reports: [
        [
            Prediction("assignee", *pair)
            for pair in sorted(probabilities.items(), key=lambda p: -p[1])
        ][:_TOP]
        for probabilities in classify(reports)
    ]
