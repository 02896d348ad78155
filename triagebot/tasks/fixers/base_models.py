"""What a network thinks of a report, for the ranker to weigh."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array


@dataclass(frozen=True)
class BaseModelScores:
    people: tuple[str, ...]  # those that the network knew as fixers at the time
    probabilities: Array  # for each of them
    # What it gives them on an average report. The ranker knows better who is busy today, so the
    # news is in how far this report departs from that.
    base_rates: Array | float = 1.0


def shared_classes(old: Sequence[str], new: Sequence[str]) -> tuple[Array, Array]:
    """For the people who are classes in two rounds: their numbers in the old, and in the new."""
    number = {name: n for n, name in enumerate(old)}
    pairs = [(number[name], n) for n, name in enumerate(new) if name in number]
    before, after = np.array(pairs, np.int64).reshape(-1, 2).T
    return before, after
