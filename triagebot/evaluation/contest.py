"""Other ways to answer one task, trained whenever the bot is and on the same past."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog

from adapters.report import Report
from triagebot.config import Config
from triagebot.ml.card import ModelCard
from triagebot.storage.history import History
from triagebot.storage.predictions import Prediction
from triagebot.tasks.engine import Engine
from triagebot.tasks.evaluation import Answerer, Trainer
from triagebot.tasks.model import Model


@dataclass
class Entry:
    """A baseline's answers to the replayed reports, and what they cost."""

    name: str
    task: str
    answers: list[Sequence[Prediction]] = field(default_factory=list)
    training_seconds: float = 0  # of the slowest training
    answering_seconds: float = 0  # of all answers

    def extend(self, later: "Entry") -> None:
        self.answers += later.answers
        self.training_seconds = max(self.training_seconds, later.training_seconds)
        self.answering_seconds += later.answering_seconds


@dataclass(frozen=True)
class Baseline:
    """A simple method, or another setting, to compare with the bot."""

    name: str
    task: str
    train: Trainer


class Contest(Engine):
    """An engine that trains its baselines each time that it is given a model."""

    def __init__(self, config: Config, history: History, baselines: Sequence[Baseline]) -> None:
        super().__init__(config, history)
        self.cards: list[ModelCard] = []
        self._baselines = baselines
        self._rounds: list[list[Answerer]] = []
        self._filed: list[list[Report]] = []
        self._entries = [Entry(baseline.name, baseline.task) for baseline in baselines]

    def use(self, model: Model, card: ModelCard, version: str) -> None:
        super().use(model, card, version)
        structlog.get_logger().info("trained", model=version, reports=card.reports)
        self.cards.append(card)
        self._rounds.append([])
        self._filed.append([])
        for baseline, entry in zip(self._baselines, self._entries, strict=True):
            began = time.perf_counter()
            self._rounds[-1].append(baseline.train(self.features, card))
            entry.training_seconds = max(entry.training_seconds, time.perf_counter() - began)

    def put_to_baselines(self, filed: Report) -> None:
        self._filed[-1].append(filed)

    def finish(self) -> list[Entry]:
        """Have each baseline answer, with the model that it had when each report was put to it."""
        for answerers, filed in zip(self._rounds, self._filed, strict=True):
            for answer, entry in zip(answerers, self._entries, strict=True):
                began = time.perf_counter()
                entry.answers += answer(filed)
                entry.answering_seconds += time.perf_counter() - began
        return self._entries
