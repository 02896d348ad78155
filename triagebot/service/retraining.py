"""One training: fit, judge, save, promote, prune."""

from contextlib import closing, suppress
from datetime import datetime
from sqlite3 import Error as DatabaseError

import msgspec
import structlog
from msgspec.structs import replace

from model_store import ModelStore
from triagebot.config import Config
from triagebot.errors import UserError, cause
from triagebot.ingest.scale import with_tracker_scale
from triagebot.ingest.sync import UNFINISHED
from triagebot.ml.card import ModelCard
from triagebot.service import gate, locks, sections, versions
from triagebot.service.records import LAST_TRAINING, TRAINING_FAILURE, Failure, Training
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.visibility import HIDDEN_PRODUCTS
from triagebot.tasks.engine import Engine
from triagebot.tasks.model import Model

log = structlog.get_logger()


def train(config: Config, now: datetime) -> Training:
    """Whatever goes wrong here, the active model goes on serving."""
    with (
        locks.TRAINING.hold(config.state_dir),
        closing(History(config.state_dir)) as history,
        closing(Ledger(config.state_dir)) as ledger,
    ):
        if why := why_not_train(history):
            raise UserError(why)
        try:
            training = _train(with_tracker_scale(config, history), history, ledger, now)
        except Exception as error:
            record_failure(ledger, now, cause(error))
            raise
        with ledger.transaction():
            LAST_TRAINING.write(ledger, training)
            TRAINING_FAILURE.write(ledger, None)
    return training


def why_not_train(history: History) -> str | None:
    """A model of no history, or of its oldest part, would spend new reports' one comment."""
    if history.notes.get(UNFINISHED):
        return "the first sync has not finished: run `triagebot sync`, then train"
    if not history.products():
        return "there are no reports to learn from: run `triagebot sync` or `triagebot import FILE`"
    return None


def has_outgrown(reports: int, learnt: int) -> bool:
    """Tell whether a history of so many reports is too large for a model of `learnt` to answer."""
    return reports > 2 * learnt


def missing_products(history: History) -> list[str]:
    """Name the hidden products whose reports may yet come back. A new model would lack them."""
    hidden = HIDDEN_PRODUCTS.read(history) or {}
    return [name for name, product in hidden.items() if product.sample and not product.purged]


def record_failure(ledger: Ledger, now: datetime, error: str) -> None:
    with suppress(DatabaseError):  # the disk may be full; the first error is the one to tell
        TRAINING_FAILURE.write(ledger, Failure(now, error))


def _train(config: Config, history: History, ledger: Ledger, now: datetime) -> Training:
    store = ModelStore(config.models_dir)
    store.load_active()  # a store in a newer format is refused before the long work, not after
    missing = missing_products(history)
    card, files = Engine(config, history).fit(now, ledger.feedback.all_rejected())
    if fault := _fails_to_load(files, config):
        raise UserError(f"the new model fails to load ({fault}), and was not kept: report this")
    name = store.save(files, msgspec.to_builtins(card)).name
    store.delete(damaged := store.damaged())

    # Where nothing can serve, reports are waiting, and a weak model keeps quiet by itself.
    active = _working_card(config, store)
    if active and has_outgrown(card.reports, active.reports) and not store.held():
        active = None
    objections = [f"it lacks the hidden product {product}" for product in missing]
    objections += gate.objections(card, active, config)
    training = Training(now, name, "promoted", tuple(objections), tuple(damaged), card.reports)
    if active and objections:
        training = replace(training, outcome="refused")
    elif store.promote(name, unless_held=active is not None):
        sections.remember(config, ledger, card)
    else:
        training = replace(training, outcome="held")
    log.debug("pruned", versions=store.prune(config.models.keep))
    return training


def _working_card(config: Config, store: ModelStore) -> ModelCard | None:
    model = versions.serving(config)
    if model is None or model.fault or _fails_to_load(store.load(model.name)[1], config):
        return None
    return model.card


def _fails_to_load(files: dict[str, bytes], config: Config) -> str | None:
    try:
        Model.from_files(files, config)
    except Exception as error:  # each library has errors of its own
        return cause(error)
    return None
