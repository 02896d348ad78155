"""The hyperparameters of the component model."""

from dataclasses import dataclass, field

from triagebot.ml.hyperparameters import RankerHyperparameters

_RANKER = RankerHyperparameters(
    width=24, members=4, epochs=4, weight_decay=0.3, dropout=0.05, learning_rate=0.006, min_steps=60
)
# The prior blends a place's share of these votes.
_PRIOR = {
    "classifier": 1.0,
    "neighbours_close": 0.7,
    "component_200d": 0.5,
    "moved_from_component_200d": 0.1,
    "reporter_200d": 0.3,
    "product_20d": 0.1,
    "product_200d": 0.05,
}


@dataclass(frozen=True)
class ClassifierHyperparameters:
    """Shapes the softmax regression, which learns from the reports in filing order."""

    max_places: int = 250
    max_examples: int = 20_000  # the newest
    rounds: int = 24
    passes: int = 3  # a round draws this many examples for each new one
    half_life: int = 3000  # of an example's chance to be drawn again, in reports
    min_steps: int = 4  # in a round
    batch: int = 256
    learning_rate: float = 0.5
    damping: float = 0.1  # Adagrad's initial sum of squares
    embedding_weight: float = 1.0  # beside words of unit length


@dataclass(frozen=True)
class Hyperparameters:
    """Holds the numbers that shape the model's training and its candidates.

    They were chosen on the older three quarters of the corpora in docs/accuracy.md.
    """

    ranker: RankerHyperparameters = _RANKER
    classifier: ClassifierHyperparameters = field(default_factory=ClassifierHyperparameters)
    prior: dict[str, float] = field(default_factory=_PRIOR.copy)
    name_weight: float = 0.15  # in the prior, of a component that the summary names
    stays: float = 0.7  # the prior's chance that a report is left where it was filed
    candidates: int = 16
    neighbours: int = 50
    min_examples: int = 100  # reports with a component, to train the ranker
    span: int = 10_000  # the newest reports with a component, from which its examples are taken
    max_examples: int = 5000
    max_hidden: int = 2600  # of those, it also learns from so many without their component
    half_life: int = 6000  # of an example's weight, in reports
    min_moves: int = 10  # held-out moves that it got right, to calibrate them


PARAMS = Hyperparameters()
