"""The sizes that MSDBT comes in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """Holds MSDBT's hyperparameters at one size."""

    width: int  # of a Word2Vec vector
    tokens: int
    community: int  # the latest fixes that are read
    hidden: int
    heads: int
    head_width: int
    epochs: int
    rate: float


PRESETS = {
    "small": Preset(64, 40, 20, hidden=48, heads=4, head_width=16, epochs=5, rate=0.005),
    "published": Preset(256, 300, 20, hidden=300, heads=12, head_width=128, epochs=5, rate=0.001),
}
