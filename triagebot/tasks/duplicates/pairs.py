"""The candidates for a report's original, and what is known about each pair."""

from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array
from triagebot.features.context import context_features, log_age, recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import Ending, EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.timeline import PLACE, TYPE, Scope
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.embeddings import embedding_columns
from triagebot.tasks.duplicates.overlap import overlap_columns

_NEAREST = 60
_RELATIVE = ("similarity", "word cosine", "title cosine", "title meaning", "meaning")
_FATES = ("duplicate", "times repeated", "open", "fixed", "same reporter")
# The first guess, in log odds: all that a tracker with few marked duplicates goes by. The weights
# are those of one logistic regression over three public trackers, rounded.
_PRIOR_INTERCEPT = -3.0
_PRIOR = {
    "similarity": 5.0,
    "rank": -0.8,
    "word rare": 0.5,
    "our title unused": -1.6,
    "their title unused": -1.8,
    "times repeated": 1.4,
    "quiet for": -0.15,
    "closed for": -0.2,
    "same reporter": -1.5,
    "reporter took part": -0.5,
    "same version": 0.4,
    "same product": 0.2,
    "same component": 0.25,
}


@dataclass(frozen=True)
class Pairs:
    rows: Array
    groups: Array  # candidates already known to be one bug share a number
    columns: dict[str, Array]
    candidate_list: CandidateList


def pairs_of(features: FeatureStore, example: Example, signals: Signals) -> Pairs:
    index = features.index
    mentioned = features.mentioned(example)
    own_latest = recent(features, example, Scope.REPORTER, EventType.FILED, 2)[:, ROW].tolist()
    own_latest = [row for row in own_latest if index.filed[row] < example.text.filed]
    nearest = example.near.rows[:_NEAREST].tolist()
    rows = np.array(list(dict.fromkeys(nearest + mentioned + own_latest)), np.int64)
    similarity = np.full(len(rows), example.near.similarity[:_NEAREST].min(initial=0.2))
    similarity[: len(nearest)] = example.near.similarity[:_NEAREST]

    ends, groups = originals_of(features, rows, example.now)
    group_best = np.zeros(len(rows))
    np.maximum.at(group_best, groups, similarity)

    columns = {
        "similarity": similarity,
        "rank": np.log1p(np.arange(len(rows))),
        "mentioned": np.isin(rows, mentioned),
        "times repeated": np.log1p(
            [features.timeline.links.times_repeated(end, example.now) for end in ends]
        ),
        "group here": np.log(np.bincount(groups)[groups]),
        "group best": group_best[groups] - similarity,
        **overlap_columns(index, example.text, rows),
        **embedding_columns(index, example.text, rows),
        **_circumstances(features, example, rows),
        **signals.columns(features, example, rows),
    }
    for name in columns.keys() & _RELATIVE:
        ranked = np.append(np.sort(columns[name])[::-1], np.zeros(10))
        columns[f"{name} below best"] = columns[name] - ranked[0]
        columns[f"{name} above tenth"] = columns[name] - ranked[:10].mean()
    table = np.array([columns[name] for name in sorted(columns)], np.float32).T
    context = np.append(context_features(features, example), _neighbourhood(columns))
    prior_logit = _PRIOR_INTERCEPT + np.dot([*_PRIOR.values()], [columns[name] for name in _PRIOR])
    return Pairs(rows, groups, columns, CandidateList(table, context, prior_logit))


def originals_of(features: FeatureStore, rows: Array, now: int) -> tuple[list[str], Array]:
    """Each report's original as known at `now`, and a number that the reports of one bug share."""
    ends = [features.timeline.links.original(features.index.ids[r], now) for r in rows.tolist()]
    firsts: dict[str, int] = {}
    return ends, np.array([firsts.setdefault(end, n) for n, end in enumerate(ends)], np.int64)


def _neighbourhood(columns: dict[str, Array]) -> Array:
    """How reports like this one have fared: some corners of a tracker breed duplicates."""
    fates = np.array([columns[name] > 0 for name in _FATES], float)
    closeness = np.exp(np.outer(columns["similarity below best"], [0, 10]))
    shares: Array = np.log((fates @ closeness + 0.2) / (closeness.sum(axis=0) + 2))
    return shares


def _circumstances(features: FeatureStore, example: Example, rows: Array) -> dict[str, Array]:
    """Who filed each candidate, where and when, and what had become of it."""
    size, now, filed = len(rows), float(example.now), features.index.filed[rows]
    events, owners = features.timeline.events(rows, example.now)
    event_types = events[:, TYPE]
    ended = event_types == EventType.ENDED
    ending, ended_at, touched_at = np.zeros(size), np.full(size, now), filed.copy()
    ending[owners[ended]], ended_at[owners[ended]] = events[ended, SUBJECT], events[ended, TIME]
    touched_at[owners] = events[:, TIME]
    scopes = features.timeline.scopes(rows)
    same = scopes == example.scopes
    their_reporters = scopes[:, Scope.REPORTER].tolist()
    their_fixes = [
        len(record_of(features, example, who, EventType.FIXED)) for who in their_reporters
    ]
    place = np.full(size, -1)
    place[owners] = events[:, PLACE]
    by_reporter = (event_types <= EventType.RESOLVED) & (
        events[:, SUBJECT] == example.scopes[Scope.REPORTER]
    )
    as_filed = [features.as_filed[row] for row in rows.tolist()]
    age = log_age(example.text.filed - filed)
    same_reporter = same[:, Scope.REPORTER] & (example.report.reporter is not None)
    return {
        "age": age,
        "years": np.minimum((example.text.filed - filed) / 3e7, 4),
        "same product": same[:, Scope.PRODUCT],
        "same component": same[:, Scope.COMPONENT],
        "moved to ours": place == example.scopes[Scope.COMPONENT],
        "same version": same[:, Scope.VERSION],
        "same os": np.array([other.os == example.report.os for other in as_filed]),
        "same reporter": same_reporter,
        "same sitting": same_reporter * np.exp(-age / 2),
        "same summary": np.array([other.summary == example.report.summary for other in as_filed]),
        # Someone who worked on the older report knew of it, and still filed a new one.
        "reporter took part": np.bincount(owners[by_reporter], minlength=size) > 0,
        "their reporter's fixes": np.log1p(their_fixes),
        "open": ending == Ending.REOPENED,
        "fixed": ending == Ending.FIXED,
        "duplicate": ending == Ending.DUPLICATE,
        "closed for": log_age(now - ended_at) * (ending != Ending.REOPENED),
        "quiet for": log_age(np.maximum(now - touched_at, 0)),
        "discussion": np.log1p(
            np.bincount(owners[event_types == EventType.JOINED], minlength=size)
        ),
        "followed up": np.log1p(
            np.bincount(owners[event_types == EventType.FOLLOWED_UP], minlength=size)
        ),
        "assigned": np.bincount(owners[event_types == EventType.ASSIGNED], minlength=size) > 0,
    }
