"""The stored models as administrators see and steer them. Reads cards, and loads no model."""

import msgspec
from msgspec import Struct

from model_store import Damaged, ModelStore, Version
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.features.text.encoder_files import local_digest
from triagebot.ml.card import ModelCard
from triagebot.tasks.registry import enabled_tasks

_OUTDATED = "outdated (its settings, encoder or code have changed, so a new one is needed)"


class Stored(Struct, frozen=True):
    """One version in the model store."""

    name: str
    active: bool
    held: bool
    fault: str | None  # why it cannot serve
    card: ModelCard | None


def inspect(config: Config, name: str | None) -> Stored:
    """By default the active version."""
    store = ModelStore(config.models_dir)
    name = name or store.active() or _newest(store)
    try:
        return _judge(config, store, store.load(name)[0])
    except Damaged as error:
        return _stored(store, name, f"damaged ({error})", None)


def inspect_all(config: Config) -> list[Stored]:
    return [inspect(config, name) for name in ModelStore(config.models_dir).names()]


def serving(config: Config) -> Stored | None:
    """The active version, or the one that stands in for it if it is damaged."""
    store = ModelStore(config.models_dir)
    version = next(store.sound(), None)
    return _judge(config, store, version) if version else None


def promote(config: Config, name: str | None) -> str:
    """By default the newest."""
    store = ModelStore(config.models_dir)
    name = name or _newest(store)
    store.promote(_fit_to_serve(config, name))
    return name


def roll_back(config: Config, name: str | None) -> str:
    """By default to the version that served before the active one."""
    store = ModelStore(config.models_dir)
    active = store.active()
    if not (name := name or next((v.name for v in store.sound() if v.name != active), None)):
        raise UserError("no earlier model is left to go back to: see `triagebot models list`")
    store.rollback(_fit_to_serve(config, name))
    return name


def _newest(store: ModelStore) -> str:
    if not (names := store.names()):
        raise UserError("there is no model yet: run `triagebot train`")
    return names[0]


def _fit_to_serve(config: Config, name: str) -> str:
    if fault := inspect(config, name).fault:
        raise UserError(f"model {name} is {fault}")
    return name


def _judge(config: Config, store: ModelStore, version: Version) -> Stored:
    try:
        card = msgspec.convert(version.facts, ModelCard)
    except msgspec.ValidationError:
        return _stored(store, version.name, _OUTDATED, None)
    enabled = [task.name for task in enabled_tasks(config)]
    fault = None if card.suits(enabled, local_digest(config.encoder)) else _OUTDATED
    return _stored(store, version.name, fault, card)


def _stored(store: ModelStore, name: str, fault: str | None, card: ModelCard | None) -> Stored:
    active = store.active() == name
    return Stored(name, active, active and store.held(), fault, card)
