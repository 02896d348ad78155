"""A trained model's account of itself. It is kept in the manifest, and is cheap to read."""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any

from msgspec import Struct

from triagebot.features.text.encoder_files import DIGEST_PREFIX
from triagebot.formats import percent

# Raise this when a change to the features or the models makes stored models unusable.
FEATURES = 4
# A hint that is more often wrong than right is offered on at most this share of reports.
_MOST_LONG_SHOTS = 0.15


class Score(Struct, frozen=True):
    """One figure on held-out history, beside a simple baseline on the same reports."""

    figure: str
    value: float
    baseline: float
    count: int  # labelled reports behind it
    error: float  # one standard error of `value`


class Cutoff(Struct, frozen=True, array_like=True):
    """Of the held-out claims at or above `probability`, this share was right."""

    probability: float
    precision: float
    coverage: float  # the share of reports on which such a claim was made


class ModelCard(Struct, frozen=True, kw_only=True, dict=True):
    """What a model learnt from, how it scored, and what precision each threshold gave."""

    features: str  # a model whose value differs from the code's must be retrained
    trained: datetime
    reports: int
    first_report: datetime | None
    last_report: datetime | None
    settings: dict[str, Any]
    scores: dict[str, Score]  # by task; one with too few labels has none
    cutoffs: dict[str, tuple[Cutoff, ...]]  # by calibrated kind of prediction; rising in coverage
    limits: dict[str, str]  # what the history was too poor for, in plain words
    not_people: dict[str, str]  # the inboxes and robots that it found, and how
    base_rates: dict[str, float] = {}  # by kind: on what share of all reports it would be right
    tasks: tuple[str, ...] = ()  # those that were trained

    def suits(self, enabled: Collection[str], encoder_digest: str | None) -> bool:
        """Whether the model can serve these tasks, under this code and encoder.

        With no digest, as when the encoder has yet to be downloaded again, any encoder passes.
        """
        if any(task not in self.tasks for task in enabled):
            return False
        if encoder_digest is None:
            return self.features.startswith(features_of(DIGEST_PREFIX))
        return self.features == features_of(encoder_digest)

    def calibrated(self, kind: str) -> bool:
        return kind in self.cutoffs

    def threshold(self, kind: str, precision: float) -> float | None:
        """The lowest probability that held this precision, or None if none did.

        The threshold is floored at precision², such as 64% for 80%, so that confident predictions
        cannot average out weak ones.
        """
        if (kind, precision) not in self._thresholds:
            held = [
                cutoff.probability
                for cutoff in self.cutoffs.get(kind, ())
                if cutoff.precision >= precision
                and (cutoff.precision >= 0.5 or cutoff.coverage <= _MOST_LONG_SHOTS)
            ]
            self._thresholds[kind, precision] = max(min(held), precision**2) if held else None
        return self._thresholds[kind, precision]

    @cached_property
    def _thresholds(self) -> dict[tuple[str, float], float | None]:
        return {}

    def measured(self, kind: str, probability: float) -> float:
        """Return the share of held-out predictions at least this sure that came true."""
        reached = (c.precision for c in self.cutoffs.get(kind, ()) if c.probability <= probability)
        return next(reached, probability)

    def why_not(self, kind: str, precision: float, probability: float = 1.0) -> str | None:
        """Say why a prediction of this kind and probability falls short of the precision."""
        if not self.calibrated(kind):
            return "there is too little history to tell how often it would be right"
        threshold = self.threshold(kind, precision)
        if threshold is None:
            return f"on past reports it was never right {precision:.0%} of the time"
        if probability < threshold:
            return f"its probability is below the threshold of {percent(threshold)}"
        return None


def features_of(encoder_digest: str) -> str:
    """Names the inputs that this code and encoder give a model."""
    return f"{FEATURES}, encoder {encoder_digest}"
