"""One training: fit, judge, save, promote, prune."""

from contextlib import closing, suppress
from datetime import datetime
from sqlite3 import Error as DatabaseError

import msgspec
import structlog

from model_store import ModelStore
from triagebot.card import ModelCard
from triagebot.config import Config
from triagebot.engine import Engine
from triagebot.errors import UserError
from triagebot.model import Model
from triagebot.service import gate, locks, sections, sources, versions
from triagebot.service.records import LAST_TRAINING, TRAINING_FAILURE, Failure, Training, cause
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger

log = structlog.get_logger()


def train(config: Config, now: datetime) -> Training:
    """Whatever goes wrong here, the active model goes on serving."""
    with locks.TRAINING.hold(config.state_dir), closing(Ledger(config.state_dir)) as ledger:
        try:
            training = _train(config, ledger, now)
        except Exception as error:
            record_failure(ledger, now, cause(error))
            raise
        with ledger.transaction():
            LAST_TRAINING.write(ledger, training)
            TRAINING_FAILURE.write(ledger, None)
    return training


def record_failure(ledger: Ledger, now: datetime, error: str) -> None:
    with suppress(DatabaseError):  # the disk may be full; the first error is the one to tell
        TRAINING_FAILURE.write(ledger, Failure(now, error))


def _train(config: Config, ledger: Ledger, now: datetime) -> Training:
    store = ModelStore(config.models_dir)
    store.load_active()  # a store in a newer format is refused before the long work, not after
    with closing(History(config.state_dir)) as history:
        revision, learnt = history.revision, sources.held(history)
        card, files = Engine(config, history).fit(now)
        learnt |= sources.held(history, revision)  # the daemon syncs meanwhile
    if fault := _fails_to_load(files):
        raise UserError(f"the new model fails to load ({fault}), and was not kept: report this")
    purged = tuple(old for old in store.names() if sources.learnt_from_more(store, old, learnt))
    name = store.save(files | sources.as_files(learnt), msgspec.to_builtins(card)).name
    store.delete(purged)  # privacy comes before the gate, and before a rollback

    # Where nothing can serve, reports are waiting, and a weak model keeps quiet by itself.
    active = _working_card(config, store)
    objections = tuple(gate.objections(card, active, config))
    if active and objections:
        training = Training(now, name, "refused", objections, purged)
    elif store.promote(name, unless_held=active is not None):
        training = Training(now, name, "promoted", objections, purged)
        sections.remember(config, ledger, card)
    else:
        training = Training(now, name, "held", deleted=purged)
    log.debug("pruned", versions=store.prune(config.models.keep))
    return training


def _working_card(config: Config, store: ModelStore) -> ModelCard | None:
    model = versions.serving(config)
    if model is None or model.fault or _fails_to_load(store.load(model.name)[1]):
        return None
    return model.card


def _fails_to_load(files: dict[str, bytes]) -> str | None:
    try:
        Model.from_files(files)
    except Exception as error:  # each library has errors of its own
        return cause(error)
    return None
