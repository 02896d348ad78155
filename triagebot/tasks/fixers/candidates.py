"""The people who might fix a report, and the features of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import log1p

import numpy as np

from triagebot.arrays import Array, best
from triagebot.features.context import LONG_AGO, context_features, log_age, recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import Columns, feature_table, named
from triagebot.features.text.neighbours import DAY
from triagebot.features.timeline import TYPE, Scope
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.fixers.base_models import BaseModelScores
from triagebot.tasks.fixers.destinations import Destinations
from triagebot.tasks.fixers.feature_names import (
    DESTINATION_SHARES,
    HALF_LIFE_DAYS,
    LOG_SHARES,
    LOG_TOTALS,
    NEIGHBOUR_SHARES,
    NEIGHBOUR_TOTALS,
    NEIGHBOUR_WEIGHTINGS,
    RECORD_AGES,
    RECORD_COUNTS,
    RECORDED,
    REPORT_FEATURES,
    WORKLOAD,
    candidate_feature_names,
)
from triagebot.tasks.fixers.hyperparameters import PARAMS

_LATEST = 400  # events of each log
_HALF_LIVES = np.array([[days * DAY] for days in HALF_LIFE_DAYS], np.float32)
_LOGS, _WORK = PARAMS.log_weights, PARAMS.neighbour_weights
_THERE = PARAMS.destination_weights
_WORK_NUMBER = np.array([[*_WORK].index(t) if t in _WORK else -1 for t in EventType])
# The latest fixes that are read in each scope, and how many more the scope before it counts as.
_SELF_FIX_SCOPES = (Scope.ALL, 200, 1), (Scope.COMPONENT, 50, 5), (Scope.REPORTER, 20, 1)
_DESTINATION_EVENTS = 10  # all the places together count as this many events
_FLOOR = 0.003  # a share below this is as good as none


@dataclass(frozen=True)
class Candidates:
    """Holds one report's shortlist of people, and the ranker's input on them."""

    names: list[str]
    by_component: Array  # (people,), the baseline: each one's share of the component's fixes
    candidate_list: CandidateList


def candidates_for(
    features: FeatureStore,
    example: Example,
    base_scores: Mapping[str, tuple[Array, BaseModelScores]],
    barred: Array,
    destinations: Destinations,
) -> Candidates:
    """Shortlist people, and compute their features.

    `base_scores` holds each base model's scores, with the codes of its people. The people whose
    codes are in `barred` are never candidates.
    """
    example = _while_anything_happened(features, example)
    size, reporter = len(features.timeline.people), example.scopes[Scope.REPORTER]
    allowed = np.ones(size)
    allowed[barred] = 0
    in_logs = _Shares(*_scope_events(features, example), len(_LOGS), allowed)
    nearby = _Shares(*_similar_work(features, example), len(_WORK), allowed)
    there = _Shares(*_destination_events(features, example, destinations), len(_THERE), allowed)

    prior = in_logs.blend([*_LOGS.values()], size) + nearby.blend([*_WORK.values()], size)
    prior += there.blend([*_THERE.values()], size)
    prior /= prior.sum() or 1
    own = _self_fixing(features, example)
    prior *= 1 - own
    prior[reporter] += own
    predicted, base_rates = np.zeros((2, len(base_scores), size))
    for n, (codes, scores) in enumerate(base_scores.values()):
        predicted[n, codes], base_rates[n, codes] = scores.probabilities, scores.base_rates
    priority = prior + PARAMS.base_model_weight * predicted.sum(axis=0) * (prior > 0)
    people = _shortlist(features, priority * allowed)

    shares, log_prior = in_logs.of(people, size), np.log(prior[people] + 1e-4)
    columns = {
        **named(LOG_SHARES, np.log(shares + _FLOOR)),
        **named(NEIGHBOUR_SHARES, np.log(nearby.of(people, size) + _FLOOR)),
        **named(DESTINATION_SHARES, np.log(there.of(people, size) + _FLOOR)),
        "prior": log_prior,
        "is_reporter": people == reporter,
        **_records(features, example, people),
    }
    for n, name in enumerate(base_scores):
        probability = predicted[n, people] + _FLOOR / 3
        columns[f"{name}_probability"] = np.log(probability)
        columns[f"{name}_lift"] = np.log(probability / (base_rates[n, people] + _FLOOR / 3))
    context: Columns = {
        **context_features(features, example),
        **named(LOG_TOTALS, np.log1p(in_logs.totals[1])),
        **named(NEIGHBOUR_TOTALS, np.log1p(nearby.totals[1])),
        "stays": destinations.get((example.report.product, example.report.component), 0),
    }
    candidate_list = CandidateList(
        feature_table(candidate_feature_names(base_scores), columns),
        feature_table(REPORT_FEATURES, context),
        log_prior + 2,
    )
    names = [str(features.timeline.people.names[code]) for code in people]
    by_component = shares[:, LOG_SHARES.index("component_fixed_share_40d")]
    return Candidates(names, by_component, candidate_list)


def _while_anything_happened(features: FeatureStore, example: Example) -> Example:
    """Move `now` back over a general silence, such as a holiday: it says nothing of anyone."""
    logs = (
        recent(features, example, Scope.ALL, event_type, 50)
        for event_type in (EventType.JOINED, EventType.ASSIGNED)
    )
    last = max((int(log[-1, TIME]) for log in logs if len(log)), default=example.now)
    return replace(example, now=min(example.now, last + DAY))


def _self_fixing(features: FeatureStore, example: Example) -> float:
    """Estimate how likely the reporter is to fix it. A newcomer gets the component's rate."""
    share = 0.1
    for scope, most, prior_count in _SELF_FIX_SCOPES:
        fixes = recent(features, example, scope, EventType.FIXED, most)
        reporters = features.timeline.scopes(fixes[:, ROW])[:, Scope.REPORTER]
        own = int(np.count_nonzero(fixes[:, SUBJECT] == reporters))
        share = (own + prior_count * share) / (len(fixes) + prior_count)
    return share


