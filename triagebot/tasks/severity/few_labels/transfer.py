"""Borrows rated reports from another tracker. Stacked RBMs give both trackers' words one code."""

import sqlite3
from collections import deque
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from msgspec import Struct
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array, best
from triagebot.config.vocabulary import Vocabulary
from triagebot.errors import UserError
from triagebot.features.text import terms
from triagebot.ml.activations import sigmoid
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.storage.history import History
from triagebot.tasks.severity.elm import Elm, Fit, Inputs
from triagebot.tasks.severity.few_labels.self_training import self_trained
from triagebot.tasks.severity.scale import OFF_SCALE, Scale

_MOST_BORROWED = 3000
_VISIBLE = 1000  # the commonest words
_WIDTHS = 128, 96, 64
_EPOCHS = 10
_BATCH = 32
_RATE = 0.3


class Rbm(Struct, frozen=True):
    """Trains a restricted Boltzmann machine by one step of contrastive divergence."""

    weights: np.ndarray
    hidden_bias: np.ndarray
    visible_bias: np.ndarray

    @classmethod
    def fit(cls, data: Array, width: int, epochs: int = _EPOCHS) -> "Rbm":
        random = np.random.default_rng(0)
        usual = data.mean(axis=0).clip(1e-3, 1 - 1e-3)
        weights = random.normal(0, 0.1, (data.shape[1], width)).astype(np.float32)
        hidden_bias, visible_bias = np.zeros(width, np.float32), np.log(usual / (1 - usual))
        rbm = cls(weights, hidden_bias, visible_bias)
        for _ in range(epochs):
            for batch in np.array_split(random.permutation(len(data)), len(data) // _BATCH + 1):
                visible, step = data[batch], _RATE / len(batch)
                hidden = rbm.hidden(visible)
                reconstructed = rbm.visible(
                    (random.random(hidden.shape) < hidden).astype(np.float32)
                )
                reconstructed_hidden = rbm.hidden(reconstructed)
                weights += step * (visible.T @ hidden - reconstructed.T @ reconstructed_hidden)
                hidden_bias += step * (hidden - reconstructed_hidden).sum(axis=0)
                visible_bias += step * (visible - reconstructed).sum(axis=0)
        return rbm

    def hidden(self, visible: Array) -> Array:
        return sigmoid(visible @ self.weights + self.hidden_bias)

    def visible(self, hidden: Array) -> Array:
        return sigmoid(hidden @ self.weights.T + self.visible_bias)


class Stack(Struct, frozen=True):
    """Encodes words with three RBMs, each trained on the hidden layer of the one before."""

    columns: np.ndarray  # of the words that it reads
    layers: tuple[Rbm, ...]
    centre: np.ndarray
    spread: float

    @classmethod
    def fit(cls, words: sparse.csr_array) -> "Stack":
        columns = np.sort(best((words != 0).sum(axis=0), _VISIBLE))
        data, layers = _present(words, columns), []
        for width in _WIDTHS:
            layers.append(Rbm.fit(data, width))
            data = layers[-1].hidden(data)
        spread = float(np.sqrt(data.var(axis=0).sum())) + 1e-6
        return cls(columns, tuple(layers), data.mean(axis=0), spread)

    def code(self, words: sparse.csr_array) -> Array:
        """Return centred rows of about unit length, (reports, 64), as the ELM wants them."""
        data = _present(words, self.columns)
        for layer in self.layers:
            data = layer.hidden(data)
        code: Array = (data - self.centre) / self.spread
        return code

    def widened(self, inputs: Inputs) -> Inputs:
        """Return the inputs with their code after the dense ones."""
        return Inputs(np.hstack([inputs.dense, self.code(inputs.words)]), inputs.words)


@dataclass(frozen=True)
class Donor:
    """Holds another tracker's reports in this one's columns and levels, and a stack for both."""

    stack: Stack
    words: sparse.csr_array
    targets: Array

    @classmethod
    def of(
        cls,
        reports: list[Report],
        vocabulary: Vocabulary,
        scale: Scale,
        vectorizer: SparseVectorizer,
        own_words: sparse.csr_array,
    ) -> "Donor":
        """Map the reports. A donor's level stands evenly for all our levels in the same band."""
        theirs = Scale.of((report.severity for report in reports), vocabulary)
        shared = set(scale.bands) - {OFF_SCALE}
        band = {n: b for n, b in zip(theirs.levels, theirs.bands, strict=True) if b in shared}
        rated = [report for report in reports if report.severity in band]
        if not rated:
            return cls(Stack.fit(own_words), own_words[:0], np.zeros((0, len(scale.levels))))
        targets = scale.membership.T[[band[report.severity or ""] for report in rated]]
        as_filed = [report.as_filed() for report in rated]
        words = vectorizer.transform(
            as_filed, [terms.count_terms(r.summary, r.description or "") for r in as_filed]
        )
        stack = Stack.fit(sparse.vstack([own_words[-_MOST_BORROWED:], words], format="csr"))
        return cls(stack, words, targets / targets.sum(axis=1, keepdims=True))

    def taught(self, fit: Fit, inputs: Inputs, targets: Array, costs: Array) -> Elm:
        """Call `fit` with the donor's least fuzzy reports added to the `stack.widened` inputs."""
        # The other dense inputs are centred, and for the donor's reports stay at that centre.
        others = np.zeros((len(self.targets), inputs.dense.shape[1] - _WIDTHS[-1]), np.float32)
        borrowed = self.stack.widened(Inputs(others, self.words))
        return self_trained(fit, inputs, targets, costs, borrowed, self.targets)


def donor_reports(state_dir: Path, now: float) -> list[Report]:
    """Return the newest reports in another tracker's state folder, as they stood at `now`."""
    moment = datetime.fromtimestamp(now, UTC)
    try:
        if (state_dir / "history.sqlite").is_file():
            with closing(History(state_dir)) as history:
                filed = (r for _, r in history.changed_since(0) if r and r.created <= moment)
                return [report.as_of(moment) for report in deque(filed, maxlen=_MOST_BORROWED)]
    except (OSError, sqlite3.Error, UserError) as error:
        raise UserError(
            f"severity.donor: cannot open the history in {state_dir} for reading and writing"
            f" ({error}): put that right, or remove the setting"
        ) from error
    raise UserError(
        f"severity.donor: {state_dir} holds no history: name the state folder of another "
        "triagebot, or fill one with `triagebot import`"
    )


def _present(words: sparse.csr_array, columns: Array) -> Array:
    present: Array = (words[:, columns] != 0).toarray().astype(np.float32)
    return present
