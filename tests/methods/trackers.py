"""Small trackers, written by hand or with a signal planted in them."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zlib import crc32

import numpy as np

from adapters.report import Report
from tests.configs import make_config
from triagebot.features.store import FeatureStore
from triagebot.storage.history import History

START = datetime(2024, 1, 1, tzinfo=UTC)
WITHOUT_ENCODER = {"encoder": {"enabled": False}}


def report(day, summary, *, fixer=None, days_to_fix=0.5, **fields):
    created = START + timedelta(days=day)
    if fixer:
        closed = created + timedelta(days=days_to_fix)
        fields |= {"assignee": fixer, "resolution": "FIXED", "resolved": closed}
    usual = {"product": "Widget", "component": "Core", "reporter": "rita@example.org"}
    return Report(id=str(day), created=created, summary=summary, **usual | fields)


def features_of(reports, state_dir, sections):
    history = History(state_dir)
    history.store(reports)
    features = FeatureStore(make_config(state_dir=state_dir, **sections), history)
    features.catch_up()
    return features


def nonsense(random, topic, count):
    """Words that only this topic uses."""
    return " ".join(f"{topic}{'bcdfghjklmnp'[n]}x" for n in random.integers(12, size=count))


def token_vectors(text):
    """An encoder to which no two words are related."""
    return np.float32([_word_vector(word) for word in ["start", *text.split()]])


@cache
def _word_vector(word):
    return np.random.default_rng(crc32(word.encode())).normal(size=16)
