"""Which places count as an answer."""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.events import EventType
from triagebot.features.place_index import NOWHERE
from triagebot.features.timeline import Scope, Timeline


def labels_at(timeline: Timeline, rows: Array, now: int) -> Array:
    """Return the code of the one component that each report was in at `now`, or `NOWHERE`."""
    places = timeline.places_at(rows, now)
    joined = [code for code in np.unique(places).tolist() if is_several(timeline, code, now)]
    return np.where(np.isin(places, joined), NOWHERE, places)


def is_several(timeline: Timeline, code: int, now: int) -> bool:
    """Some exports join an issue's components into one name, which is no place to suggest."""
    product, component = timeline.places.names[code]
    if component is None or ", " not in component:
        return False
    scopes = (timeline.component_scope(product, part) for part in component.split(", "))
    return all(len(timeline.log(Scope.COMPONENT, scope, EventType.PLACED, now)) for scope in scopes)
