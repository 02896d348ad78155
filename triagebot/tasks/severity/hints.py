"""When to disagree with a report's present level, judged against leaving it alone."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.config.vocabulary import Vocabulary
from triagebot.ml.calibration import Kind, Labelled
from triagebot.ml.platt import Platt
from triagebot.storage.predictions import Prediction
from triagebot.tasks.severity.hyperparameters import PARAMS
from triagebot.tasks.severity.scale import NORMAL, OFF_SCALE, Scale

_KINDS: tuple[str, ...] = ("raise", "lower")


class Hints(Struct, frozen=True):
    calibration: dict[str, Platt] = {}

    def hint(
        self, scale: Scale, probabilities: Array, present: str | None, vocabulary: Vocabulary
    ) -> Prediction | None:
        hints = []
        for kind, platt in self.calibration.items():
            beyond = probabilities * _beyond(scale, present, kind, vocabulary)
            if beyond.sum() >= PARAMS.min_hint_probability:
                level, probability = scale.levels[beyond.argmax()], float(platt(beyond.sum()))
                hints.append(Prediction(kind, level, probability))
        return max(hints, key=lambda hint: hint.probability, default=None)


def hint_kinds(
    scale: Scale, filed: Sequence[str | None], vocabulary: Vocabulary
) -> dict[str, Kind]:
    """Tell the calibration which hints are made on held-out reports that were `filed` so."""

    def hints(kind: str, levels: Labelled) -> Labelled:
        beyond = np.array([_beyond(scale, level, kind, vocabulary) for level in filed])
        probabilities = (levels.probabilities * beyond).sum(axis=1)
        moved = (levels.labels & beyond).any(axis=1)
        made = probabilities >= PARAMS.min_hint_probability
        return Labelled(probabilities[made], moved[made])

    return {kind: partial(hints, kind) for kind in _KINDS}


def _beyond(scale: Scale, present: str | None, kind: str, vocabulary: Vocabulary) -> Array:
    """A mask of the levels in that direction. An unset level counts as the usual one."""
    bands, levels = np.array(scale.bands), np.arange(len(scale.levels))
    if vocabulary.is_unset(present) and NORMAL in scale.bands:
        here = scale.bands.index(NORMAL)
    elif scale.band(present):
        here = scale.index(present)
    else:
        return np.zeros(len(levels), bool)
    beyond: Array = levels < here if kind == "raise" else levels > here
    beyond[bands == OFF_SCALE] = False
    return beyond
