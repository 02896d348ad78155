"""The candidates for a report's original, and what is known about each pair."""

from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array
from triagebot.features.context import habits, log_age, recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import Ending, EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.timeline import ACT, PLACE, Scope
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.embeddings import meanings
from triagebot.tasks.duplicates.overlap import overlaps

_NEAREST = 60
_RELATIVE = ("similarity", "word cosine", "title cosine", "title meaning", "meaning")
_FATES = ("duplicate", "times repeated", "open", "fixed", "same reporter")
# The first guess, in log odds: all that a tracker with few marked duplicates goes by. The weights
# are those of one logistic regression over three public trackers, rounded.
_GUESS_BASE = -3.0
_GUESS = {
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
    features: dict[str, Array]
    choice: CandidateList


def pairs_of(evidence: FeatureStore, case: Example, signals: Signals) -> Pairs:
    library = evidence.library
    mentioned = evidence.mentioned(case)
    own_latest = recent(evidence, case, Scope.REPORTER, EventType.FILED, 2)[:, ROW].tolist()
    own_latest = [row for row in own_latest if library.filed[row] < case.text.filed]
    nearest = case.near.rows[:_NEAREST].tolist()
    rows = np.array(list(dict.fromkeys(nearest + mentioned + own_latest)), np.int64)
    similarity = np.full(len(rows), case.near.similarity[:_NEAREST].min(initial=0.2))
    similarity[: len(nearest)] = case.near.similarity[:_NEAREST]

    ends, groups = originals_of(evidence, rows, case.now)
    group_best = np.zeros(len(rows))
    np.maximum.at(group_best, groups, similarity)

    features = {
        "similarity": similarity,
        "rank": np.log1p(np.arange(len(rows))),
        "mentioned": np.isin(rows, mentioned),
        "times repeated": np.log1p(
            [evidence.timeline.links.times_repeated(end, case.now) for end in ends]
        ),
        "group here": np.log(np.bincount(groups)[groups]),
        "group best": group_best[groups] - similarity,
        **overlaps(library, case.text, rows),
        **meanings(library, case.text, rows),
        **_circumstances(evidence, case, rows),
        **signals.features(evidence, case, rows),
    }
    for name in features.keys() & _RELATIVE:
        ranked = np.append(np.sort(features[name])[::-1], np.zeros(10))
        features[f"{name} below best"] = features[name] - ranked[0]
        features[f"{name} above tenth"] = features[name] - ranked[:10].mean()
    table = np.array([features[name] for name in sorted(features)], np.float32).T
    context = np.append(habits(evidence, case), _neighbourhood(features))
    guess = _GUESS_BASE + np.dot([*_GUESS.values()], [features[name] for name in _GUESS])
    return Pairs(rows, groups, features, CandidateList(table, context, guess))


def originals_of(evidence: FeatureStore, rows: Array, now: int) -> tuple[list[str], Array]:
    """Each report's original as known at `now`, and a number that the reports of one bug share."""
    ends = [evidence.timeline.links.original(evidence.library.ids[r], now) for r in rows.tolist()]
    firsts: dict[str, int] = {}
    return ends, np.array([firsts.setdefault(end, n) for n, end in enumerate(ends)], np.int64)


def _neighbourhood(features: dict[str, Array]) -> Array:
    """How reports like this one have fared: some corners of a tracker breed duplicates."""
    fates = np.array([features[name] > 0 for name in _FATES], float)
    closeness = np.exp(np.outer(features["similarity below best"], [0, 10]))
    shares: Array = np.log((fates @ closeness + 0.2) / (closeness.sum(axis=0) + 2))
    return shares


def _circumstances(evidence: FeatureStore, case: Example, rows: Array) -> dict[str, Array]:
    """Who filed each candidate, where and when, and what had become of it."""
    size, now, filed = len(rows), float(case.now), evidence.library.filed[rows]
    events, owners = evidence.timeline.events(rows, case.now)
    acts = events[:, ACT]
    ended = acts == EventType.ENDED
    ending, ended_at, touched_at = np.zeros(size), np.full(size, now), filed.copy()
    ending[owners[ended]], ended_at[owners[ended]] = events[ended, SUBJECT], events[ended, TIME]
    touched_at[owners] = events[:, TIME]
    scopes = evidence.timeline.scopes(rows)
    same = scopes == case.scopes
    their_reporters = scopes[:, Scope.REPORTER].tolist()
    their_fixes = [len(record_of(evidence, case, who, EventType.FIXED)) for who in their_reporters]
    place = np.full(size, -1)
    place[owners] = events[:, PLACE]
    by_reporter = (acts <= EventType.RESOLVED) & (events[:, SUBJECT] == case.scopes[Scope.REPORTER])
    as_filed = [evidence.as_filed[row] for row in rows.tolist()]
    age = log_age(case.text.filed - filed)
    same_reporter = same[:, Scope.REPORTER] & (case.report.reporter is not None)
    return {
        "age": age,
        "years": np.minimum((case.text.filed - filed) / 3e7, 4),
        "same product": same[:, Scope.PRODUCT],
        "same component": same[:, Scope.COMPONENT],
        "moved to ours": place == case.scopes[Scope.COMPONENT],
        "same version": same[:, Scope.VERSION],
        "same os": np.array([other.os == case.report.os for other in as_filed]),
        "same reporter": same_reporter,
        "same sitting": same_reporter * np.exp(-age / 2),
        "same summary": np.array([other.summary == case.report.summary for other in as_filed]),
        # Someone who worked on the older report knew of it, and still filed a new one.
        "reporter took part": np.bincount(owners[by_reporter], minlength=size) > 0,
        "their reporter's fixes": np.log1p(their_fixes),
        "open": ending == Ending.REOPENED,
        "fixed": ending == Ending.FIXED,
        "duplicate": ending == Ending.DUPLICATE,
        "closed for": log_age(now - ended_at) * (ending != Ending.REOPENED),
        "quiet for": log_age(np.maximum(now - touched_at, 0)),
        "discussion": np.log1p(np.bincount(owners[acts == EventType.JOINED], minlength=size)),
        "followed up": np.log1p(np.bincount(owners[acts == EventType.FOLLOWED_UP], minlength=size)),
        "assigned": np.bincount(owners[acts == EventType.ASSIGNED], minlength=size) > 0,
    }
