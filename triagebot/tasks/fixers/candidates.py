"""The people who might fix a report, and the live evidence on each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log1p

import numpy as np

from triagebot.arrays import Array, best
from triagebot.features.context import LONG_AGO, context_features, log_age, recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import TYPE, Scope
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.fixers.base_models import BaseModelScores

_CANDIDATES = 40
_LATEST = 400  # events of each log
_HALF_LIVES = np.array([[5 * DAY], [40 * DAY], [300 * DAY]], np.float32)
_WORK = (
    EventType.FIXED,
    EventType.ASSIGNED,
    EventType.DEFAULTED,
    EventType.JOINED,
    EventType.RESOLVED,
    EventType.FILED,
)
# The logs that are read, and how much each counts in the first guess.
_LOGS = {
    (Scope.COMPONENT, EventType.FIXED): 1.0,
    (Scope.ALL, EventType.FIXED): 0.05,
    (Scope.ALL, EventType.ASSIGNED): 0.02,
    (Scope.ALL, EventType.JOINED): 0.02,
    (Scope.PRODUCT, EventType.FIXED): 0.2,
    (Scope.PRODUCT, EventType.ASSIGNED): 0.1,
    (Scope.PRODUCT, EventType.JOINED): 0.05,
    (Scope.PRODUCT, EventType.FILED): 0.02,
    (Scope.COMPONENT, EventType.ASSIGNED): 0.3,
    (Scope.COMPONENT, EventType.DEFAULTED): 0.1,
    (Scope.COMPONENT, EventType.JOINED): 0.1,
    (Scope.COMPONENT, EventType.RESOLVED): 0.1,
    (Scope.COMPONENT, EventType.FILED): 0.02,
    (Scope.MOVED_TO, EventType.FIXED): 0.3,
    (Scope.MOVED_TO, EventType.ASSIGNED): 0.1,
    (Scope.REPORTER, EventType.FIXED): 0.5,
    (Scope.REPORTER, EventType.ASSIGNED): 0.2,
    (Scope.REPORTER, EventType.DEFAULTED): 0.1,
    (Scope.REPORTER, EventType.JOINED): 0.1,
    (Scope.VERSION, EventType.FIXED): 0.05,
}
_NEAR_PRIOR = np.array([1.0, 0.3, 0.05, 0.15, 0.1, 0.1])  # for each of `_WORK`
_RECORDED = (EventType.FIXED, EventType.ASSIGNED, EventType.JOINED, EventType.FILED)
# The latest fixes that are read in each scope, and how many more the scope before it counts as.
_SELF_FIX_SCOPES = (Scope.ALL, 200, 1), (Scope.COMPONENT, 50, 5), (Scope.REPORTER, 20, 1)
_FLOOR = 0.003  # a share below this is as good as none


@dataclass(frozen=True)
class Candidates:
    names: list[str]
    by_component: Array  # each one's share of its recent fixes: the simple baseline
    candidate_list: CandidateList


def candidates_for(
    features: FeatureStore,
    example: Example,
    all_scores: Sequence[tuple[Array, BaseModelScores]],
    barred: Array,
) -> Candidates:
    """Each opinion comes with the codes of its people. Those in `barred` are never offered."""
    example = _while_anything_happened(features, example)
    size, reporter = len(features.timeline.people), example.scopes[Scope.REPORTER]
    allowed = np.ones(size)
    allowed[barred] = 0
    tallies = _Shares(*_scope_events(features, example), len(_LOGS), allowed)
    nearby = _Shares(*_similar_work(features, example), len(_WORK), allowed)

    prior = tallies.blend(np.array(list(_LOGS.values())), size) + nearby.blend(_NEAR_PRIOR, size)
    prior /= prior.sum() or 1
    own = _self_fixing(features, example)
    prior *= 1 - own
    prior[reporter] += own
    predicted, usual = np.zeros((2, len(all_scores), size))
    for n, (codes, base_scores) in enumerate(all_scores):
        predicted[n, codes], usual[n, codes] = base_scores.probabilities, base_scores.usual
    priority = prior + 0.3 * predicted.sum(axis=0) * (prior > 0)
    people = _shortlist(features, priority * allowed)

    shares = tallies.of(people, size)
    table = np.column_stack(
        [
            np.log(shares + _FLOOR),
            np.log(nearby.of(people, size) + _FLOOR),
            np.log(predicted[:, people].T + _FLOOR / 3),
            np.log((predicted[:, people] + _FLOOR / 3) / (usual[:, people] + _FLOOR / 3)).T,
            np.log(prior[people] + 1e-4),
            people == reporter,
            _records(features, example, people),
        ]
    )
    amounts = np.log1p(np.append(tallies.totals[1], nearby.totals[1]))
    context = np.concatenate([context_features(features, example), amounts])
    names = [str(features.timeline.people.names[code]) for code in people]
    candidates = CandidateList(table, context, np.log(prior[people] + 1e-4) + 2)
    return Candidates(names, shares[:, len(_LOGS)], candidates)


def _while_anything_happened(features: FeatureStore, example: Example) -> Example:
    """Over a holiday, or after an export's end, everyone is silent. That says nothing of anyone."""
    logs = (
        recent(features, example, Scope.ALL, event_type, 50)
        for event_type in (EventType.JOINED, EventType.ASSIGNED)
    )
    last = max((int(log[-1, TIME]) for log in logs if len(log)), default=example.now)
    return replace(example, now=min(example.now, last + DAY))


