"""Computes the named features: a report's shape, and how often related reports lacked detail."""

import re
from math import log, log1p

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.context import recent, record_of
from triagebot.features.event_logs import ROW, TIME
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import feature_table
from triagebot.features.timeline import TYPE, Scope

_READ = 3000  # characters of a description
_SIGNS = {
    "has_attachment": re.compile("attach"),
    "has_link": re.compile("https?://"),
    "has_stack_trace": re.compile(r"\n[ \t]*at "),
    "has_numbered_list": re.compile(r"\n[ \t]*1[.)]"),
    "has_expectation": re.compile("expected"),
    "has_code": re.compile(r"[{;][ \t\r]*\n"),
    "has_question": re.compile(r"\?"),
    "has_first_person": re.compile(r" (?:i|my|we|our) "),
    "has_version_number": re.compile(r"\.(?<=\d\.)\d"),
}
# How many of the latest reports are read in each scope.
_LOGS = {"component": (Scope.COMPONENT, 100), "reporter": (Scope.REPORTER, 50)}
_LATEST_OVERALL = 400
# Two more sources weigh the neighbours, more and less sharply by their similarity.
_SHARPNESS = {"closest_neighbours": 20, "close_neighbours": 6}
_PRIOR_COUNT = 3  # reports' worth of the overall rate that each source starts from
_EXPERIENCE = {
    f"reporter_{event_type.name.lower()}_count": event_type
    for event_type in (EventType.FILED, EventType.JOINED, EventType.FIXED)
}

DENSE_FEATURES = (
    *("description_length", "summary_length", "no_description", "no_version"),
    *("summary_has_tag", "summary_in_lower_case", *_SIGNS),
    "all_needs_info_odds",
    *(f"{source}_needs_info_odds" for source in (*_LOGS, *_SHARPNESS)),
    *(f"{source}_total" for source in _SHARPNESS),
    *_EXPERIENCE,
)


def dense_features(features: FeatureStore, example: Example, report: Report) -> Array:
    """Compute `DENSE_FEATURES`. `report` is the example's, with its description."""
    description = report.description or ""
    text = description[:_READ].lower()
    shape = {
        "description_length": log1p(len(description)),
        "summary_length": log1p(len(report.summary)),
        "no_description": not description,
        "no_version": features.config.vocabulary.is_unset(report.version),
        "summary_has_tag": report.summary.startswith("["),
        "summary_in_lower_case": report.summary[:1].islower(),
        **{name: bool(sign.search(text)) for name, sign in _SIGNS.items()},
    }
    experience = {
        name: log1p(len(record_of(features, example, example.scopes[Scope.REPORTER], event_type)))
        for name, event_type in _EXPERIENCE.items()
    }
    return feature_table(DENSE_FEATURES, {**shape, **_rates(features, example), **experience})


def record(features: FeatureStore, example: Example, scope: Scope, most: int) -> tuple[int, int]:
    """Return how many of the scope's latest reports had needed more by then, and of how many."""
    filings = recent(features, example, scope, EventType.FILED, most)
    if not len(filings):
        return 0, 0
    # Events on older reports lie between theirs, so more are read than can be theirs.
    needed = recent(features, example, scope, EventType.NEEDED_INFO, 2 * most)[:, ROW]
    among_them = features.index.filed[needed] >= filings[0, TIME]
    return min(int(np.count_nonzero(among_them)), len(filings)), len(filings)


def _rates(features: FeatureStore, example: Example) -> dict[str, float]:
    """Give each source's smoothed log odds, less the tracker's own, which drift."""
    needed, total = record(features, example, Scope.ALL, _LATEST_OVERALL)
    usual = (needed + 1) / (total + 10)
    counts: dict[str, tuple[float, float]]
    counts = {name: record(features, example, *source) for name, source in _LOGS.items()}

    events, owners = features.timeline.events(example.near.rows, example.now)
    nearby = owners[events[:, TYPE] == EventType.NEEDED_INFO]
    closeness = (example.near.similarity - 0.5).clip(max=0.15)
    for name, sharpness in _SHARPNESS.items():
        weights = np.exp(sharpness * closeness)
        counts[name] = float(weights[nearby].sum()), float(weights.sum())

    overall = log(usual / (1 - usual))
    columns = {"all_needs_info_odds": overall}
    for name, (hits, size) in counts.items():
        odds = (hits + _PRIOR_COUNT * usual) / (size - hits + _PRIOR_COUNT * (1 - usual))
        columns[f"{name}_needs_info_odds"] = log(odds) - overall
    return columns | {f"{name}_total": log1p(counts[name][1]) for name in _SHARPNESS}
