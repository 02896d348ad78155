"""A trained model's account of itself. It is kept in the manifest, and is cheap to read."""

from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct

from triagebot.config import Config
from triagebot.text.encoder_files import DIGEST_PREFIX

# Raise this when a change to the features or the models makes stored models unusable.
FEATURES = 2
# A hint that is more often wrong than right is offered on at most this share of reports.
_MOST_LONG_SHOTS = 0.15

Question = Literal["duplicates", "severity", "fixers"]
QUESTIONS: tuple[Question, ...] = get_args(Question)
# What a comment or an action asserts, each judged on its own:
#   duplicate   this older report is the same bug
#   raise       people will raise the severity (lower: lower it)
#   fixers      one of the top N will fix it; its probability is the sum of theirs
#   assignee    the first of them will
Claim = Literal["duplicate", "raise", "lower", "fixers", "assignee"]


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


class ModelCard(Struct, frozen=True, kw_only=True):
    features: str  # a model whose value differs from the code's must be retrained
    trained: datetime
    reports: int
    first_report: datetime | None
    last_report: datetime | None
    settings: dict[str, Any]
    scores: dict[Question, Score]  # a question with too few labels has none
    cutoffs: dict[Claim, tuple[Cutoff, ...]]  # only for calibrated claims; rising in coverage
    limits: dict[Question, str]  # what the history was too poor for, in plain words
    not_people: dict[str, str]  # the inboxes and robots that it found, and how
    disabled: tuple[Question, ...] = ()  # these were not trained

    def suits(self, config: Config, encoder_digest: str | None) -> bool:
        """Whether the model can serve under this code, config and encoder.

        With no digest, as when the encoder has yet to be downloaded again, any encoder passes.
        """
        if any(getattr(config, question).enabled for question in self.disabled):
            return False
        if encoder_digest is None:
            return self.features.startswith(features_of(DIGEST_PREFIX))
        return self.features == features_of(encoder_digest)

    def calibrated(self, claim: Claim) -> bool:
        return claim in self.cutoffs

    def threshold(self, claim: Claim, precision: float) -> float | None:
        """The lowest probability that held this precision, or None if none did.

        Sure claims may not carry long shots: each must itself reach the square of what is wanted,
        such as 64% for 80%.
        """
        held = [
            cutoff.probability
            for cutoff in self.cutoffs.get(claim, ())
            if cutoff.precision >= precision
            and (cutoff.precision >= 0.5 or cutoff.coverage <= _MOST_LONG_SHOTS)
        ]
        return max(min(held), precision**2) if held else None


def features_of(encoder_digest: str) -> str:
    """Names the inputs that this code and encoder give a model."""
    return f"{FEATURES}, encoder {encoder_digest}"
