"""Works out the open reports' suggestions ahead, for the queue and the page to read."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from adapters.report import Report
from triagebot.config import Config
from triagebot.features.roster import Account
from triagebot.ml.card import ModelCard
from triagebot.storage.history import History
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.registry import enabled_tasks
from triagebot.terminal import progress
from triagebot.triage import policy

if TYPE_CHECKING:
    from triagebot.tasks.engine import Engine

LASTS = timedelta(hours=24)  # people's records and other reports' marks move on
RENEWED_AFTER = LASTS * 0.8
_BATCH = 50


class Precomputed(Struct, frozen=True):
    """A suggestion, and the records of the people in it, so that reading it needs no model."""

    suggestion: Suggestion
    accounts: dict[str, Account]


_decode = msgspec.msgpack.Decoder(Precomputed).decode


def precompute(
    engine: "Engine", config: Config, reports: Sequence[Report], now: datetime
) -> Iterator[Precomputed]:
    assigning = [task.name for task in enabled_tasks(config) if task.verb == "assign"]
    accounts = engine.accounts(now)
    suggestions = engine.suggest_all(reports, now=now, top=policy.depth(config))
    for report, suggestion in zip(reports, suggestions, strict=True):
        names = {report.assignee, *(p.value for task in assigning for p in suggestion.of(task))}
        yield Precomputed(suggestion, {n: accounts[n] for n in names if n and n in accounts})


class PrecomputedStore:
    """Reads and fills the stored suggestions of one model under one config."""

    def __init__(self, config: Config, history: History, card: ModelCard) -> None:
        self._config, self._history = config, history
        parts = config.vocabulary, *(config.get(task.Settings) for task in enabled_tasks(config))
        settings = repr((card.trained, parts))
        self._model = blake2b(settings.encode(), digest_size=8).hexdigest()

    def numbers(self, now: datetime, lasting: timedelta = LASTS) -> dict[str, int]:
        """Map the reports that have a suggestion to a number, which changes along with it."""
        return self._history.suggestions.numbers(self._model, now - lasting)

    def read(self, number: int) -> Precomputed | None:
        body = self._history.suggestions.body(number)
        try:
            return _decode(body) if body else None
        except msgspec.DecodeError:  # it is worked out again
            return None

    def fill(
        self,
        engine: "Engine",
        reports: Sequence[Report],
        now: datetime,
        stop: Callable[[], bool] = lambda: False,
    ) -> dict[str, Precomputed]:
        """Answer and store these reports, until `stop` says so."""
        answered: dict[str, Precomputed] = {}
        batch: list[Report] = []
        revision = engine.features.revision
        answers = precompute(engine, self._config, reports, now)
        for report in progress(reports, "Answering", len(reports)):
            if stop():
                break
            answered[report.id] = next(answers)
            batch.append(report)
            if len(batch) == _BATCH:
                self._store(batch, answered, revision, now)
                batch = []
        self._store(batch, answered, revision, now)
        return answered

    def _store(
        self, batch: Sequence[Report], found: dict[str, Precomputed], revision: int, now: datetime
    ) -> None:
        """Drop what rests on a report that has changed meanwhile: it may hold purged words."""
        if not batch:
            return
        history = self._history
        with history.transaction():
            changed = {id for id, _ in history.changed_since(revision)}
            for report in batch:
                cites = found[report.id].suggestion.cites
                if history.get(report.id) == report and not changed & cites:
                    body = msgspec.msgpack.encode(found[report.id])
                    history.suggestions.put(report.id, self._model, now, body, cites)
