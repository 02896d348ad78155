"""When to disagree with a report's present level, judged against leaving it alone."""

from collections.abc import Sequence
from functools import partial
from statistics import mode

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.calibration import MIN_LABELS, DerivedKind, Kind, Labelled
from triagebot.ml.platt import Platt
from triagebot.storage.predictions import Prediction, Reason
from triagebot.tasks.severity.hyperparameters import PARAMS
from triagebot.tasks.severity.rates import levels_nearby
from triagebot.tasks.severity.scale import NORMAL, OFF_SCALE, Scale

_KINDS: tuple[str, ...] = ("raise", "lower")
_SIMILAR = 10
_FEWEST_HIGHER = 4


class Hints(Struct, frozen=True):
    """Suggests raising or lowering a level, in the directions that could be calibrated."""

    calibration: dict[str, Platt] = {}

    def hint(
        self, scale: Scale, probabilities: Array, present: str | None, vocabulary: Vocabulary
    ) -> Prediction | None:
        """Return the likelier move, if any, from `probabilities` of shape (levels,)."""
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


def share_raised(
    scale: Scale, filed: Sequence[str | None], levels: Labelled, vocabulary: Vocabulary
) -> float:
    """Measure how many of the reports that were `filed` so ended at a higher level."""
    higher = np.array([_beyond(scale, level, "raise", vocabulary) for level in filed])
    return float((levels.labels & higher).any(axis=1).mean())


def likeliest_level(filed: Sequence[str | None], vocabulary: Vocabulary) -> DerivedKind:
    """Judge the likeliest level on the reports that were `filed` unrated, if there are enough."""
    unrated = np.array([*map(vocabulary.is_unset, filed)])
    among = unrated if unrated.sum() >= MIN_LABELS else np.ones_like(unrated)
    return lambda levels, _: (
        Labelled(levels.probabilities[among], levels.labels[among]).ranked().first_choice()
    )


def rated_higher(
    features: FeatureStore, example: Example, scale: Scale, present: str | None
) -> Prediction | None:
    """Say so if most similar reports have a higher level. That needs no history of changes."""
    beyond = _beyond(scale, present, "raise", features.config.vocabulary)
    names = {
        features.timeline.levels[name]: name for name in np.array(scale.levels)[beyond].tolist()
    }
    similar = example.near.similar(_SIMILAR)
    codes = levels_nearby(features, example)[similar]
    higher = np.isin(codes, [*names])
    if higher.sum() < _FEWEST_HIGHER or higher.mean() <= 0.5:
        return None
    text = f"{higher.sum()} of the {len(similar)} most similar reports are rated higher, such as"
    ids = tuple(features.index.ids[row] for row in example.near.rows[similar[higher][:2]])
    cited = Reason(text, ids, uncounted="similar reports are rated higher, such as")
    why = cited, Reason("most similar reports are rated higher")
    return Prediction("rated", names[mode(codes[higher].tolist())], float(higher.mean()), why)


def _beyond(scale: Scale, present: str | None, kind: str, vocabulary: Vocabulary) -> Array:
    """Return a mask of the levels in that direction. An unset level counts as the usual one."""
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
