"""The hyperparameters of the duplicate model."""

from dataclasses import dataclass, field

from triagebot.ml.hyperparameters import RankerHyperparameters

_RANKER = RankerHyperparameters(
    width=16, members=5, epochs=8, weight_decay=0.3, dropout=0.08, learning_rate=0.01
)
# These and the intercept are the rounded weights of one logistic regression over the three corpora
# in docs/accuracy.md. `python -m benchmarks.duplicate_prior` fits such weights.
_PRIOR_WEIGHTS = {
    "similarity": 5.0,
    "rank": -0.8,
    "word_rare": 0.5,
    "our_title_unused": -1.6,
    "their_title_unused": -1.8,
    "times_repeated": 1.4,
    "quiet_for": -0.15,
    "closed_for": -0.2,
    "same_reporter": -1.5,
    "reporter_took_part": -0.5,
    "same_version": 0.4,
    "same_product": 0.2,
    "same_component": 0.25,
}


@dataclass(frozen=True)
class Hyperparameters:
    """Holds the numbers that shape the model's training and its candidates.

    Apart from the fitted prior, they were chosen on the older three quarters of the corpora in
    docs/accuracy.md. No script repeats that choice.
    """

    ranker: RankerHyperparameters = _RANKER
    nearest: int = 60  # neighbours that become candidates
    # The prior logit is all that a tracker with few linked duplicates goes by.
    prior_intercept: float = -3.0
    prior_weights: dict[str, float] = field(default_factory=_PRIOR_WEIGHTS.copy)
    min_positives: int = 30  # linked duplicates, to train the ranker
    max_positives: int = 3000
    max_negatives: int = 2000  # beside the held-out ones; they teach only when to keep quiet
    # Unsettled negatives are left out. This rate stands in for zero, so that the positives of
    # that time teach only the order of the candidates.
    unsettled_sampling_rate: float = 0.02
    half_life: int = 15_000  # of an example's weight, in reports
    grouped: int = 10  # of the likeliest candidates are compared by their texts
    max_namesakes: int = 200  # texts under the same summary that are compared, beside the first
    min_pooled: float = 0.01  # probability of a candidate that may join a group
    group_similarity: float = 0.6  # at which different people's reports count as one bug
    burst_similarity: float = 0.5  # the same, for reports that come in together
    trace_similarity: float = 0.4  # the same, if they also have one stack trace


PARAMS = Hyperparameters()
