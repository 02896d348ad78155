"""The candidates for a report's original, and what is known about each pair."""

from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array
from triagebot.features.context import context_features, log_age, recent, record_of
from triagebot.features.event_logs import ROW, SUBJECT, TIME
from triagebot.features.events import Ending, EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import feature_table, named
from triagebot.features.timeline import PLACE, TYPE, Scope
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.embeddings import embedding_columns
from triagebot.tasks.duplicates.feature_names import (
    FATE_FEATURES,
    FATES,
    REPORT_FEATURES,
    pair_feature_names,
)
from triagebot.tasks.duplicates.hyperparameters import PARAMS
from triagebot.tasks.duplicates.overlap import overlap_columns

# Each of these is also given relative to the other candidates.
_RELATIVE = (
    "similarity",
    "word_cosine",
    "title_cosine",
    "title_embedding_cosine",
    "embedding_cosine",
)


@dataclass(frozen=True)
class Pairs:
    """Holds one report's candidates. `rows`, `groups` and each column are (candidates,)."""

    rows: Array
    groups: Array  # candidates already known to be one bug share a number
    columns: dict[str, Array]
    candidate_list: CandidateList


def pairs_of(features: FeatureStore, example: Example, signals: Signals) -> Pairs:
    """Compare the report with its neighbours, those it names and its reporter's last two."""
    index = features.index
    mentioned = features.mentioned(example)
    own_latest = recent(features, example, Scope.REPORTER, EventType.FILED, 2)[:, ROW].tolist()
    own_latest = [row for row in own_latest if index.filed[row] < example.text.filed]
    nearest = example.near.rows[: PARAMS.nearest].tolist()
    rows = np.array(list(dict.fromkeys(nearest + mentioned + own_latest)), np.int64)
    similarity = np.full(len(rows), example.near.similarity[: PARAMS.nearest].min(initial=0.2))
    similarity[: len(nearest)] = example.near.similarity[: PARAMS.nearest]

    ends, groups = originals_of(features, rows, example.now)
    group_best = np.zeros(len(rows))
    np.maximum.at(group_best, groups, similarity)

    columns = {
        "similarity": similarity,
        "rank": np.log1p(np.arange(len(rows))),
        "mentioned": np.isin(rows, mentioned),
        "times_repeated": np.log1p(
            [features.timeline.links.times_repeated(end, example.now) for end in ends]
        ),
        "group_here": np.log(np.bincount(groups)[groups]),
        "group_best": group_best[groups] - similarity,
        **overlap_columns(index, example.text, rows),
        **embedding_columns(index, example.text, rows),
        **_circumstances(features, example, rows),
        **signals.columns(features, example, rows),
    }
    for name in columns.keys() & _RELATIVE:
        ranked = np.append(np.sort(columns[name])[::-1], np.zeros(10))
        columns[f"{name}_below_best"] = columns[name] - ranked[0]
        columns[f"{name}_above_tenth"] = columns[name] - ranked[:10].mean()
    names = pair_feature_names(signals, encoder=len(example.text.vector) > 0)
    table = feature_table(names, columns)
    fates = _fate_columns(columns, index.filed[rows] < features.known_until)
    context = feature_table(REPORT_FEATURES, context_features(features, example) | fates)
    weights = PARAMS.prior_weights
    prior_logit = PARAMS.prior_intercept + np.dot(
        [*weights.values()], [columns[name] for name in weights]
    )
    return Pairs(rows, groups, columns, CandidateList(table, context, prior_logit))


def originals_of(features: FeatureStore, rows: Array, now: int) -> tuple[list[str], Array]:
    """Return each report's original as of `now`, and a number that one bug's reports share."""
    ends = [features.timeline.links.original(features.index.ids[r], now) for r in rows.tolist()]
    firsts: dict[str, int] = {}
    return ends, np.array([firsts.setdefault(end, n) for n, end in enumerate(ends)], np.int64)


def _fate_columns(columns: dict[str, Array], known: Array) -> dict[str, Array]:
    """Say how the candidates have fared, where `known`: some corners breed duplicates."""
    fates = np.array([columns[name] > 0 for name in FATES], float)
    closeness = np.exp(np.outer(columns["similarity_below_best"], [0, 10]))
    counted = np.array([known | (name == "same_reporter") for name in FATES], float)
    shares = np.log(((fates * counted) @ closeness + 0.2) / (counted @ closeness + 2))
    return named(FATE_FEATURES, shares.ravel())


def _circumstances(features: FeatureStore, example: Example, rows: Array) -> dict[str, Array]:
    """Say who filed each candidate, where and when, and what had become of it."""
    size, now, filed = len(rows), float(example.now), features.index.filed[rows]
    events, owners = features.timeline.events(rows, example.now)
    event_types = events[:, TYPE]
    ended = event_types == EventType.ENDED
    ending, ended_at, touched_at = np.zeros(size), np.full(size, now), filed.copy()
    ending[owners[ended]], ended_at[owners[ended]] = events[ended, SUBJECT], events[ended, TIME]
    touched_at[owners] = events[:, TIME]
    watched_until = np.where(filed < features.known_until, min(now, features.known_until), now)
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
        "same_product": same[:, Scope.PRODUCT],
        "same_component": same[:, Scope.COMPONENT],
        "moved_to_ours": place == example.scopes[Scope.COMPONENT],
        "same_version": same[:, Scope.VERSION],
        "same_os": np.array([other.os == example.report.os for other in as_filed]),
        "same_reporter": same_reporter,
        "same_sitting": same_reporter * np.exp(-age / 2),
        "same_summary": np.array([other.summary == example.report.summary for other in as_filed]),
        # Someone who worked on the older report knew of it, and still filed a new one.
        "reporter_took_part": np.bincount(owners[by_reporter], minlength=size) > 0,
        "their_reporter_fixes": np.log1p(their_fixes),
        "open": ending == Ending.REOPENED,
        "fixed": ending == Ending.FIXED,
        "duplicate": ending == Ending.DUPLICATE,
        "closed_for": log_age(now - ended_at) * (ending != Ending.REOPENED),
        "quiet_for": log_age(np.maximum(watched_until - touched_at, 0)),
        "discussion": np.log1p(
            np.bincount(owners[event_types == EventType.JOINED], minlength=size)
        ),
        "followed_up": np.log1p(
            np.bincount(owners[event_types == EventType.FOLLOWED_UP], minlength=size)
        ),
        "assigned": np.bincount(owners[event_types == EventType.ASSIGNED], minlength=size) > 0,
    }
