"""Self-training: an ELM takes in the further reports that it is least in doubt about."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from triagebot.arrays import Array, best
from triagebot.tasks.severity.elm import Elm, Fit, Inputs

ROUNDS = 5
_GROWTH = 0.1  # the reports that a round adds, as a share of the labelled ones


def fuzziness(memberships: Array) -> Array:
    """Return each row's fuzzy entropy: 0 if all memberships are 0 or 1, and 1 if all are 0.5."""
    m = np.clip(memberships.astype(float), 1e-12, 1 - 1e-12)
    entropy: Array = -(m * np.log2(m) + (1 - m) * np.log2(1 - m)).mean(axis=1)
    return entropy


def rounds(
    fit: Fit,
    inputs: Inputs,
    targets: Array,
    costs: Array,
    further: Inputs,
    labels: Array | None = None,
) -> Iterator[Elm]:
    """Yield the ELM of the labelled reports alone, then the one after each round.

    Rows of `further` are added with their `labels`, or without any with the predicted class. Each
    costs what the labelled rows of its class cost on average.
    """
    count = max(1, round(_GROWTH * len(inputs)))
    class_costs = (costs @ targets + costs.mean() * 1e-6) / (targets.sum(axis=0) + 1e-6)
    left = np.arange(len(further))
    yield (elm := fit(inputs, targets, costs))
    for _ in range(ROUNDS):
        if not len(left):
            return
        memberships = elm.memberships(further[left])
        chosen = best(-fuzziness(memberships), count)
        predicted = np.eye(targets.shape[1])[memberships[chosen].argmax(axis=1)]
        new = predicted if labels is None else labels[left[chosen]]
        inputs = _stacked(inputs, further[left[chosen]])
        targets, costs = np.vstack([targets, new]), np.append(costs, new @ class_costs)
        left = np.delete(left, chosen)
        yield (elm := fit(inputs, targets, costs))


def self_trained(
    fit: Fit,
    inputs: Inputs,
    targets: Array,
    costs: Array,
    further: Inputs,
    labels: Array | None = None,
) -> Elm:
    """Return the ELM after the last of the `rounds`."""
    return deque(rounds(fit, inputs, targets, costs, further, labels), maxlen=1)[0]


def _stacked(first: Inputs, second: Inputs) -> Inputs:
    words = sparse.vstack([first.words, second.words], format="csr")
    return Inputs(np.vstack([first.dense, second.dense]), words)
