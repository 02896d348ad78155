"""Chooses one of a list of candidates, or none of them.

A small network scores each candidate in the light of the whole list, and a softmax runs over the
scores and a "none of these". It corrects a given first guess, so with little data it stays near it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.ml.calibration import softmax

ABSENT = -1e4  # the score of padding


@dataclass(frozen=True)
class CandidateList:
    """One list of candidates."""

    features: Array  # candidates by features
    context: Array  # features of the report itself
    guess: Array  # log odds of each candidate against "none"


@dataclass(frozen=True)
class Hyperparameters:
    width: int
    members: int  # networks whose answers are averaged
    epochs: int
    decay: float
    dropout: float
    rate: float
    fewest_steps: int = 120


class CandidateBatch:
    """Many lists with their answers, padded to one length."""

    def __init__(self, choices: Sequence[CandidateList], right: Iterable[Array]) -> None:
        longest = max(len(choice.guess) for choice in choices)
        shape = len(choices), longest
        self.features = np.zeros((*shape, choices[0].features.shape[1]), np.float32)
        self.context = np.array([choice.context for choice in choices], np.float32)
        self.guess = np.full(shape, ABSENT, np.float32)
        self.right = np.zeros(shape, bool)
        for n, (choice, answer) in enumerate(zip(choices, right, strict=True)):
            size = len(choice.guess)
            self.features[n, :size], self.guess[n, :size] = choice.features, choice.guess
            self.right[n, :size] = answer


class Scaling(Struct, frozen=True):
    """Brings each column to a mean of zero and a spread of one."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, values: Array) -> "Scaling":
        spread = values.std(axis=0)
        scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
        return cls(values.mean(axis=0), scale)

    def __call__(self, values: Array) -> Array:
        scaled: Array = values - self.mean
        scaled *= self.scale
        return scaled.clip(-6, 6, out=scaled)


class Ranker(Struct, frozen=True):
    weights: dict[str, np.ndarray] = {}  # none: the guess stands
    scalings: tuple[Scaling, ...] = ()  # of the features, and of the context

    @classmethod
    def fit(
        cls,
        data: CandidateBatch,
        chosen: Array,
        weight: Array,
        regimen: Hyperparameters,
        odds_inflated: Array | float = 1,
    ) -> "Ranker":
        """Learn from the `chosen` lists, each drawn as often as its `weight` says.

        Where lists without an answer were thinned out, `odds_inflated` says by what factor.
        """
        from triagebot.ml.ranker_training import learn

        sample = chosen[:: len(chosen) // 1000 + 1]
        of_features = Scaling.fit(data.features[sample][data.guess[sample] > ABSENT])
        of_context = Scaling.fit(data.context[sample])
        guess = data.guess[chosen] + np.log(odds_inflated, dtype=np.float32).reshape(-1, 1)
        inputs = of_features(data.features[chosen]), of_context(data.context[chosen]), guess
        return cls(learn(*inputs, data.right[chosen], weight, regimen), (of_features, of_context))

    def probabilities(self, choice: CandidateList) -> Array:
        parts = (choice.features, choice.context, choice.guess)
        return self._probabilities(*(part[None].astype(np.float32) for part in parts)).ravel()

    def probabilities_of(self, data: CandidateBatch, chosen: Array) -> Array:
        batches = np.array_split(chosen, len(chosen) // 256 + 1)
        return np.concatenate(
            [self._probabilities(data.features[b], data.context[b], data.guess[b]) for b in batches]
        )

    def _probabilities(self, features: Array, context: Array, guess: Array) -> Array:
        if self.weights and guess.size:
            of_features, of_context = self.scalings
            found = scores(np, self.weights, of_features(features), of_context(context), guess)
        else:
            found = np.pad(guess, ((0, 0), (0, 1)))[:, None]
        chances: Array = softmax(found).mean(axis=1)[:, :-1]
        return chances


def scores(library: ModuleType, w: Mapping[str, Any], x: Any, context: Any, guess: Any) -> Any:
    """Lists by members by candidates, with "none" last.

    The `library` is torch in training and numpy in answering, which spares the daemon 200 MB.
    """
    members, width = w["none out"].shape
    hidden = (x @ w["features"] + (context @ w["context"] + w["bias"])[:, None]).clip(0)
    apart = library.eye(members, dtype=x.dtype)[:, None]  # each member reads its own units
    out = (w["out"][..., None] * apart).reshape(-1, members)
    found = (hidden @ out + x @ w["linear"] + guess[..., None]).mT
    # "None" looks at the candidates that lead.
    lead = found.mean(1)[:, None]
    lead = library.exp(lead - library.amax(lead, 2)[..., None])
    leading = (lead / lead.sum(2)[..., None] @ hidden).reshape(-1, members, width)
    summary = library.einsum("bmw,mwv->bmv", leading, w["summary"])
    summary = (summary + (context @ w["none context"]).reshape(-1, members, width)).clip(0)
    none = (summary * w["none out"]).sum(2) + w["none bias"]
    return library.concatenate([found, none[..., None]], 2)
