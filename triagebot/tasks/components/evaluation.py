"""The metrics and the baselines for components."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.event_logs import ROW
from triagebot.features.events import EventType
from triagebot.features.place_index import NOWHERE
from triagebot.features.places import is_in, place_name, was_moved
from triagebot.features.store import FeatureStore
from triagebot.features.timeline import Scope, second
from triagebot.ml.card import ModelCard
from triagebot.ml.metrics import (
    ScoredPredictions,
    average_precision,
    calibration_error,
    ratio,
    reach,
    total,
)
from triagebot.ml.text_classifier import fit_classifier, linear_svm
from triagebot.ml.truth import GroundTruth
from triagebot.storage.predictions import Prediction
from triagebot.tasks.components.selection import best_other
from triagebot.tasks.evaluation import Answerer, Answers, Metrics, TaskEvaluation, Trainer
from triagebot.tasks.interface import Task

_TOP = 10
_RECENT = 200
_MOST_EXAMPLES = 4000


class ComponentEvaluation(TaskEvaluation):
    """Accuracy among the reports that ended with a component, and how well moves are foreseen."""

    titles = {
        "component_top1": "Final component ranked first",
        "component_top3": "Final component in the top 3",
        "route_top1": "Ranked first, if filed without one",
        "route_top3": "In the top 3, if filed without one",
        "move_ap": "Moves, average precision",
        "move_recall@p70": "Moves foreseen with 70% right",
        "component_ece": "Calibration error",
    }
    headline = "component_top1"
    compared = ("component_top1",)
    judged_as = "ended with a component"
    claim = "It ends up in the first choice"

    def __init__(self, task: Task, truth: GroundTruth) -> None:
        super().__init__(task, truth)
        self._filed = [report.as_filed() for report in truth.reports]
        self.judged = np.array([bool(report.component) for report in truth.reports], bool)
        self._had_one = self.judged & np.array([bool(r.component) for r in self._filed], bool)
        self._moved = self._had_one & np.array([*map(was_moved, truth.reports)], bool)

    @classmethod
    def baselines(cls) -> dict[str, Trainer]:
        return {"component counts": by_counts, "linear SVM": by_svm}

    def metrics(self, answers: Answers, weights: Array) -> Metrics:
        ranks, moves, moved = self.ranks(answers), self._moves(answers), total(weights, self._moved)
        among = {"component": self.judged, "route": self.judged & ~self._had_one}
        return {
            **{
                f"{name}_top{k}": self.share(weights, ranks <= k, mask)
                for name, mask in among.items()
                for k in (1, 3)
            },
            "move_ap": average_precision(weights, moves, moved),
            "move_recall@p70": ratio(reach(weights, moves, 0.7)[0], moved),
            "component_ece": calibration_error(weights, self.scored(answers)),
        }

    def notes(self) -> Iterator[str]:
        if self._had_one.any() and all(report.history is None for report in self.truth.reports):
            yield (
                "These reports have no change history, so each seems to have been filed in its"
                " final component, and the figures on components are too good."
            )

    def _moves(self, answers: Answers) -> ScoredPredictions:
        """Score the best place but the filed one, on each report that was filed in one."""
        return ScoredPredictions.of(
            (n, other.probability, is_in(self.truth.reports[n], other.value))
            for n, ranked in enumerate(answers)
            if self._had_one[n] and (other := best_other(ranked, self._filed[n]))
        )


def by_counts(features: FeatureStore, card: ModelCard) -> Answerer:
    """Rank by where the latest reports that were filed in the same place are now."""
    timeline = features.timeline

    def answer(report: Report) -> list[Prediction]:
        scope = Scope.COMPONENT if report.component else Scope.PRODUCT
        code, now = timeline.scopes_of(report)[scope], second(report.created.timestamp())
        rows = timeline.log(scope, code, EventType.PLACED, now)[-_RECENT:, ROW]
        counts = Counter(timeline.places_at(rows, now).tolist())
        counts[timeline.places.code(report.product, report.component)] += 1
        del counts[NOWHERE]
        return [
            Prediction("component", place_name(*timeline.places.names[code]), n / counts.total())
            for code, n in counts.most_common(_TOP)
        ]

    return lambda reports: [*map(answer, reports)]


def by_svm(features: FeatureStore, card: ModelCard) -> Answerer:
    def place(report: Report) -> str | None:
        return report.component and place_name(report.product, report.component)

    classify = fit_classifier(features, place, _MOST_EXAMPLES, linear_svm(), _MOST_EXAMPLES / 2)
    return lambda reports: [
        [Prediction("component", *pair) for pair in Counter(found).most_common(_TOP)]
        for found in classify(reports)
    ]
