"""Other ways to answer one question, trained whenever the bot is and on the same past."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import structlog

from adapters.report import Report
from triagebot.card import ModelCard, Question
from triagebot.config import Config
from triagebot.engine import Engine
from triagebot.evidence.cases import Evidence
from triagebot.model import Model
from triagebot.storage.history import History
from triagebot.suggestion import Suggestion

# Answers reports, given as filed. By then the evidence has run on: ask it only about their past.
Answerer = Callable[[Sequence[Report]], list[Suggestion]]
# The evidence stands as it did when the bot's model with this card was trained.
Trainer = Callable[[Evidence, ModelCard], Answerer]


@dataclass
class Entry:
    """A rival's answers to the replayed reports, and what they cost."""

    name: str
    question: Question
    answers: list[Suggestion] = field(default_factory=list)
    training_seconds: float = 0  # of the slowest training
    answering_seconds: float = 0  # of all answers


@dataclass(frozen=True)
class Rival:
    name: str
    question: Question
    train: Trainer


class Contest(Engine):
    """An engine that trains its rivals each time that it is given a model."""

    def __init__(self, config: Config, history: History, rivals: Sequence[Rival]) -> None:
        super().__init__(config, history)
        self.cards: list[ModelCard] = []
        self._rivals = rivals
        self._rounds: list[list[Answerer]] = []
        self._filed: list[list[Report]] = []
        self._entries = [Entry(rival.name, rival.question) for rival in rivals]

    def use(self, model: Model, card: ModelCard, version: str) -> None:
        super().use(model, card, version)
        structlog.get_logger().info("trained", model=version, reports=card.reports)
        self.cards.append(card)
        self._rounds.append([])
        self._filed.append([])
        for rival, entry in zip(self._rivals, self._entries, strict=True):
            began = time.perf_counter()
            self._rounds[-1].append(rival.train(self.evidence, card))
            entry.training_seconds = max(entry.training_seconds, time.perf_counter() - began)

    def put_to_rivals(self, filed: Report) -> None:
        self._filed[-1].append(filed)

    def finish(self) -> list[Entry]:
        """Have each rival answer, with the model that it had when each report was put to it."""
        for answerers, filed in zip(self._rounds, self._filed, strict=True):
            for answer, entry in zip(answerers, self._entries, strict=True):
                began = time.perf_counter()
                entry.answers += answer(filed)
                entry.answering_seconds += time.perf_counter() - began
        return self._entries
