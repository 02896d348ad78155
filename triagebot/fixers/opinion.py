"""What a network thinks of a report, for the ranker to weigh."""

from dataclasses import dataclass

from triagebot.arrays import Array


@dataclass(frozen=True)
class Opinion:
    probabilities: Array  # for each of the people that the network knows
    # What it gives them on an average report. The ranker knows better who is busy today, so the
    # news is in how far this report departs from that.
    usual: Array | float = 1.0
