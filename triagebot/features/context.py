"""What a report's text looks like, and how its reporter's and component's reports have fared."""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import Ending, EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import Scope

LONG_AGO = 3000 * DAY  # stands in for never
_RECENT_ENDINGS = {Scope.REPORTER: 30, Scope.COMPONENT: 100, Scope.ALL: 400}


def log_age(seconds: Array) -> Array:
    """Spreads minutes, hours, days and years evenly."""
    ages: Array = np.log1p(np.minimum(seconds, LONG_AGO) / 600)
    return ages


def without_own_events(log: Array, case: Example) -> Array:
    """A report that is answered some time after its filing must not see its own triage."""
    return log if case.now <= case.text.filed else log[log[:, ROW] != case.text.row]


def recent(evidence: FeatureStore, case: Example, scope: Scope, act: EventType, most: int) -> Array:
    """The latest `most` such events on other reports, oldest first."""
    log, size = evidence.timeline.log(scope, case.scopes[scope], act, case.now), most
    # Filtering a whole log would cost as much as the tracker is old.
    while len(others := without_own_events(log[-size:], case)) < most and size < len(log):
        size *= 2
    return others[-most:]


def record_of(evidence: FeatureStore, case: Example, person: int, act: EventType) -> Array:
    return without_own_events(evidence.timeline.log(Scope.PERSON, person, act, case.now), case)


def habits(evidence: FeatureStore, case: Example) -> Array:
    now, reporter = case.now, case.scopes[Scope.REPORTER]
    counts = np.bincount(terms.kinds(case.text.bag), minlength=len(terms.Kind)).tolist()
    counts[terms.Kind.LINE] = len(case.text.lines)
    counts.append(len(evidence.mentioned(case)))
    ages = []
    for act in (
        EventType.FIXED,
        EventType.ASSIGNED,
        EventType.JOINED,
        EventType.FOLLOWED_UP,
        EventType.FILED,
    ):
        times = record_of(evidence, case, reporter, act)[:, TIME]
        counts += len(times), len(times) - times.searchsorted(np.uint32(max(now - 90 * DAY, 0)))
        ages.append(now - int(times[-1]) if len(times) else LONG_AGO)
    counts.append(len(times) - times.searchsorted(np.uint32(max(now - DAY // 4, 0))))  # a batch
    rates = []
    for scope, most in _RECENT_ENDINGS.items():
        endings = recent(evidence, case, scope, EventType.ENDED, most)[:, SUBJECT]
        tally = np.bincount(endings, minlength=len(Ending)).tolist()
        rates += [
            (tally[Ending.DUPLICATE] + 0.3) / (len(endings) + 3),
            (tally[Ending.FIXED] + 1.5) / (len(endings) + 3),
        ]
    fixers = recent(evidence, case, Scope.REPORTER, EventType.FIXED, 30)[:, SUBJECT]
    rates.append((np.count_nonzero(fixers == reporter) + 0.5) / (len(fixers) + 1.5))
    similarity = np.append(case.near.similarity[:20], np.zeros(20))[[0, 1, 4, 19]]
    parts = np.log1p(counts), log_age(np.array(ages)), np.log(rates), similarity
    return np.concatenate(parts, dtype=np.float32)
