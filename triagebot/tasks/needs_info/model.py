"""Predicts that people will ask for more or give up, with a logistic regression."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import FeatureNames, check_feature_names
from triagebot.features.text.neighbours import DAY
from triagebot.ml.activations import sigmoid
from triagebot.ml.calibration import MIN_LABELS, Labelled, auc_score, fit_and_calibrate
from triagebot.ml.platt import Platt
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import Query
from triagebot.tasks.needs_info.gaps import KIND
from triagebot.tasks.needs_info.inputs import DENSE_FEATURES, dense_features
from triagebot.tasks.needs_info.labels import needed_info
from triagebot.tasks.needs_info.verdict import verdict
from triagebot.terminal import progress

_FEATURE_NAMES: FeatureNames = {"needs-info dense": DENSE_FEATURES}
_MOST_EXAMPLES = 20_000
_HALF_LIFE = 12_000  # examples
_INVERSE_PENALTY = 0.15  # scikit-learn's C
# Beside words of unit length: each standardised feature's scale, and the embedding's.
_DENSE_SCALE, _EMBEDDING_SCALE = 0.1, 0.6
_DAYS_TO_ASK = 20  # a report of this age on which nobody has asked counts half


class Classifier(Struct, frozen=True):
    """Holds a logistic regression's weights, with the inputs' scaling folded in."""

    vectorizer: SparseVectorizer
    word_weights: np.ndarray
    dense_weights: np.ndarray  # for `DENSE_FEATURES`, and then the embedding
    intercept: float

    def probabilities(self, words: sparse.csr_array, dense: Array) -> Array:
        """Score rows of the vectorizer's and of `_dense`, giving the shape (examples,)."""
        return sigmoid(words @ self.word_weights + dense @ self.dense_weights + self.intercept)


class NeedsInfoModel(Struct, frozen=True):
    """With too few labels it has no classifier, but still tells what a report lacks."""

    feature_names: FeatureNames
    base_rate: float
    classifier: Classifier | None = None
    calibrator: Platt = Platt()

    @classmethod
    def fit(cls, data: TrainingSet) -> "FitResult[NeedsInfoModel]":
        features, examples = data.features, data.examples[-_MOST_EXAMPLES:]
        positions = np.arange(len(data.examples))[-_MOST_EXAMPLES:]
        needed = needed_info(features, data.now)
        labels = np.array([example.report.id in needed for example in examples], bool)
        base_rate = float(labels.sum() + 1) / (len(labels) + 2)
        split = data.split(positions)
        fewest = min(_rarer(labels[split.train]), _rarer(labels[split.held_out]))
        if fewest < MIN_LABELS:
            limit = (
                f"No percentages yet: people asked for more or gave up on {labels.sum()} of"
                f" {len(labels)} reports, and {MIN_LABELS} recent and {MIN_LABELS} older are needed"
            )
            return FitResult(cls(_FEATURE_NAMES, base_rate), limit=limit)

        reports = [example.report for example in examples]
        documents = [example.text.term_counts for example in examples]
        vectorizer = SparseVectorizer.fit(reports, documents)
        words, dense = vectorizer.transform(reports, documents), _table(features, examples)
        # That nobody has asked yet says little while a report is young.
        days = (data.end - data.filed[positions]) / DAY + 1
        trust = np.where(labels, 1, days / (days + _DAYS_TO_ASK))

        def fit(rows: Array) -> Classifier:
            weights = data.recency(rows, _HALF_LIFE) * trust[rows]
            return _fit_classifier(vectorizer, words[rows], dense[rows], labels[rows], weights)

        fitted = fit_and_calibrate(
            split,
            fit,
            lambda model, rows: Labelled(
                model.probabilities(words[rows], dense[rows]), labels[rows]
            ),
            {KIND: lambda output: output},
        )
        assert fitted.held_out  # there are enough labels, as was checked above
        by_component = dense[split.held_out, DENSE_FEATURES.index("component_needs_info_odds")]
        return FitResult(
            cls(_FEATURE_NAMES, base_rate, fitted.model, fitted.calibrators[KIND]),
            auc_score(fitted.held_out.labels, fitted.held_out.probabilities, by_component),
            fitted.cutoffs,
            base_rates={KIND: float(fitted.held_out.labels.mean())},
        )

    def check_features(self, config: Config) -> None:
        check_feature_names(self.feature_names, _FEATURE_NAMES)

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        probability = self.base_rate
        if classifier := self.classifier:
            words = classifier.vectorizer.transform([example.report], [example.text.term_counts])
            dense = _dense(features, example, example.report)
            probability = self.calibrator(classifier.probabilities(words, dense[None])).item()
        value, reasons = verdict(features, example, query)
        return [Prediction(KIND, value.value, probability, reasons)]


def _rarer(labels: Array) -> int:
    return int(min(labels.sum(), (~labels).sum()))


def _dense(features: FeatureStore, example: Example, report: Report) -> Array:
    return np.concatenate([dense_features(features, example, report), example.text.vector])


def _table(features: FeatureStore, examples: Sequence[Example]) -> Array:
    counted = progress(examples, "Computing needs-info features", len(examples))
    return np.array([_dense(features, e, features.with_description(e.text.row)) for e in counted])


def _fit_classifier(
    vectorizer: SparseVectorizer,
    words: sparse.csr_array,
    dense: Array,
    labels: Array,
    weights: Array,
) -> Classifier:
    """Fit on standardised inputs, and return weights that apply to the raw ones."""
    from sklearn.linear_model import LogisticRegression

    named, centre = len(DENSE_FEATURES), dense.mean(axis=0)
    scale = np.full(dense.shape[1], _EMBEDDING_SCALE, np.float32)
    scale[:named] = _DENSE_SCALE / (dense[:, :named].std(axis=0) + 0.02)
    inputs = sparse.hstack([words, sparse.csr_array((dense - centre) * scale)], format="csr")
    fitted = LogisticRegression(C=_INVERSE_PENALTY, tol=1e-3).fit(inputs, labels, weights)
    word_weights, dense_weights = np.split(fitted.coef_[0].astype(np.float32), [words.shape[1]])
    dense_weights = dense_weights * scale
    intercept = float(fitted.intercept_[0] - centre @ dense_weights)
    return Classifier(vectorizer, word_weights, dense_weights, intercept)
