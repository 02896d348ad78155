"""How a backtest measures one task. A task subclasses this to add its metrics and baselines."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.outcomes import Outcome
from triagebot.features.store import FeatureStore
from triagebot.ml.card import ModelCard
from triagebot.ml.metrics import ScoredPredictions, ratio, total
from triagebot.ml.truth import GroundTruth
from triagebot.storage.predictions import Prediction

if TYPE_CHECKING:
    from triagebot.tasks.interface import Task

Answers = Sequence[Sequence[Prediction]]  # the task's predictions for each replayed report
Metrics = dict[str, Array]  # by name, with a value for each row of the weights
# Answers reports, given as filed. By then the features have run on: ask only about their past.
Answerer = Callable[[Sequence[Report]], Answers]
# The features stand as they did when the bot's model with this card was trained.
Trainer = Callable[[FeatureStore, ModelCard], Answerer]


@dataclass(frozen=True)
class JudgedComment:
    """One report's outcome, and for each section that its comment had, whether that was right."""

    at: int  # the report's position in the replay
    outcome: Outcome
    verdicts: Mapping[str, bool | None]


class TaskEvaluation:
    """Judges the ranked lists, whatever the thresholds. By default, only the first choice."""

    titles = {"top1": "First choice right"}  # of the metrics
    headline = "top1"
    compared: tuple[str, ...] = ("top1",)  # what a method setting is judged by
    judged_as = "were replayed"  # completes "826 reports ..."
    claim = "The first choice is right"
    coverage = "Share of reports"

    def __init__(self, task: "Task", truth: GroundTruth) -> None:
        self.task = task
        self.truth = truth
        self.judged: Array = np.ones(len(truth.outcomes), bool)  # reports with a known answer

    @classmethod
    def baselines(cls) -> dict[str, Trainer]:
        """Return simple methods to compare with. Their scores rank, but are not calibrated."""
        return {}

    @classmethod
    def methods(cls, config: Config) -> list[dict[str, Any]]:
        """Return the other values of its settings that `evaluate --methods` tries."""
        return []

    @property
    def behind_headline(self) -> Array:
        """A mask of the reports on which the headline metric rests."""
        return self.judged

    def metrics(self, answers: Answers, weights: Array) -> Metrics:
        """Measure under each row of `weights`, which has the shape (weightings, reports)."""
        return {"top1": self.share(weights, self.ranks(answers) == 1, self.judged)}

    def scored(self, answers: Answers) -> ScoredPredictions:
        """Return the `claim` on each report where it can be judged, for the charts."""
        return self.firsts(answers, self.judged)

    def comment_counts(self, comments: Sequence[JudgedComment]) -> dict[str, int]:
        """Count what it has to tell about the comments, beyond how often each section was right."""
        return {}

    def comment_sentences(self, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
        """Put those counts in words, each sentence with a label or the title of its section."""
        return iter(())

    def notes(self) -> Iterator[str]:
        """Yield what a reader must know before trusting its metrics."""
        return iter(())

    def details(self) -> dict[str, object]:
        """Return further keys for `evaluate --json`."""
        return {}

    def ranks(self, answers: Answers) -> Array:
        """Return where each list is first right: from 1, and infinite if nowhere."""
        judge = self.task.judge
        return np.array(
            [
                next((rank for rank, p in enumerate(ranked, 1) if judge(p, outcome)), np.inf)
                for ranked, outcome in zip(answers, self.truth.outcomes, strict=True)
            ]
        )

    def firsts(self, answers: Answers, mask: Array) -> ScoredPredictions:
        """Score the first choice on each report in the `mask`."""
        return ScoredPredictions.of(
            (n, ranked[0].probability, bool(self.task.judge(ranked[0], self.truth.outcomes[n])))
            for n, ranked in enumerate(answers)
            if ranked and mask[n]
        )

    @staticmethod
    def share(weights: Array, hit: Array, among: Array) -> Array:
        return ratio(total(weights, hit & among), total(weights, among))
