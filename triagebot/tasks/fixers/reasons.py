"""Why a person is suggested."""

from collections.abc import Iterator, Sequence

import numpy as np

from triagebot.features.context import recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import ACT, Scope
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
    evidence: FeatureStore, case: Example, names: Sequence[str]
) -> Iterator[tuple[Reason, ...]]:
    """For each name: its work on similar reports if there is any, then its work nearby."""
    events, _ = evidence.timeline.events(case.near.rows[case.near.similar(_SIMILAR)], case.now)
    for name in names:
        person = evidence.timeline.person(name)
        found = []
        for act, verb in _VERBS.items():
            theirs = events[(events[:, SUBJECT] == person) & (events[:, ACT] == act)]
            if len(theirs):
                when = dict(theirs[:, [ROW, TIME]].tolist())
                rows = list(when)[:2]
                lately = all(case.now - when[row] < _RECENT_DAYS * DAY for row in rows)
                text = (
                    f"{'recently ' if lately and act == EventType.FIXED else ''}{verb} the similar"
                )
                found.append(Reason(text, tuple(evidence.library.ids[row] for row in rows)))
                break
        habit = _habit(evidence, case, person)
        is_reporter = person == case.scopes[Scope.REPORTER]
        yield (habit,) if is_reporter else (*found, habit)


def _habit(evidence: FeatureStore, case: Example, person: int) -> Reason:
    places = {Scope.COMPONENT: "in this component", Scope.PRODUCT: "in this product"}
    if not case.report.component:
        del places[Scope.COMPONENT]
    lead = ""
    if person == case.scopes[Scope.REPORTER]:
        lead, places = "filed it, and ", {Scope.REPORTER: "of their own", **places}
    for act in EventType.FIXED, EventType.ASSIGNED:
        for scope, where in places.items():
            subjects = recent(evidence, case, scope, act, _LATEST)[:, SUBJECT]
            if count := np.count_nonzero(subjects == person):
                kind = "fixed" if act == EventType.FIXED else "assigned"
                share = f"{count} of the last {len(subjects)} {kind} reports {where}"
                return Reason(f"{lead}took {share}")
    if fixes := len(record_of(evidence, case, person, EventType.FIXED)):
        return Reason(f"{lead}has fixed {fixes} report{'s' * (fixes > 1)} on this tracker")
    return Reason("filed it" if lead else "has been active on this tracker")
