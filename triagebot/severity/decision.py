"""From the ELM's outputs to probabilities, and from those to the level that risks least."""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.config.questions import SeveritySettings
from triagebot.learning.calibration import softmax
from triagebot.severity.scale import BANDS, OFF_SCALE, Scale

_FLOOR = 0.03  # outputs below this flatten out, as a probability must
_PULL = 10.0


def cost_matrix(settings: SeveritySettings, bands: Array) -> Array:
    """The cost of taking each true band (rows) for each other. By default rare ones cost more."""
    counts = np.bincount(bands, minlength=4) + 1
    costs = np.tile(np.sqrt(counts.max() / counts).clip(max=6)[:, None], 4)
    costs[OFF_SCALE] = 1
    for true, row in settings.costs.items():
        for taken_for, cost in row.items():
            costs[BANDS.index(true), BANDS.index(taken_for)] = cost
    np.fill_diagonal(costs, 0)
    return costs


def row_costs(costs: Array) -> Array:
    """The mean cost of misjudging each band."""
    means: Array = costs[:, :OFF_SCALE].sum(axis=1) / [2, 2, 2, 3]
    return means


def choose(scale: Scale, chances: Array, costs: Array) -> int:
    """The likeliest level of the band with the least expected cost."""
    bands = np.array(scale.bands)
    risk = (chances @ scale.membership @ costs)[bands]
    return int(np.argmax(chances * (risk == risk.min())))


class Memberships(Struct, frozen=True):
    """A softmax over the logarithms of the outputs, mixed by weights."""

    weights: np.ndarray  # the last row is the bias

    @classmethod
    def uncalibrated(cls, scale: Scale, costs: Array) -> "Memberships":
        """Least squares estimates each level's share of the cost, so the costs are divided out."""
        bias = -np.log(row_costs(costs)[list(scale.bands)])
        return cls(np.vstack([np.eye(len(bias)), bias]))

    def calibrated(self, outputs: Array, levels: Array, weight: Array) -> "Memberships":
        from scipy.optimize import minimize

        x, wanted = _logs(outputs), np.eye(outputs.shape[1])[levels]
        pull = np.full_like(self.weights, _PULL)
        pull[-1] = 0.1

        def loss(flat: Array) -> tuple[float, Array]:
            weights = flat.reshape(self.weights.shape)
            chances, moved = softmax(x @ weights), weights - self.weights
            misfit = -weight @ np.log((chances * wanted).sum(axis=1) + 1e-12)
            slope = x.T @ ((chances - wanted) * weight[:, None]) + 2 * pull * moved
            return float(misfit + (pull * moved**2).sum()), slope.ravel()

        found = minimize(loss, self.weights.ravel(), jac=True, method="L-BFGS-B")
        return Memberships(found.x.reshape(self.weights.shape))

    def __call__(self, outputs: Array) -> Array:
        return softmax(_logs(outputs) @ self.weights)


def _logs(outputs: Array) -> Array:
    positive = _FLOOR * np.logaddexp(0, outputs.astype(float) / _FLOOR)
    return np.column_stack([np.log(positive + 1e-3), np.ones(len(outputs))])
