"""Why a person is suggested."""

from collections.abc import Iterator, Sequence

import numpy as np

from triagebot.features.context import recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import TYPE, Scope
from triagebot.storage.predictions import Reason

_SIMILAR = 20
_LATEST = 30
_RECENT_DAYS = 180
_VERBS = {
    EventType.FIXED: "fixed",
    EventType.ASSIGNED: "was assigned",
    EventType.JOINED: "took part in",
}


def reasons(
    features: FeatureStore, example: Example, names: Sequence[str]
) -> Iterator[tuple[Reason, ...]]:
    """Yield, for each name, its work on similar reports if there is any, then its work nearby."""
    events, _ = features.timeline.events(
        example.near.rows[example.near.similar(_SIMILAR)], example.now
    )
    for name in names:
        person = features.timeline.person(name)
        found = []
        for event_type, verb in _VERBS.items():
            theirs = events[(events[:, SUBJECT] == person) & (events[:, TYPE] == event_type)]
            if len(theirs):
                when = dict(theirs[:, [ROW, TIME]].tolist())
                rows = list(when)[:2]
                lately = all(example.now - when[row] < _RECENT_DAYS * DAY for row in rows)
                adverb = "recently " if lately and event_type == EventType.FIXED else ""
                text = f"{adverb}{verb} the similar"
                found.append(Reason(text, tuple(features.index.ids[row] for row in rows)))
                break
        record = _track_record(features, example, person)
        is_reporter = person == example.scopes[Scope.REPORTER]
        yield (record,) if is_reporter else (*found, record)


def _track_record(features: FeatureStore, example: Example, person: int) -> Reason:
    places = {Scope.COMPONENT: "in this component", Scope.PRODUCT: "in this product"}
    if not example.report.component:
        del places[Scope.COMPONENT]
    lead = ""
    if person == example.scopes[Scope.REPORTER]:
        lead, places = "filed it, and ", {Scope.REPORTER: "of their own", **places}
    for event_type in EventType.FIXED, EventType.ASSIGNED:
        for scope, where in places.items():
            subjects = recent(features, example, scope, event_type, _LATEST)[:, SUBJECT]
            if count := np.count_nonzero(subjects == person):
                kind = "fixed" if event_type == EventType.FIXED else "assigned"
                share = f"{count} of the last {len(subjects)} {kind} reports {where}"
                return _tally(f"{lead}took {share}", f"{lead}has worked on reports {where}")
    if fixes := len(record_of(features, example, person, EventType.FIXED)):
        tally = f"{lead}has fixed {fixes} report{'s' * (fixes > 1)} on this tracker"
        return _tally(tally, f"{lead}has fixed other reports here")
    return Reason("filed it" if lead else "has been active on this tracker")


def _tally(text: str, uncounted: str) -> Reason:
    """A comment never scores a person's work."""
    return Reason(text, public=uncounted, uncounted=uncounted)
