"""The hyperparameters of the severity model. Self-training and transfer keep their own."""

from dataclasses import dataclass

from triagebot.ml.hyperparameters import RankerHyperparameters

_CORRECTION = RankerHyperparameters(
    width=16, members=3, epochs=3, weight_decay=0.7, dropout=0.1, learning_rate=0.004
)


@dataclass(frozen=True)
class Hyperparameters:
    """Holds the numbers that shape the ELM, its correction, the default costs and the hints.

    They were chosen on the older three quarters of the corpora in docs/accuracy.md. No script
    repeats that choice.
    """

    hidden_units: int = 300
    ridge_factor: float = 0.7  # times the square root of the number of examples
    max_ridge: float = 50.0
    # These weigh the ELM's inputs against the words, whose row has unit length.
    named_inputs_length: float = 1.4
    embedding_length: float = 0.65
    max_examples: int = 20_000
    half_life: int = 15_000  # of an example's weight, in reports

    correction: RankerHyperparameters = _CORRECTION
    correction_half_life: int = 5000
    min_correction_examples: int = 300

    # By default a band costs its inverse frequency to this power. At 0 the model would nearly
    # always pick the usual level, and at 1 it would raise many false alarms.
    cost_power: float = 0.58
    max_cost: float = 8
    cost_examples: int = 5000  # the newest, over which the bands are counted

    min_hint_probability: float = 0.1  # of the levels beyond the present one, before calibration
    min_hint_positives: int = 10  # held-out hints that came true, to calibrate their direction


PARAMS = Hyperparameters()
