"""The levels that related reports had at the time."""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.context import recent
from triagebot.features.event_logs import ROW, SUBJECT
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import named
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import TYPE, Scope
from triagebot.tasks.severity.scale import BAND_NAMES, OFF_SCALE, Scale

# How many of the latest ratings are read in each scope, and how many days halve their weight.
_LOGS = {
    "all": (Scope.ALL, 400, 60),
    "product": (Scope.PRODUCT, 200, 90),
    "component": (Scope.COMPONENT, 100, 120),
    "version": (Scope.VERSION, 50, 60),
    "reporter": (Scope.REPORTER, 100, 400),
    "reporter_lately": (Scope.REPORTER, 10, 10),
}
# Two more sources weigh the neighbours, more and less sharply by their similarity.
_SHARPNESS = {"closest_neighbours": 20, "close_neighbours": 6}
SOURCES = (*_LOGS, *_SHARPNESS)
RATE_FEATURES = tuple(f"{source}_{what}" for source in SOURCES for what in (*BAND_NAMES, "total"))
_PRIOR_COUNT = 2  # reports' worth of the tracker's overall rates that each source starts from


def levels_nearby(features: FeatureStore, example: Example) -> Array:
    """Return the code of each neighbour's level, or -1."""
    events, owners = features.timeline.events(example.near.rows, example.now)
    rated = np.flatnonzero(events[:, TYPE] >= EventType.RATED)
    levels = np.full(len(example.near.rows), -1)
    codes = events[rated, SUBJECT].astype(np.int64)
    levels[owners[rated]] = np.where(events[rated, TYPE] == EventType.RATED, codes, -1)
    return levels


def bands_by_code(features: FeatureStore, scale: Scale) -> Array:
    """Return the band of each level code. The last entry, for no level, is a band of its own."""
    known = dict(zip(scale.levels, scale.bands, strict=True))
    return np.array([*(known.get(n, OFF_SCALE) for n in features.timeline.levels.names), 4])


def rates(features: FeatureStore, example: Example, bands: Array) -> dict[str, Array]:
    """Compute, for each source, the share of each band and how many reports stand behind them."""
    logs = [
        recent(features, example, scope, EventType.RATED, most) for scope, most, _ in _LOGS.values()
    ]
    ratings = np.concatenate(logs)
    sources = np.repeat(np.arange(len(logs)), [len(log) for log in logs])
    # A report's later rating replaces its earlier one.
    _, last = np.unique((sources << 32 | ratings[:, ROW])[::-1], return_index=True)
    ratings, sources = ratings[::-1][last], sources[::-1][last]
    days = (example.now - features.index.filed[ratings[:, ROW]]) / DAY
    weights = np.exp2(-days / np.array([half_life for *_, half_life in _LOGS.values()])[sources])
    cells = sources * 5 + bands[ratings[:, SUBJECT]]
    tallies = [*np.bincount(cells, weights, 5 * len(logs)).reshape(-1, 5)]

    nearby = bands[levels_nearby(features, example)]
    sharpness = np.array([*_SHARPNESS.values()])[:, None]
    closeness = np.exp(sharpness * (example.near.similarity - 0.5).clip(max=0.15))
    closeness /= 1 + (example.now - features.index.filed[example.near.rows]) / (400 * DAY)
    tallies += [np.bincount(nearby, weight, 5) for weight in closeness]

    counts = np.array(tallies, float)[:, :4]
    totals = counts.sum(axis=1, keepdims=True)
    shares = (counts + _PRIOR_COUNT * (counts[0] + 0.5) / (totals[0] + 2)) / (totals + _PRIOR_COUNT)
    return named(RATE_FEATURES, np.hstack([np.sqrt(shares), np.log1p(totals) / 5]).ravel())