class _Shares:
    """Gives each person's share of several lists of events, under several weightings.

    `people` and `lists` have the shape (events,), and `weights` (weightings, events).
    """

    def __init__(self, people: Array, lists: Array, weights: Array, count: int, allowed: Array):
        self._people, self._lists, self._count = people.astype(np.intp), lists, count
        self._weights = weights * allowed.take(self._people)
        self.totals = np.array([np.bincount(lists, w, count) for w in self._weights], float)

    def blend(self, weights: Sequence[float], size: int) -> Array:
        """Sum the lists' shares under the second weighting, for each of `size` people."""
        scale = np.array(weights) / (self.totals[1] + 0.5)
        return np.bincount(self._people, self._weights[1] * scale[self._lists], size).astype(float)

    def of(self, people: Array, size: int) -> Array:
        """Return these people's shares, of shape (people, weightings * lists)."""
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
    """Gather the latest events of each log, weighted by their age, for `_Shares`."""
    logs = [recent(features, example, scope, event_type, _LATEST) for scope, event_type in _LOGS]
    return _decayed(logs, example)


def _destination_events(
    features: FeatureStore, example: Example, destinations: Destinations
) -> tuple[Array, Array, Array]:
    """Who worked in each place. It counts by its probability, however busy it is."""
    logs = []
    for place in destinations:
        scopes = [*example.scopes]
        scopes[Scope.MOVED_TO] = features.timeline.component_scope(*place)
        there = replace(example, scopes=scopes)
        logs += [recent(features, there, Scope.MOVED_TO, event, _LATEST // 2) for event in _THERE]
    people, lists, weights = _decayed(logs, example)
    totals = np.array([np.bincount(lists, w, len(logs)) for w in weights]) + 0.5
    worth = _DESTINATION_EVENTS * np.repeat([*destinations.values()], len(_THERE)) / totals
    return people, lists % len(_THERE), weights * worth[:, lists]


def _decayed(logs: Sequence[Array], example: Example) -> tuple[Array, Array, Array]:
    """Return each event's person, the number of its log, and its weight under each half-life."""
    events = np.concatenate(logs)
    ages = (example.now - events[:, TIME]).astype(np.float32)
    lists = np.repeat(np.arange(len(logs)), [len(log) for log in logs])
    return events[:, SUBJECT], lists, np.exp2(np.maximum(-ages / _HALF_LIVES, -30))


def _similar_work(features: FeatureStore, example: Example) -> tuple[Array, Array, Array]:
    """Gather who did what on the neighbours and on the reports named, for `_Shares`."""
    mentioned = features.mentioned(example)
    rows = np.append(example.near.rows, mentioned).astype(np.int64)
    events, owners = features.timeline.events(rows, example.now)
    work = _WORK_NUMBER[events[:, TYPE]] >= 0
    events, owners = events[work], owners[work]
    # A long discussion counts once for each person in it.
    _, once = np.unique(
        (owners * len(EventType) + events[:, TYPE]) << 32 | events[:, SUBJECT], return_index=True
    )
    events, owners = events[once], owners[once]
    gap = np.append(
        example.near.similarity - example.near.similarity.max(initial=0), [0] * len(mentioned)
    )
    gap, days = gap[owners], (example.now - events[:, TIME]) / DAY
    titles = features.index.title_vectors[rows].astype(np.float32) @ example.text.title_vector
    title_gap = (titles - titles.max(initial=0))[owners]
    weights = {
        "closest": np.exp(20 * gap) / (1 + days / 700),
        "close": np.exp(8 * gap) / (1 + days / 100),
        "close_and_recent": np.exp(8 * gap - days / 30),
        "broad": np.exp(4 * gap),
        "mentioned": owners >= len(example.near.rows),
        "by_title": np.exp(15 * title_gap) / (1 + days / 300),
    }
    lists = _WORK_NUMBER[events[:, TYPE]]
    return events[:, SUBJECT], lists, np.array([weights[name] for name in NEIGHBOUR_WEIGHTINGS])


def _shortlist(features: FeatureStore, priority: Array) -> Array:
    """Return the best people's codes. Ties go by name, since codes vary with the history."""
    names = features.timeline.people.names
    codes = np.flatnonzero(priority)
    codes = codes[best(priority[codes], 2 * PARAMS.candidates)]
    rounded = np.log(priority[codes]).round(4).tolist()
    ranked = zip(rounded, (names[code] for code in codes.tolist()), codes.tolist(), strict=True)
    people = [code for *_, code in sorted((-log, name, code) for log, name, code in ranked if name)]
    return np.array(people[: PARAMS.candidates], np.int64)


def _records(features: FeatureStore, example: Example, people: Array) -> dict[str, Array]:
    """Say how much each has done anywhere, how lately and since when, and what is still open."""
    now, never = example.now, example.now - LONG_AGO
    cells, loads = [], []
    for person in people.tolist():
        logs = [record_of(features, example, person, event_type) for event_type in RECORDED]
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
    table = np.array(cells, float).reshape(len(people), len(RECORDED), 4)
    return {
        **named(RECORD_COUNTS, np.log1p(table[..., 0])),
        **named(RECORD_AGES, log_age(now - table[..., 1:]).reshape(-1, len(RECORD_AGES))),
        **named(WORKLOAD, np.reshape(loads, (-1, len(WORKLOAD)))),
    }
