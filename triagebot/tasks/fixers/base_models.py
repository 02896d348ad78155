"""The output of a base model, the GCN or MSDBT, on which the ranker is stacked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array


@dataclass(frozen=True)
class BaseModelScores:
    """Holds one base model's probabilities for one report."""

    people: tuple[str, ...]  # those that the model knew as fixers at the time
    probabilities: Array  # (people,)
    # What it gives them on an average report. The ranker knows better who is busy today, so the
    # news is in how far this report departs from that.
    base_rates: Array | float = 1.0


def shared_classes(old: Sequence[str], new: Sequence[str]) -> tuple[Array, Array]:
    """Return the old and the new class numbers of the people who are in both rounds."""
    number = {name: n for n, name in enumerate(old)}
    pairs = [(number[name], n) for n, name in enumerate(new) if name in number]
    before, after = np.array(pairs, np.int64).reshape(-1, 2).T
    return before, after
