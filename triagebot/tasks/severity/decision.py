"""What each mistake costs, and the level that risks least."""

import numpy as np

from triagebot.arrays import Array
from triagebot.tasks.severity.hyperparameters import PARAMS
from triagebot.tasks.severity.scale import BANDS, OFF_SCALE, Scale
from triagebot.tasks.severity.settings import SeveritySettings


def cost_matrix(settings: SeveritySettings, bands: Array) -> Array:
    """Return the costs, (true bands, predicted bands). By default rare bands cost more."""
    counts = np.bincount(bands, minlength=4) + 1
    by_band = ((counts.max() / counts) ** PARAMS.cost_power).clip(max=PARAMS.max_cost)
    costs = np.tile(by_band[:, None], 4)
    costs[OFF_SCALE] = 1
    for true, row in settings.costs.items():
        for taken_for, cost in row.items():
            costs[BANDS.index(true), BANDS.index(taken_for)] = cost
    np.fill_diagonal(costs, 0)
    return costs


def level_costs(scale: Scale, costs: Array) -> Array:
    """Return the mean cost of misjudging each level, of shape (levels,)."""
    by_band: Array = costs[:, :OFF_SCALE].sum(axis=1) / [2, 2, 2, 3]
    return by_band[list(scale.bands)]


def choose(scale: Scale, probabilities: Array, costs: Array) -> int:
    """Return the likeliest level of the band with the least expected cost."""
    risk = (probabilities @ scale.membership @ costs)[list(scale.bands)]
    return int(np.argmax(probabilities * (risk == risk.min())))
