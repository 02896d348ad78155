"""The logit, the sigmoid and the softmax.

They are not scipy.special's, which round differently and would add an import to every answer.
"""

import numpy as np

from triagebot.arrays import Array


def logit(probabilities: Array) -> Array:
    """Return the log odds, clipped so that 0 and 1 stay finite."""
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    odds: Array = np.log(clipped / (1 - clipped))
    return odds


def sigmoid(odds: Array) -> Array:
    probabilities: Array = 0.5 + 0.5 * np.tanh(odds / 2)
    return probabilities


def softmax(scores: Array) -> Array:
    """Normalise along the last axis, which may be empty."""
    raised: Array = np.exp(scores - scores.max(axis=-1, keepdims=True, initial=-np.inf))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised
