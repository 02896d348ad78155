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


def without_own_events(log: Array, example: Example) -> Array:
    """A report that is answered some time after its filing must not see its own triage."""
    return log if example.now <= example.text.filed else log[log[:, ROW] != example.text.row]


def recent(
    features: FeatureStore, example: Example, scope: Scope, event_type: EventType, most: int
) -> Array:
    """The latest `most` such events on other reports, oldest first."""
    log, size = features.timeline.log(scope, example.scopes[scope], event_type, example.now), most
    # Filtering a whole log would cost as much as the tracker is old.
    while len(others := without_own_events(log[-size:], example)) < most and size < len(log):
        size *= 2
    return others[-most:]


def record_of(
    features: FeatureStore, example: Example, person: int, event_type: EventType
) -> Array:
    return without_own_events(
        features.timeline.log(Scope.PERSON, person, event_type, example.now), example
    )


def context_features(features: FeatureStore, example: Example) -> Array:
    now, reporter = example.now, example.scopes[Scope.REPORTER]
    counts = np.bincount(terms.kinds(example.text.term_counts), minlength=len(terms.Kind)).tolist()
    counts[terms.Kind.LINE] = len(example.text.lines)
    counts.append(len(features.mentioned(example)))
    ages = []
    for event_type in (
        EventType.FIXED,
        EventType.ASSIGNED,
        EventType.JOINED,
        EventType.FOLLOWED_UP,
        EventType.FILED,
    ):
        times = record_of(features, example, reporter, event_type)[:, TIME]
        counts += len(times), len(times) - times.searchsorted(np.uint32(max(now - 90 * DAY, 0)))
        ages.append(now - int(times[-1]) if len(times) else LONG_AGO)
    counts.append(len(times) - times.searchsorted(np.uint32(max(now - DAY // 4, 0))))  # a batch
    rates = []
    for scope, most in _RECENT_ENDINGS.items():
        endings = recent(features, example, scope, EventType.ENDED, most)[:, SUBJECT]
        tally = np.bincount(endings, minlength=len(Ending)).tolist()
        rates += [
            (tally[Ending.DUPLICATE] + 0.3) / (len(endings) + 3),
            (tally[Ending.FIXED] + 1.5) / (len(endings) + 3),
        ]
    fixers = recent(features, example, Scope.REPORTER, EventType.FIXED, 30)[:, SUBJECT]
    rates.append((np.count_nonzero(fixers == reporter) + 0.5) / (len(fixers) + 1.5))
    similarity = np.append(example.near.similarity[:20], np.zeros(20))[[0, 1, 4, 19]]
    parts = np.log1p(counts), log_age(np.array(ages)), np.log(rates), similarity
    return np.concatenate(parts, dtype=np.float32)
