"""A softmax regression from a report's words, embedding and fields to the place where it ends."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array, best
from triagebot.features.place_index import NOWHERE
from triagebot.features.places import ProductAndComponent
from triagebot.features.store import Example
from triagebot.features.timeline import second
from triagebot.ml.activations import softmax
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.components.hyperparameters import PARAMS
from triagebot.tasks.components.labels import labels_at

_PARAMS = PARAMS.classifier


class PlaceClassifier(Struct, frozen=True):
    """It never sees the component that was filed, so one score serves reports that lack one."""

    places: tuple[ProductAndComponent, ...]
    vectorizer: SparseVectorizer
    word_weights: np.ndarray
    dense_weights: np.ndarray

    @classmethod
    def fit(cls, data: TrainingSet) -> tuple["PlaceClassifier", Array]:
        """Return the model, and out-of-fold probabilities of the shape (examples, places).

        Each round scores the next reports, and then learns from them and from a sample of the
        older ones, labelled by where they were at that time.
        """
        timeline, start = data.features.timeline, max(0, len(data.examples) - _PARAMS.max_examples)
        examples = data.examples[start:]
        rows = np.array([example.text.row for example in examples])
        vectorizer = SparseVectorizer.fit(*_documents(examples))
        words, dense = _inputs(vectorizer, examples)
        codes = _busiest(labels_at(timeline, rows, second(data.now) + 1))
        classes = np.full(len(timeline.places), -1)
        classes[codes] = np.arange(len(codes))

        learner = _Learner(words, dense, len(codes))
        out_of_fold = np.zeros((len(data.examples), len(codes)), np.float32)
        random = np.random.default_rng(0)
        for new in np.array_split(np.arange(len(rows)), _PARAMS.rounds):
            out_of_fold[start + new] = learner.probabilities(new)
            end = new[-1] + 1
            now = examples[end].now if end < len(rows) else second(data.now) + 1
            labels = classes[labels_at(timeline, rows[:end], now)]
            chances = data.recency(np.arange(end), _PARAMS.half_life).astype(float)
            again = random.choice(end, (_PARAMS.passes - 1) * len(new), p=chances / chances.sum())
            drawn = random.permutation(np.append(new, again))
            drawn = drawn[labels[drawn] >= 0]
            for batch in np.array_split(drawn, max(_PARAMS.min_steps, len(drawn) // _PARAMS.batch)):
                learner.step(batch, labels[batch])
        places = tuple(timeline.places.names[code] for code in codes)
        word_weights, dense_weights = learner.weights
        return cls(places, vectorizer, word_weights.astype(np.float16), dense_weights), out_of_fold

    def probabilities(self, example: Example) -> Array:
        words, dense = _inputs(self.vectorizer, [example])
        scores = words.data @ self.word_weights[words.indices].astype(np.float32)
        return softmax(scores + dense[0] @ self.dense_weights)


class _Learner:
    """Minimises the log loss by Adagrad. A step touches only the words of its batch."""

    def __init__(self, words: sparse.csr_array, dense: Array, classes: int) -> None:
        self._words, self._dense = words, dense
        self.weights = [np.zeros((x.shape[1], classes), np.float32) for x in (words, dense)]
        self._squares = [np.full_like(weights, _PARAMS.damping) for weights in self.weights]

    def probabilities(self, rows: Array) -> Array:
        return softmax(self._words[rows] @ self.weights[0] + self._dense[rows] @ self.weights[1])

    def step(self, rows: Array, labels: Array) -> None:
        errors = self.probabilities(rows)
        errors[np.arange(len(rows)), labels] -= 1
        words = self._words[rows].T.tocsr()
        used = np.flatnonzero(np.diff(words.indptr))
        self._descend(0, used, words[used] @ errors)
        self._descend(1, np.arange(self._dense.shape[1]), self._dense[rows].T @ errors)

    def _descend(self, part: int, inputs: Array, gradient: Array) -> None:
        squares = self._squares[part][inputs] + gradient**2
        self._squares[part][inputs] = squares
        self.weights[part][inputs] -= _PARAMS.learning_rate * gradient / np.sqrt(squares)


def _documents(examples: Sequence[Example]) -> tuple[list[Report], list[Array]]:
    reports = [replace(example.report, component=None) for example in examples]
    return reports, [example.text.term_counts for example in examples]


def _inputs(
    vectorizer: SparseVectorizer, examples: Sequence[Example]
) -> tuple[sparse.csr_array, Array]:
    """Return the sparse inputs, and the embeddings with a column for the intercept."""
    vectors = _PARAMS.embedding_weight * np.array([example.text.vector for example in examples])
    dense = np.column_stack([vectors, np.ones(len(examples))]).astype(np.float32)
    return vectorizer.transform(*_documents(examples)), dense


def _busiest(places: Array) -> Array:
    """Return the codes of the places with most reports, of which recent ones count for more."""
    counts = np.bincount(places, np.exp2(np.arange(len(places)) / _PARAMS.half_life))
    counts[NOWHERE] = 0
    return best(counts, min(_PARAMS.max_places, int(np.count_nonzero(counts)) or 1))
