"""Builds a model's input from named columns, and checks the names that a stored model expects."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np

from triagebot.arrays import Array

FeatureNames = dict[str, tuple[str, ...]]  # for each table of a model, its columns in order
Columns = Mapping[str, Array | float]  # by feature name, all of one shape


def feature_table(names: Sequence[str], columns: Columns) -> Array:
    """Stack the columns in the order of `names`, giving float32 of shape (..., len(names))."""
    if stray := columns.keys() ^ names:
        raise KeyError(f"features that are named or computed, but not both: {sorted(stray)}")
    stacked = np.array([columns[name] for name in names], np.float32)
    return np.ascontiguousarray(stacked.transpose(*range(1, stacked.ndim), 0))


def named(names: Sequence[str], values: Array) -> dict[str, Array]:
    """Split `values`, of shape (len(names),) or (rows, len(names)), into named columns."""
    return dict(zip(names, values.T, strict=True))


def check_feature_names(stored: FeatureNames, current: FeatureNames) -> None:
    """Raise `ValueError`, with the names that differ, unless both have the same columns."""
    for table in stored | current:
        old, new = stored.get(table, ()), current.get(table, ())
        differences = {
            "gone": [name for name in old if name not in new],
            "new": [name for name in new if name not in old],
        }
        if not any(differences.values()):
            differences = {"moved": [a or b for a, b in zip_longest(old, new) if a != b]}
        if told := [f"{how}: {', '.join(names)}" for how, names in differences.items() if names]:
            raise ValueError(f"the {table} features changed since training ({'; '.join(told)})")
