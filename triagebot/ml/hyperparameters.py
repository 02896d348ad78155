"""The hyperparameters of the shared ranker. Each task sets its own values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RankerHyperparameters:
    """Sets the size of a ranker's network, and how AdamW trains it."""

    width: int  # hidden units of each member
    members: int  # networks whose probabilities are averaged
    epochs: int
    weight_decay: float
    dropout: float  # of whole input features
    learning_rate: float  # the peak of a one-cycle schedule
    min_steps: int = 120  # however few the examples are
