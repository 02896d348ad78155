"""Finds the weights of a ranker's network."""

from math import sqrt

import numpy as np
import torch
from torch import Tensor

from triagebot.arrays import Array
from triagebot.ml.hyperparameters import RankerHyperparameters
from triagebot.ml.ranker_network import ABSENT, scores

_BATCH = 64


def learn(
    features: Array,
    context: Array,
    prior_logit: Array,
    labels: Array,
    weight: Array,
    hyperparameters: RankerHyperparameters,
) -> dict[str, Array]:
    """Minimise the listwise cross-entropy. The inputs are shaped as in a `CandidateBatch`."""
    generator = torch.Generator().manual_seed(0)
    weights = _initial(features.shape[2], context.shape[1], hyperparameters, generator)
    steps = max(hyperparameters.min_steps, hyperparameters.epochs * len(weight) // _BATCH)
    optimiser = torch.optim.AdamW(
        weights.values(), weight_decay=hyperparameters.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, hyperparameters.learning_rate, steps, pct_start=0.1
    )
    wrong = ~np.column_stack([labels, ~labels.any(axis=1)])[:, None]

    def kept(*shape: int) -> Tensor:
        return (torch.rand(shape, generator=generator) > hyperparameters.dropout) / (
            1 - hyperparameters.dropout
        )

    for batch in _batches(weight, steps):
        x, c, g, is_wrong = (
            torch.from_numpy(a[batch]) for a in (features, context, prior_logit, wrong)
        )
        x *= kept(len(x), 1, x.shape[2])  # whole features, alike for all candidates of a list
        c *= kept(*c.shape)
        found = scores(torch, weights, x, c, g)
        loss = found.logsumexp(2) - found.masked_fill(is_wrong, ABSENT).logsumexp(2)
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        schedule.step()
    return {name: fitted.detach().numpy() for name, fitted in weights.items()}


def _initial(
    features: int, context: int, hyperparameters: RankerHyperparameters, generator: torch.Generator
) -> dict[str, Tensor]:
    members, width = hyperparameters.members, hyperparameters.width

    def random(*shape: int) -> Tensor:
        return torch.randn(*shape, generator=generator) / sqrt(2 * shape[-2])

    weights = {
        "features": random(features, members * width),
        "context": random(context, members * width),
        "bias": torch.zeros(members * width),
        "linear": torch.zeros(features, members),
        "out": torch.zeros(members, width),
        "summary": random(members, width, width),
        "none context": random(context, members * width),
        "none out": torch.zeros(members, width),
        "none bias": torch.zeros(members),
    }
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def _batches(weight: Array, steps: int) -> Array:
    """Draw indices of shape (steps, batch size) by systematic sampling.

    Every list comes as often as its weight asks, give or take one.
    """
    marks = (np.arange(steps * _BATCH) + 0.5) / (steps * _BATCH)
    drawn = np.searchsorted(np.cumsum(weight, dtype=float) / weight.sum(dtype=float), marks)
    return np.random.default_rng(0).permutation(drawn).reshape(steps, _BATCH)
