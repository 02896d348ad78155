"""Paragraph vectors of descriptions, by distributed memory (Le and Mikolov, 2014)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.text import terms
from triagebot.features.text.tokens import tokens

_WIDTH = 64
_EPOCHS = 15
_RATES = 0.05, 0.001  # in the first epoch and in the last
_FEWEST_USES = 3
_CHARACTERS = 1500


class Doc2Vec(Struct, frozen=True, dict=True):
    """Holds gensim's arrays, a row to each hashed stem. Its own `save` would write a pickle."""

    keys: np.ndarray
    counts: np.ndarray
    word_vectors: np.ndarray
    output_weights: np.ndarray
    centre: np.ndarray  # what all descriptions share, and would make all look alike

    @classmethod
    def fit(cls, reports: Sequence[Report]) -> "Doc2Vec":
        from gensim.models.doc2vec import TaggedDocument

        documents = [TaggedDocument(_stems(report), [n]) for n, report in enumerate(reports)]
        model = _untrained()
        model.build_vocab(documents)
        keys = model.wv.index_to_key
        if keys:
            model.train(documents, total_examples=len(documents), epochs=_EPOCHS)
        counts = np.array([model.wv.get_vecattr(key, "count") for key in keys], np.int64)
        centre = model.dv.vectors.sum(axis=0) / max(1, len(documents))
        hashes = np.array([*map(int, keys)], np.int64)
        return cls(hashes, counts, model.wv.vectors, model.syn1neg, centre)

    def vector(self, report: Report) -> Array:
        """Return a unit vector, or zeros for a text without one known word.

        gensim's `infer_vector` starts from the salted `hash` of the text and goes on from its last
        random state, so it never gives the same vector twice. This is its loop, from a fixed start.
        """
        from gensim.models.doc2vec_inner import train_document_dm

        vector = np.zeros((1, _WIDTH), np.float32)
        if len(self.keys):
            model, stems = self._model, _stems(report)
            model.random.seed(0)
            for rate in np.linspace(*_RATES, _EPOCHS):
                train_document_dm(
                    model,
                    stems,
                    [0],
                    rate,
                    learn_words=False,
                    learn_hidden=False,
                    doctag_vectors=vector,
                    doctags_lockf=np.ones(1, np.float32),
                )
        if vector.any():
            vector -= self.centre
        unit: Array = vector[0] / (np.linalg.norm(vector) or 1)
        return unit

    @cached_property
    def _model(self) -> Any:
        model, keys = _untrained(), [*map(str, self.keys.tolist())]
        model.build_vocab_from_freq(dict(zip(keys, self.counts.tolist(), strict=True)))
        rows = [model.wv.key_to_index[key] for key in keys]
        model.wv.vectors[rows], model.syn1neg[rows] = self.word_vectors, self.output_weights
        return model


def _untrained() -> Any:
    from gensim.models import doc2vec

    return doc2vec.Doc2Vec(
        dm=1,
        dm_mean=1,
        vector_size=_WIDTH,
        window=3,
        min_count=_FEWEST_USES,
        alpha=_RATES[0],
        min_alpha=_RATES[1],
        workers=1,  # more would race, and no two trainings would agree
        seed=0,
    )


def _stems(report: Report) -> list[str]:
    text = (report.description or report.summary)[:_CHARACTERS]
    return [str(terms.term(terms.Kind.WORD, stem)) for stem in tokens(text)]
