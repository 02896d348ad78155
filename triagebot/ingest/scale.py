"""The tracker's own order of severities, which stands in for `vocabulary.severities`."""

from datetime import datetime, timedelta

from msgspec import Struct

from adapters.tracker import ListsSeverities, Tracker
from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.notes import Record


class StoredScale(Struct, frozen=True):
    """The levels of the field that plays severity, as the tracker last listed them."""

    field: str
    levels: tuple[str, ...]
    read: datetime


_SCALE = Record("sync.scale", StoredScale)


def read_scale(config: Config, tracker: Tracker, history: History, now: datetime) -> None:
    """Store the tracker's levels, once a day."""
    known = _stored(config, history)
    if not isinstance(tracker, ListsSeverities):
        return
    if known is None or abs(now - known.read) >= timedelta(days=1):
        levels = tuple(tracker.severity_scale()) or (known.levels if known else ())
        _SCALE.write(history, StoredScale(config.tracker.severity_field, levels, now))


def with_tracker_scale(config: Config, history: History) -> Config:
    """Return the config with the stored scale, unless it sets a scale of its own."""
    known = _stored(config, history)
    if known is None:
        return config
    return config.model_copy(update={"vocabulary": config.vocabulary.with_scale(known.levels)})


def _stored(config: Config, history: History) -> StoredScale | None:
    known = _SCALE.read(history)
    return known if known and known.field == config.tracker.severity_field else None
