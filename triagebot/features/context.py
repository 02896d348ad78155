"""The features that every task gets: the text's size, and the reporter's and component's past."""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import Ending, EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import named
from triagebot.features.text import terms
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import Scope

LONG_AGO = 3000 * DAY  # stands in for never
_RECENT_ENDINGS = {Scope.REPORTER: 30, Scope.COMPONENT: 100, Scope.ALL: 400}
_RECORDED = (
    EventType.FIXED,
    EventType.ASSIGNED,
    EventType.JOINED,
    EventType.FOLLOWED_UP,
    EventType.FILED,
)
_NEIGHBOUR_RANKS = (1, 2, 5, 20)

CONTEXT_FEATURES = (
    "word_count",
    "title_word_count",
    "line_count",
    "mention_count",
    "reporter_fixed_count",
    "reporter_fixed_count_90d",
    "reporter_assigned_count",
    "reporter_assigned_count_90d",
    "reporter_joined_count",
    "reporter_joined_count_90d",
    "reporter_followed_up_count",
    "reporter_followed_up_count_90d",
    "reporter_filed_count",
    "reporter_filed_count_90d",
    "reporter_filed_count_6h",
    "since_reporter_fixed",
    "since_reporter_assigned",
    "since_reporter_joined",
    "since_reporter_followed_up",
    "since_reporter_filed",
    "reporter_duplicate_rate",
    "reporter_fixed_rate",
    "component_duplicate_rate",
    "component_fixed_rate",
    "all_duplicate_rate",
    "all_fixed_rate",
    "reporter_self_fix_rate",
    "neighbour_1_similarity",
    "neighbour_2_similarity",
    "neighbour_5_similarity",
    "neighbour_20_similarity",
)


def log_age(seconds: Array) -> Array:
    """Return the logarithm of an age, which spreads minutes, hours, days and years evenly."""
    ages: Array = np.log1p(np.minimum(seconds, LONG_AGO) / 600)
    return ages


def without_own_events(log: Array, example: Example) -> Array:
    """Drop the report's own events: one that is answered late must not see its own triage."""
    return log if example.now <= example.text.filed else log[log[:, ROW] != example.text.row]


def recent(
    features: FeatureStore, example: Example, scope: Scope, event_type: EventType, most: int
) -> Array:
    """Return the latest `most` such events on other reports, oldest first, of shape (events, 3)."""
    log, size = features.timeline.log(scope, example.scopes[scope], event_type, example.now), most
    # Filtering a whole log would cost as much as the tracker is old.
    while len(others := without_own_events(log[-size:], example)) < most and size < len(log):
        size *= 2
    return others[-most:]


def record_of(
    features: FeatureStore, example: Example, person: int, event_type: EventType
) -> Array:
    """Return all such events of one person on other reports, of shape (events, 3)."""
    return without_own_events(
        features.timeline.log(Scope.PERSON, person, event_type, example.now), example
    )


def context_features(features: FeatureStore, example: Example) -> dict[str, Array]:
    """Compute `CONTEXT_FEATURES`, each a single number. Counts, ages and rates are logarithms."""
    now, reporter = example.now, example.scopes[Scope.REPORTER]
    kinds = np.bincount(terms.kinds(example.text.term_counts), minlength=len(terms.Kind))
    counts = {
        "word_count": kinds[terms.Kind.WORD],
        "title_word_count": kinds[terms.Kind.TITLE],
        "line_count": len(example.text.lines),
        "mention_count": len(features.mentioned(example)),
    }
    ages = {}
    for event_type in _RECORDED:
        name = f"reporter_{event_type.name.lower()}"
        times = record_of(features, example, reporter, event_type)[:, TIME]
        counts[f"{name}_count"] = len(times)
        counts[f"{name}_count_90d"] = _count_since(times, now - 90 * DAY)
        if event_type == EventType.FILED:  # it may be one of a batch
            counts[f"{name}_count_6h"] = _count_since(times, now - DAY // 4)
        ages[f"since_{name}"] = now - int(times[-1]) if len(times) else LONG_AGO

    rates = {}
    for scope, most in _RECENT_ENDINGS.items():
        endings = recent(features, example, scope, EventType.ENDED, most)[:, SUBJECT]
        tally = np.bincount(endings, minlength=len(Ending)).tolist()
        name = scope.name.lower()
        rates[f"{name}_duplicate_rate"] = (tally[Ending.DUPLICATE] + 0.3) / (len(endings) + 3)
        rates[f"{name}_fixed_rate"] = (tally[Ending.FIXED] + 1.5) / (len(endings) + 3)
    fixers = recent(features, example, Scope.REPORTER, EventType.FIXED, 30)[:, SUBJECT]
    self_fixed = np.count_nonzero(fixers == reporter)
    rates["reporter_self_fix_rate"] = (self_fixed + 0.5) / (len(fixers) + 1.5)

    similarity = np.append(example.near.similarity, np.zeros(max(_NEIGHBOUR_RANKS)))
    return {
        **named([*counts], np.log1p([*counts.values()])),
        **named([*ages], log_age(np.array([*ages.values()]))),
        **named([*rates], np.log([*rates.values()])),
        **{f"neighbour_{rank}_similarity": similarity[rank - 1] for rank in _NEIGHBOUR_RANKS},
    }


def _count_since(times: Array, start: int) -> int:
    return len(times) - int(times.searchsorted(np.uint32(max(start, 0))))
