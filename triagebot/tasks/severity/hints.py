"""When to disagree with a report's present level, judged against leaving it alone."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.config.vocabulary import Vocabulary
from triagebot.ml.calibration import Platt, cutoffs
from triagebot.ml.card import Cutoff
from triagebot.storage.predictions import Prediction
from triagebot.tasks.severity.scale import NORMAL, OFF_SCALE, Scale

_KINDS: tuple[str, ...] = ("raise", "lower")
_FEWEST_MOVES = 10
_WORTH_SAYING = 0.1  # the model's chance of a level beyond the present one


class Hints(Struct, frozen=True):
    calibration: dict[str, Platt] = {}

    @classmethod
    def fit(
        cls,
        scale: Scale,
        probabilities: Array,
        filed: Sequence[str | None],
        final: Array,
        vocabulary: Vocabulary,
    ) -> tuple["Hints", dict[str, tuple[Cutoff, ...]], str | None]:
        """From held-out reports: the hints, their cutoffs, and why raising is never suggested."""
        calibration, curves = {}, {}
        for kind in _KINDS:
            beyond = np.array([_beyond(scale, level, kind, vocabulary) for level in filed])
            probability, moved = (
                (probabilities * beyond).sum(axis=1),
                beyond[np.arange(len(final)), final],
            )
            made = probability >= _WORTH_SAYING
            if moved[made].sum() >= _FEWEST_MOVES:
                calibration[kind] = platt = Platt.fit(probability[made], moved[made])
                curves[kind] = cutoffs(platt(probability[made]), moved[made], len(final))
        limit = "too few recent reports are known to have had their level raised to judge a hint"
        return cls(calibration), curves, None if "raise" in curves else limit

    def hint(
        self, scale: Scale, probabilities: Array, present: str | None, vocabulary: Vocabulary
    ) -> Prediction | None:
        hints = []
        for kind, platt in self.calibration.items():
            beyond = probabilities * _beyond(scale, present, kind, vocabulary)
            if beyond.sum() >= _WORTH_SAYING:
                level, probability = scale.levels[beyond.argmax()], float(platt(beyond.sum()))
                hints.append(Prediction(kind, level, probability))
        return max(hints, key=lambda hint: hint.probability, default=None)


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
