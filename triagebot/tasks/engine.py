"""The history and the active model, kept current, ready to answer reports."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime

import msgspec
import structlog
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from adapters.report import Report
from model_store import ModelStore
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.features.accounts import Accounts
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.card import ModelCard
from triagebot.storage.history import History
from triagebot.storage.ledger.feedback import Rejected
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.model import Model
from triagebot.tasks.registry import enabled_tasks

log = structlog.get_logger()


class Engine:
    """Holds the features and the model that serves, and follows changes to either."""

    def __init__(
        self, config: Config, history: History, *, heartbeat: Callable[[], None] = lambda: None
    ) -> None:
        # The arrays are small: more threads only spin, and their pools do not survive a fork.
        threadpool_limits(1)
        os.environ["OMP_NUM_THREADS"] = "1"  # for the libraries that are loaded later, as torch is
        self.features = FeatureStore(config, history, heartbeat)
        self.version: str | None = None
        self.card: ModelCard | None = None  # None while there is no usable model
        self._config = config
        self._heartbeat = heartbeat
        self._store = ModelStore(config.models_dir)
        self._promoted: str | None = None
        self._model: Model | None = None

    def refresh(self) -> None:
        """Notice what this or another process has changed: history, encoder and model store."""
        self._catch_up()
        if (promoted := self._store.active()) == self._promoted:
            return
        self.version = self.card = self._model = None
        if loaded := self._store.load_active():
            version, files = loaded
            try:
                card = msgspec.convert(version.facts, ModelCard)
                enabled = [task.name for task in enabled_tasks(self._config)]
                if card.suits(enabled, self.features.index.encoder_digest):
                    self.use(Model.from_files(files, self._config), card, version.name)
            except ValueError as error:  # as with no model, the daemon retrains
                log.error("model unreadable", version=version.name, cause=str(error))
        self._promoted = promoted

    def renew_snapshot(self) -> bool:
        """Store the index anew if that is due, and return whether it tried."""
        tried = self.features.renew_snapshot()
        self.features.catch_up()
        return tried

    def use(self, model: Model, card: ModelCard, version: str) -> None:
        self._model, self.card, self.version = model, card, version

    def suggest(
        self,
        report: Report,
        *,
        now: datetime | None = None,
        top: int = 10,
        added: str = "",
    ) -> Suggestion:
        """Answer at `now`, by default at the filing. Nothing that happened later is used.

        `added` is what the reporter wrote since, which is read and not kept.
        """
        example = self.features.example(report.with_text(added), report.created.timestamp())
        return self._answer(report, example, now, top)

    def suggest_all(
        self, reports: Sequence[Report], *, now: datetime | None = None, top: int = 10
    ) -> Iterator[Suggestion]:
        """Do as `suggest` does for each, in less time. Do not refresh until the last is taken."""
        for report, example in zip(reports, self.features.examples(reports), strict=True):
            yield self._answer(report, example, now, top)

    def accounts(self, now: datetime) -> Accounts:
        return Accounts(self.features.timeline, self._config.vocabulary, now.timestamp())

    def fit(
        self, now: datetime, rejected: Mapping[str, Rejected] | None = None
    ) -> tuple[ModelCard, dict[str, bytes]]:
        self._catch_up()
        model, card = Model.fit(self.features, now, rejected=rejected)
        return card, model.files()

    def _answer(
        self, report: Report, example: Example, now: datetime | None, top: int
    ) -> Suggestion:
        if self._model is None or self.version is None:
            raise UserError("there is no model for this config yet: run `triagebot train`")
        moment = max(now or report.created, report.created)
        suggestion = self._model.suggest(self.features, report, example, moment, top)
        return replace(suggestion, model=self.version)

    def _catch_up(self) -> None:
        if self.features.index.encoder_was_replaced():
            log.info("the encoder has changed, so every report is encoded again")
            self.features = FeatureStore(self._config, self.features.history, self._heartbeat)
            self.version = self.card = self._model = self._promoted = None
        self.features.catch_up()