def _self_fixing(features: FeatureStore, example: Example) -> float:
    """The chance that the reporter fixes it. A newcomer is expected to follow the local custom."""
    share = 0.1
    for scope, most, prior_count in _SELF_FIX_SCOPES:
        fixes = recent(features, example, scope, EventType.FIXED, most)
        reporters = features.timeline.scopes(fixes[:, ROW])[:, Scope.REPORTER]
        own = int(np.count_nonzero(fixes[:, SUBJECT] == reporters))
        share = (own + prior_count * share) / (len(fixes) + prior_count)
    return share


class _Shares:
    """Each person's share of several lists of events, under several weightings."""

    def __init__(self, people: Array, lists: Array, weights: Array, count: int, allowed: Array):
        self._people, self._lists, self._count = people.astype(np.intp), lists, count
        self._weights = weights * allowed.take(self._people)
        self.totals = np.array([np.bincount(lists, w, count) for w in self._weights], float)

    def blend(self, worth: Array, size: int) -> Array:
        scale = worth / (self.totals[1] + 0.5)
        return np.bincount(self._people, self._weights[1] * scale[self._lists], size).astype(float)

    def of(self, people: Array, size: int) -> Array:
        slot = np.full(size, len(people))
        slot[people] = np.arange(len(people))
        cells = slot[self._people] * self._count + self._lists
        sums = [np.bincount(cells, w, (len(people) + 1) * self._count) for w in self._weights]
        return np.hstack(
            [
                sum_.reshape(-1, self._count)[:-1] / (total + 0.5)
                for sum_, total in zip(sums, self.totals, strict=True)
            ]
        )


def _scope_events(features: FeatureStore, example: Example) -> tuple[Array, Array, Array]:
    logs = [recent(features, example, scope, event_type, _LATEST) for scope, event_type in _LOGS]
    events = np.concatenate(logs)
    ages = (example.now - events[:, TIME]).astype(np.float32)
    lists = np.repeat(np.arange(len(logs)), [len(log) for log in logs])
    return events[:, SUBJECT], lists, np.exp2(np.maximum(-ages / _HALF_LIVES, -30))


def _similar_work(features: FeatureStore, example: Example) -> tuple[Array, Array, Array]:
    """Who did what on the most similar reports, and on those that the text names."""
    mentioned = features.mentioned(example)
    rows = np.append(example.near.rows, mentioned).astype(np.int64)
    events, owners = features.timeline.events(rows, example.now)
    work = events[:, TYPE] < len(_WORK)
    events, owners = events[work], owners[work]
    # A long discussion counts once for each person in it.
    _, once = np.unique(
        (owners * 8 + events[:, TYPE]) << 32 | events[:, SUBJECT], return_index=True
    )
    events, owners = events[once], owners[once]
    gap = np.append(
        example.near.similarity - example.near.similarity.max(initial=0), [0] * len(mentioned)
    )
    gap, days = gap[owners], (example.now - events[:, TIME]) / DAY
    titles = features.index.title_vectors[rows].astype(np.float32) @ example.text.title_vector
    title_gap = (titles - titles.max(initial=0))[owners]
    weights = [
        np.exp(20 * gap) / (1 + days / 700),
        np.exp(8 * gap) / (1 + days / 100),
        np.exp(8 * gap - days / 30),
        np.exp(4 * gap),
        owners >= len(example.near.rows),
        np.exp(15 * title_gap) / (1 + days / 300),
    ]
    return events[:, SUBJECT], events[:, TYPE].astype(np.int64), np.array(weights)


def _shortlist(features: FeatureStore, priority: Array) -> Array:
    """Ties go by name, never by code: codes depend on what else the history holds."""
    names = features.timeline.people.names
    codes = np.flatnonzero(priority)
    codes = codes[best(priority[codes], 2 * _CANDIDATES)]
    rounded = np.log(priority[codes]).round(4).tolist()
    ranked = zip(rounded, (names[code] for code in codes.tolist()), codes.tolist(), strict=True)
    people = [code for *_, code in sorted((-log, name, code) for log, name, code in ranked if name)]
    return np.array(people[:_CANDIDATES], np.int64)


def _records(features: FeatureStore, example: Example, people: Array) -> Array:
    """How much each has done anywhere, how lately and since when, and what is on their plate."""
    now, never = example.now, example.now - LONG_AGO
    cells, loads = [], []
    for person in people.tolist():
        logs = [record_of(features, example, person, event_type) for event_type in _RECORDED]
        for log in logs:
            n = len(log)
            cells.append(
                (n, log.item(-1, TIME), log.item(max(0, n - 5), TIME), log.item(0, TIME))
                if n
                else (0, never, never, never)
            )
        fixed, given = logs[0][-80:, ROW].tolist(), set(logs[1][-30:, ROW].tolist())
        undone = len(given.difference(fixed))
        loads.append((log1p(undone), (undone + 1) / (len(given) + 2)))
    table = np.array(cells, float).reshape(len(people), 4, 4)
    ages = log_age(now - table[..., 1:]).reshape(-1, 12)
    return np.hstack([np.log1p(table[..., 0]), ages, np.reshape(loads, (-1, 2))])
