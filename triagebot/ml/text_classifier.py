"""Stock scikit-learn classifiers on a report's words and fields, as baselines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from adapters.report import Report
from triagebot.features.store import FeatureStore
from triagebot.ml.sparse_features import SparseVectorizer

_MARGIN_SCALE = 4  # turns an SVM's margins into something like log odds

# For each report, the probability of each class.
Classifier = Callable[[Sequence[Report]], list[dict[str, float]]]


def linear_svm(class_weight: str | None = None) -> Any:
    return LinearSVC(C=0.2, tol=0.01, class_weight=class_weight, random_state=0)


def fit_classifier(
    features: FeatureStore,
    label: Callable[[Report], str | None],
    most: int,
    estimator: Any,
    half_life: float = np.inf,
) -> Classifier:
    """Fit a scikit-learn classifier to the words and fields of the newest labelled reports."""
    index = features.index
    labels = {
        row: found
        for row in features.index.learning_rows()
        if (found := label(features.latest[row]))
    }
    rows = list(labels)[-most:]
    if len({labels[row] for row in rows}) < 2:
        return lambda reports: [{labels[row]: 1.0 for row in rows[:1]} for _ in reports]
    vectorizer = SparseVectorizer.fit(
        [features.as_filed[r] for r in rows], [index.term_counts.rows[r] for r in rows]
    )
    counts_words = isinstance(estimator, MultinomialNB)

    def inputs(reports: Sequence[Report]) -> sparse.csr_array:
        weighted = vectorizer.transform(
            reports, [index.term_counts.rows[index.rows[r.id]] for r in reports]
        )
        return weighted.sign() if counts_words else weighted

    recency = 0.5 ** (np.arange(len(rows))[::-1] / half_life)
    estimator.fit(inputs([features.as_filed[r] for r in rows]), [labels[r] for r in rows], recency)

    def classify(reports: Sequence[Report]) -> list[dict[str, float]]:
        if counts_words:
            probabilities = estimator.predict_proba(inputs(reports))
        else:
            margins = estimator.decision_function(inputs(reports))
            if margins.ndim == 1:  # two classes share one margin
                margins = np.column_stack([-margins, margins])
            probabilities = softmax(_MARGIN_SCALE * margins, axis=1)
        classes = estimator.classes_.tolist()
        return [dict(zip(classes, row, strict=True)) for row in probabilities.tolist()]

    return classify
