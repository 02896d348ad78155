"""Turns the ELM's outputs into the input of a ranker, which has the levels as its candidates.

Least squares can only add effects up, and these multiply: a reporter who never leaves the default
level tells nothing by it, however grave the words. The ranker corrects for that.
"""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.tables import feature_table, named
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.severity.feature_names import (
    CORRECTION_CONTEXT,
    DENSE_FEATURES,
    ELM_BAND_FEATURES,
    level_feature_names,
)
from triagebot.tasks.severity.rates import SOURCES
from triagebot.tasks.severity.scale import BAND_NAMES, Scale

_FLOOR = 0.03  # outputs below this flatten out, as a probability must
_NEVER_NONE = 10  # added to the prior logit: one of the levels is always right


def level_candidates(
    scale: Scale, costs: Array, outputs: Array, dense: Array
) -> list[CandidateList]:
    """Return a list of the levels for each example.

    `costs` has the shape (levels,). `outputs`, (examples, levels), is what the ELM made of
    `dense`, (examples, dense inputs).
    """
    # Least squares estimates each level's share of the cost, so the costs are divided out.
    shares = (_FLOOR * np.logaddexp(0, outputs.astype(float) / _FLOOR) + 1e-3) / costs
    shares /= shares.sum(axis=1, keepdims=True)
    by_level, by_band = np.log(shares + 1e-4), np.log(shares @ scale.membership + 1e-4)
    inputs = named(DENSE_FEATURES, dense[:, : len(DENSE_FEATURES)])
    levels = np.indices(outputs.shape)[1]
    bands = np.array(scale.bands)
    columns = {  # each of shape (examples, levels)
        **{f"is_level_{n}": levels == n for n in range(len(bands))},
        **{f"is_{band}": bands[levels] == n for n, band in enumerate(BAND_NAMES)},
        "elm_level": by_level,
        "elm_band": by_band[:, bands],
        **{
            f"{source}_band": np.array([inputs[f"{source}_{BAND_NAMES[n]}"] for n in bands]).T
            for source in SOURCES
        },
    }
    table = feature_table(level_feature_names(scale), columns)
    context = feature_table(CORRECTION_CONTEXT, inputs | named(ELM_BAND_FEATURES, by_band))
    return [*map(CandidateList, table, context, by_level + _NEVER_NONE)]
