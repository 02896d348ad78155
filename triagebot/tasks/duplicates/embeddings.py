"""How close the candidates' sentence vectors are to the report's, and to one another."""

import numpy as np

from triagebot.arrays import Array
from triagebot.features.text.corpus_index import CorpusIndex, Text


def embedding_columns(index: CorpusIndex, text: Text, rows: Array) -> dict[str, Array]:
    """Compare `text` with each of `rows`, which are at least one. Each column is (rows,)."""
    if not len(text.vector):  # the encoder is off
        return {}
    titles, wholes = index.title_vectors[rows].astype(np.float32), index.vectors[rows]
    own_title, their_titles = _without_topic(text.title_vector, titles)
    own, theirs = _without_topic(text.vector, wholes)
    mutual = theirs @ theirs.T - np.eye(len(rows))
    return {
        "embedding_cosine": wholes @ text.vector,
        "title_embedding_cosine": titles @ text.title_vector,
        "our_title_embedding_cosine": wholes @ text.title_vector,
        "their_title_embedding_cosine": titles @ text.vector,
        "centred_embedding_cosine": theirs @ own,
        "centred_title_embedding_cosine": their_titles @ own_title,
        # One of a series of look-alikes is less likely to be this very bug.
        "embedding_nearest_other": mutual.max(axis=1),
        "embedding_nearest_older": (mutual * (index.filed[rows] < index.filed[rows, None])).max(
            axis=1
        ),
    }


def _without_topic(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """Subtract the candidates' mean, which is their shared topic, and scale to unit length.

    `ours` has the shape (dimensions,), and `theirs` (candidates, dimensions).
    """
    rest = np.vstack([ours, theirs]) - theirs.mean(axis=0)
    rest /= np.linalg.norm(rest, axis=1, keepdims=True) + 1e-3
    return rest[0], rest[1:]
