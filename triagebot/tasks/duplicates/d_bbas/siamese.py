"""How alike two summaries are, by a network that has learnt from pairs of duplicates."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.errors import UserError
from triagebot.features.text.encoder import Encoder

if TYPE_CHECKING:
    from triagebot.tasks.duplicates.d_bbas.network import Tower

_TOKENS = 24  # of a summary
_EPOCHS = 3


def token_source(encoder: Encoder | None) -> Callable[[str], Array]:
    if encoder is None:
        raise UserError(
            'the duplicate signal "siamese" needs the sentence encoder: '
            "set encoder.enabled = true, or take it out of duplicates.signals"
        )
    return encoder.token_vectors


class Siamese(Struct, frozen=True, dict=True):
    """Stores a trained tower's weights, and loads torch only to embed a summary."""

    weights: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls,
        token_vectors: Callable[[str], Array],
        pairs: Sequence[tuple[str, str]],
        same: Array,
        *,
        epochs: int = _EPOCHS,
    ) -> "Siamese":
        """Train on `pairs`, of which `same` marks the duplicates. The encoder stays frozen."""
        from triagebot.tasks.duplicates.d_bbas.network import learn

        number: dict[str, int] = {}
        numbered = [[number.setdefault(text, len(number)) for text in pair] for pair in pairs]
        tokens = np.zeros((len(number), _TOKENS, token_vectors("").shape[1]), np.float16)
        for text, n in number.items():
            tokens[n] = _padded(token_vectors(text))
        return cls(learn(tokens, np.array(numbered, np.int64), same, epochs))

    def vector(self, token_vectors: Array) -> Array:
        """Map (tokens, width) to a unit vector. The dot product of two is their similarity."""
        return self._tower.vector(_padded(token_vectors))

    @cached_property
    def _tower(self) -> "Tower":
        from triagebot.tasks.duplicates.d_bbas.network import Tower

        return Tower.holding(self.weights)


def _padded(token_vectors: Array) -> Array:
    padded = np.zeros((_TOKENS, token_vectors.shape[1]), np.float16)
    padded[: len(token_vectors)] = token_vectors[:_TOKENS]
    return padded
