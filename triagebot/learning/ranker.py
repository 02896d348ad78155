"""Chooses one of a list of candidates, or none of them.

A small network scores each candidate in the light of the whole list, and a softmax runs over the
scores and a "none of these". It corrects a given first guess, so with little data it stays near it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor

from triagebot.arrays import Array

_BATCH = 64
_ABSENT = -1e4  # the score of padding


@dataclass(frozen=True)
class Choice:
    """One list of candidates."""

    features: Array  # candidates by features
    context: Array  # features of the report itself
    guess: Array  # log odds of each candidate against "none"


@dataclass(frozen=True)
class Regimen:
    width: int
    members: int  # networks whose answers are averaged
    epochs: int
    decay: float
    dropout: float
    rate: float
    fewest_steps: int = 120


class Choices:
    """Many lists with their answers, padded to one length."""

    def __init__(self, choices: Sequence[Choice], right: Iterable[Array]) -> None:
        longest = max(len(choice.guess) for choice in choices)
        shape = len(choices), longest
        self.features = np.zeros((*shape, choices[0].features.shape[1]), np.float32)
        self.context = np.array([choice.context for choice in choices], np.float32)
        self.guess = np.full(shape, _ABSENT, np.float32)
        self.right = np.zeros(shape, bool)
        for n, (choice, answer) in enumerate(zip(choices, right, strict=True)):
            size = len(choice.guess)
            self.features[n, :size], self.guess[n, :size] = choice.features, choice.guess
            self.right[n, :size] = answer


class Ranker(Struct, frozen=True):
    weights: dict[str, np.ndarray] = {}  # none: the guess stands

    @classmethod
    def fit(
        cls,
        data: Choices,
        chosen: Array,
        weight: Array,
        regimen: Regimen,
        odds_inflated: Array | float = 1,
    ) -> "Ranker":
        """Learn from the `chosen` lists, each drawn as often as its `weight` says.

        Where lists without an answer were thinned out, `odds_inflated` says by what factor.
        """
        guess = data.guess.copy()
        guess[chosen] += np.log(odds_inflated).reshape(-1, 1)
        generator = torch.Generator().manual_seed(0)
        sample = chosen[:: len(chosen) // 1000 + 1]
        scaling = {
            **_scaling("features", data.features[sample][data.guess[sample] > _ABSENT]),
            **_scaling("context", data.context[sample]),
        }
        learnt = _initial(data.features.shape[2], data.context.shape[1], regimen, generator)
        steps = max(regimen.fewest_steps, regimen.epochs * len(chosen) // _BATCH)
        optimiser = torch.optim.AdamW(learnt.values(), weight_decay=regimen.decay, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, regimen.rate, steps, pct_start=0.1
        )
        for batch in _batches(chosen, weight, steps):
            inputs = (data.features[batch], data.context[batch], guess[batch])
            scores = _scores(learnt | scaling, *inputs, regimen.dropout, generator)
            right = torch.from_numpy(data.right[batch])
            right = torch.cat([right, ~right.any(1, keepdim=True)], 1)[..., None]
            loss = scores.logsumexp(1) - scores.masked_fill(~right, _ABSENT).logsumexp(1)
            optimiser.zero_grad()
            loss.mean().backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        return cls({name: w.detach().numpy() for name, w in (learnt | scaling).items()})

    def probabilities(self, choice: Choice) -> Array:
        parts = (choice.features, choice.context, choice.guess)
        return self._probabilities(*(part[None].astype(np.float32) for part in parts)).ravel()

    def probabilities_of(self, data: Choices, chosen: Array) -> Array:
        batches = np.array_split(chosen, len(chosen) // 256 + 1)
        return np.concatenate(
            [self._probabilities(data.features[b], data.context[b], data.guess[b]) for b in batches]
        )

    def _probabilities(self, features: Array, context: Array, guess: Array) -> Array:
        if self.weights and guess.size:
            weights = {name: torch.from_numpy(w) for name, w in self.weights.items()}
            scores = _scores(weights, features, context, guess)
        else:
            scores = torch.nn.functional.pad(torch.from_numpy(guess), (0, 1))[..., None]
        return scores.softmax(1).mean(2)[:, :-1].numpy()


def _scaling(name: str, values: Array) -> dict[str, Tensor]:
    spread = values.std(axis=0)
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
    return {f"{name} mean": torch.tensor(values.mean(axis=0)), f"{name} scale": torch.tensor(scale)}


def _initial(
    features: int, context: int, regimen: Regimen, generator: torch.Generator
) -> dict[str, Tensor]:
    members, width = regimen.members, regimen.width

    def random(*shape: int) -> Tensor:
        return torch.randn(*shape, generator=generator) / sqrt(2 * shape[-2])

    weights = {
        "features": random(features, members * width),
        "context": random(context, members * width),
        "bias": torch.zeros(members * width),
        "linear": torch.zeros(features, members),
        "out": torch.zeros(members * width),
        "summary": random(members, width, width),
        "none context": random(context, members * width),
        "none out": torch.zeros(members, width),
        "none bias": torch.zeros(members),
    }
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def _batches(chosen: Array, weight: Array, steps: int) -> Array:
    """Systematic sampling: every list comes as often as its weight asks, give or take one."""
    marks = (np.arange(steps * _BATCH) + 0.5) / (steps * _BATCH)
    drawn = chosen[np.searchsorted(np.cumsum(weight, dtype=float) / weight.sum(dtype=float), marks)]
    return np.random.default_rng(0).permutation(drawn).reshape(steps, _BATCH)


def _scores(
    w: dict[str, Tensor],
    features: Array,
    context: Array,
    guess: Array,
    dropout: float = 0,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Lists by candidates (and "none", last) by members."""
    members, width = w["none out"].shape
    x = ((torch.from_numpy(features) - w["features mean"]) * w["features scale"]).clamp_(-6, 6)
    c = ((torch.from_numpy(context) - w["context mean"]) * w["context scale"]).clamp_(-6, 6)
    if dropout:  # whole features, alike for all candidates of a list
        x *= (torch.rand(len(x), 1, x.shape[2], generator=generator) > dropout) / (1 - dropout)
        c *= (torch.rand(c.shape, generator=generator) > dropout) / (1 - dropout)
    hidden = (x @ w["features"] + (c @ w["context"] + w["bias"])[:, None]).relu_()
    out = torch.block_diag(*w["out"].view(members, 1, width)).T  # type: ignore[no-untyped-call]
    scores = hidden @ out + x @ w["linear"] + torch.from_numpy(guess)[..., None]
    # "None" looks at the candidates that lead.
    leading = scores.detach().mean(2).softmax(1)[:, None] @ hidden
    summary = torch.einsum("bmw,mwv->bmv", leading.view(-1, members, width), w["summary"])
    summary = (summary + (c @ w["none context"]).view(-1, members, width)).relu()
    none = (summary * w["none out"]).sum(2) + w["none bias"]
    return torch.cat([scores, none[:, None]], 1)
