"""A cost-sensitive extreme learning machine: a random hidden layer, and least squares after it.

Zhang, Chen, Yang and Zhu, "A bug report classification method based on a cost extreme learning
machine". Unlike theirs, the hidden weights have a mean of zero, the inputs also reach the output
directly, and the output weights are regularised: without these it saturates and overfits.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from scipy import sparse

from triagebot.arrays import Array
from triagebot.ml.activations import sigmoid, softmax

_STEPS = 40


@dataclass(frozen=True)
class Inputs:
    """Holds the ELM's dense and sparse inputs, with a row for each example."""

    dense: Array  # (examples, dense inputs), with rows of about unit length
    words: sparse.csr_array  # (examples, sparse inputs)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Array | slice) -> "Inputs":
        return Inputs(self.dense[rows], self.words[rows])


class Elm(Struct, frozen=True):
    """Holds a random hidden layer, and output weights that were found by ridge regression."""

    hidden_weights: np.ndarray  # (mixed inputs + 1, units); the last row is the bias
    output_weights: np.ndarray  # (units + dense inputs + sparse inputs, classes)
    base_rates: np.ndarray  # (classes,)

    @classmethod
    def fit(
        cls,
        inputs: Inputs,
        targets: Array,
        costs: Array,
        *,
        units: int,
        ridge: float,
        mixed: int | None = None,
    ) -> "Elm":
        """Minimise the sum of each row's cost times its squared error, plus the ridge.

        `targets` has the shape (examples, classes), and `costs` (examples,). The hidden layer reads
        the first `mixed` dense inputs, by default all.
        """
        shape = (mixed or inputs.dense.shape[1]) + 1, units
        hidden_weights = np.random.default_rng(0).normal(0, 2, shape).astype(np.float32)
        dense = _dense_layer(inputs, hidden_weights)
        costs = costs.astype(np.float32)[:, None]
        base_rates = ((targets * costs).sum(axis=0) / costs.sum()).astype(np.float32)
        centred = (targets - base_rates).astype(np.float32)
        return cls(hidden_weights, _solve(dense, inputs.words, centred, costs, ridge), base_rates)

    def outputs(self, inputs: Inputs) -> Array:
        """Return an array of shape (examples, classes)."""
        dense = _dense_layer(inputs, self.hidden_weights)
        head, tail = np.split(self.output_weights, [dense.shape[1]])
        outputs: Array = dense @ head + inputs.words @ tail + self.base_rates
        return outputs

    def memberships(self, inputs: Inputs) -> Array:
        return softmax(self.outputs(inputs))


Fit = Callable[[Inputs, Array, Array], Elm]  # from inputs, targets and each row's cost


def _dense_layer(inputs: Inputs, hidden_weights: Array) -> Array:
    mixed = inputs.dense[:, : len(hidden_weights) - 1]
    hidden = sigmoid(mixed @ hidden_weights[:-1] + hidden_weights[-1] / 2) - 0.5
    hidden *= 4 / max(1, hidden_weights.shape[1]) ** 0.5
    return np.hstack([hidden, inputs.dense])


def _solve(dense: Array, words: sparse.csr_array, y: Array, costs: Array, ridge: float) -> Array:
    """Solve the normal equations by conjugate gradients, for all outputs at once.

    The dense columns are strongly correlated, so their own exact inverse is the preconditioner.
    """
    split, words_t = dense.shape[1], words.T.tocsr()
    weighted = dense * np.sqrt(costs)
    inverse = np.linalg.inv(weighted.T @ weighted + ridge * np.eye(split)).astype(np.float32)
    diagonal = words_t.power(2) @ costs + np.float32(ridge)

    def gathered(per_row: Array) -> Array:
        return np.vstack([(per_row.T @ dense).T, words_t @ per_row])

    def preconditioned(vector: Array) -> Array:
        return np.vstack([inverse @ vector[:split], vector[split:] / diagonal])

    residual = gathered(costs * y)
    weights, direction = np.zeros_like(residual), preconditioned(residual)
    size = first_size = (residual * direction).sum(axis=0)
    for _ in range(_STEPS):
        if (size <= 1e-6 * first_size).all():
            break
        outputs = dense @ direction[:split] + words @ direction[split:]
        curved = gathered(costs * outputs) + ridge * direction
        step = size / ((direction * curved).sum(axis=0) + 1e-30)
        weights += step * direction
        residual -= step * curved
        downhill = preconditioned(residual)
        size, before = (residual * downhill).sum(axis=0), size
        direction = downhill + size / (before + 1e-30) * direction
    return weights
