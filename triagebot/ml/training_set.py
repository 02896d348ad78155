"""One training's view of the history: its examples, their outcomes, and their split in time."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.accounts import Accounts
from triagebot.features.outcomes import Outcomes
from triagebot.features.store import FeatureStore
from triagebot.features.text.neighbours import DAY
from triagebot.ml.card import Cutoff, Score
from triagebot.storage.ledger.feedback import Rejected
from triagebot.storage.predictions import Prediction

M = TypeVar("M", covariant=True)

_SETTLING_DAYS = 45  # by then most duplicates are marked and most levels corrected
_MOST_UNSETTLED = 0.1  # of the examples; a young or busy tracker cannot wait that long
_CORRECTED_WEIGHT = 3  # a choice, not a fit: no public history holds rejections
_HELD_OUT = 0.25
_MOST_HELD_OUT = 4000


@dataclass(frozen=True)
class Split:
    """Holds indices into a task's own examples, split in time."""

    train: Array
    held_out: Array
    all: Array  # both, and the unsettled ones after them


class TrainingSet:
    """Holds the examples in filing order, with each report as people left it in `final`.

    Those before `train_end` are for training, and those from there to `settled_end` are held out.
    The rest are too new for a missing label to mean anything.
    """

    def __init__(
        self, features: FeatureStore, now: float, rejected: Mapping[str, Rejected] | None = None
    ) -> None:
        self._rejected = rejected or {}
        self.features = features
        self.config = features.config
        filed = features.index.filed
        rows = [row for row in features.index.learning_rows() if filed[row] <= now]
        self.examples = features.examples_at_filing(rows)
        self.final: list[Report] = [features.latest[row] for row in rows]
        self.filed: Array = filed[rows]
        self.now = now
        self.corrected = np.zeros(len(rows), bool)  # see `for_task`
        self.results: dict[str, FitResult[Any]] = {}  # of the tasks that are fitted by now
        self.not_people = Accounts(features.timeline, self.config.vocabulary, now).not_people()
        self.outcomes = Outcomes(features.latest.values(), self.config, self.not_people)
        # An export's outcomes stop at its own end, however long ago that was.
        self.end = float(self.filed.max(initial=0))
        waited = int(np.searchsorted(self.filed, self.end - _SETTLING_DAYS * DAY))
        self.settled_end = max(waited, int(len(rows) * (1 - _MOST_UNSETTLED)))
        self.train_end = self.settled_end - min(int(self.settled_end * _HELD_OUT), _MOST_HELD_OUT)

    def for_task(self, name: str) -> "TrainingSet":
        """Return the set with the examples marked on which a person rejected this task's answer."""
        tasks = ({task for task, _ in self._rejected.get(r.id, ())} for r in self.final)
        own = copy(self)
        own.corrected = np.array([name in rejected for rejected in tasks], bool)
        return own

    def split(self, positions: Array) -> Split:
        """Split a task's own examples, given by their rising positions in this set."""
        held_out = (positions >= self.train_end) & (positions < self.settled_end)
        train = np.flatnonzero(positions < self.train_end)
        return Split(train, np.flatnonzero(held_out), np.arange(len(positions)))

    def recency(self, positions: Array, half_life: float) -> Array:
        """Return weights that halve every `half_life` examples back, with a mean of one.

        An example on which a person has corrected the task counts for more.
        """
        weights: Array = np.exp2((positions - positions.max(initial=0)) / half_life) + 0.05
        weights[self.corrected[positions]] *= _CORRECTED_WEIGHT
        weights *= len(weights) / (weights.sum() or 1)
        return weights.astype(np.float32)


@dataclass(frozen=True)
class FitResult(Generic[M]):
    """Holds a task's model, and what the model card says of it."""

    model: M
    score: Score | None = None
    cutoffs: dict[str, tuple[Cutoff, ...]] = field(default_factory=dict)
    limit: str | None = None
    base_rates: dict[str, float] = field(default_factory=dict)  # as on the card
    # For the tasks that read this one: its out-of-fold predictions, by position in the set.
    out_of_fold: Mapping[int, Sequence[Prediction]] = field(default_factory=dict)
