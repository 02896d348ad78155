"""From the ELM's outputs to probabilities. A ranker, with the levels as candidates, corrects them.

Least squares can only add effects up, and these multiply: a reporter who never leaves the default
level tells nothing by it, however grave the words.
"""

import numpy as np

from triagebot.arrays import Array
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.severity.rates import RATES_SHAPE
from triagebot.tasks.severity.scale import Scale

_FLOOR = 0.03  # outputs below this flatten out, as a probability must
_NEVER_NONE = 10  # in log odds: one of the levels is always right


def level_candidates(
    scale: Scale, costs: Array, outputs: Array, named_inputs: Array
) -> list[CandidateList]:
    """For each row of the ELM's `outputs`, and of the `evidence` that went into it."""
    # Least squares estimates each level's share of the cost, so the costs are divided out.
    shares = (_FLOOR * np.logaddexp(0, outputs.astype(float) / _FLOOR) + 1e-3) / costs
    shares /= shares.sum(axis=1, keepdims=True)
    by_level, by_band = np.log(shares + 1e-4), np.log(shares @ scale.membership + 1e-4)
    rates = named_inputs[:, : np.prod(RATES_SHAPE)].reshape(-1, *RATES_SHAPE)
    bands = list(scale.bands)
    identity = np.hstack([np.eye(len(bands)), scale.membership])
    features = np.dstack(
        [
            np.broadcast_to(identity, (len(outputs), *identity.shape)),
            by_level,
            by_band[:, bands],
            rates[:, :, bands].transpose(0, 2, 1),
        ]
    )
    return [
        *map(CandidateList, features, np.hstack([named_inputs, by_band]), by_level + _NEVER_NONE)
    ]
