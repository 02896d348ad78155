"""Where related reports are now: the similar ones, and those filed in the same way."""

import numpy as np

from triagebot.arrays import Array, best
from triagebot.features.context import recent
from triagebot.features.event_logs import ROW, TIME
from triagebot.features.place_index import NOWHERE
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.neighbours import DAY, discounted
from triagebot.features.timeline import Scope
from triagebot.tasks.components.feature_names import HALF_LIFE_DAYS, LOGS, NEIGHBOUR_WEIGHTINGS
from triagebot.tasks.components.hyperparameters import PARAMS

_HALF_LIVES = np.array([[days * DAY] for days in HALF_LIFE_DAYS], np.float32)


def count_votes(features: FeatureStore, example: Example, classifier: Array) -> Array:
    """Return each place's weight in each of the `VOTES`, in the shape (votes, places)."""
    size = len(classifier)
    parts = _by_logs(features, example, size), _by_neighbours(features, example, size), classifier
    votes = np.vstack(parts)
    votes[:, NOWHERE] = 0
    return votes


def nearest(features: FeatureStore, example: Example) -> tuple[Array, Array]:
    """Return the rows and similarities of the best neighbours, whatever their component.

    The search favours the filed component, which would give it away where training hides it.
    """
    near, index = example.near, features.index
    days = (example.text.filed - index.filed[near.rows]) / DAY
    kept = best(discounted(near.similarity, days), PARAMS.neighbours)
    return near.rows[kept], near.similarity[kept]


def _by_logs(features: FeatureStore, example: Example, size: int) -> Array:
    logs = [recent(features, example, *log) for log in LOGS.values()]
    events = np.concatenate(logs)
    places = features.timeline.places_at(events[:, ROW], example.now)
    cells = np.repeat(np.arange(len(logs)) * size, [len(log) for log in logs]) + places
    ages = (example.now - events[:, TIME]).astype(np.float32)
    weights = np.exp2(np.maximum(-ages / _HALF_LIVES, -30))
    return np.reshape([np.bincount(cells, w, len(logs) * size) for w in weights], (-1, size))


def _by_neighbours(features: FeatureStore, example: Example, size: int) -> Array:
    index, timeline = features.index, features.timeline
    near, similarity = nearest(features, example)
    named = features.mentioned(example)
    rows = np.append(near, named).astype(np.int64)
    places = timeline.places_at(rows, example.now)
    gap = np.append(similarity - similarity.max(initial=0), np.zeros(len(named)))
    days = np.maximum(example.now - index.filed[rows], 0) / DAY
    titles = index.title_vectors[rows].astype(np.float32) @ example.text.title_vector
    close = np.exp(8 * gap) / (1 + days / 300)
    weights = {
        "closest": np.exp(25 * gap) / (1 + days / 700),
        "close": close,
        "recent": np.exp(8 * gap - days / 30),
        "by_title": np.exp(15 * (titles - titles.max(initial=0))) / (1 + days / 300),
        "filed_alike": close
        * (timeline.scopes(rows)[:, Scope.COMPONENT] == example.scopes[Scope.COMPONENT]),
        "moved": close * (places != timeline.filed_places(rows)),
        "named": np.arange(len(rows)) >= len(near),
    }
    return np.array([np.bincount(places, weights[name], size) for name in NEIGHBOUR_WEIGHTINGS])
