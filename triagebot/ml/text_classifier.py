"""Stock scikit-learn classifiers on a report's words and fields, as baselines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from adapters.report import Report
from triagebot.features.store import FeatureStore
from triagebot.ml.calibration import softmax
from triagebot.ml.sparse_features import Columns

_MARGIN_SCALE = 4  # turns an SVM's margins into something like log odds

# For each report, the probability of each class.
Classifier = Callable[[Sequence[Report]], list[dict[str, float]]]


def linear_svm(class_weight: str | None = None) -> Any:
    return LinearSVC(C=0.2, tol=0.01, class_weight=class_weight, random_state=0)


def fit_classifier(
    evidence: FeatureStore,
    label: Callable[[Report], str | None],
    most: int,
    learner: Any,
    half_life: float = np.inf,
) -> Classifier:
    """Fit a scikit-learn classifier to the words and fields of the newest labelled reports."""
    library = evidence.library
    labels = {
        row: found
        for row in evidence.library.learning_rows()
        if (found := label(evidence.latest[row]))
    }
    rows = list(labels)[-most:]
    if len({labels[row] for row in rows}) < 2:
        return lambda reports: [{labels[row]: 1.0 for row in rows[:1]} for _ in reports]
    columns = Columns.fit(
        [evidence.as_filed[r] for r in rows], [library.bags.rows[r] for r in rows]
    )
    counts_words = isinstance(learner, MultinomialNB)

    def inputs(reports: Sequence[Report]) -> sparse.csr_array:
        weighted = columns.rows(reports, [library.bags.rows[library.rows[r.id]] for r in reports])
        return weighted.sign() if counts_words else weighted

    recency = 0.5 ** (np.arange(len(rows))[::-1] / half_life)
    learner.fit(inputs([evidence.as_filed[r] for r in rows]), [labels[r] for r in rows], recency)

    def classify(reports: Sequence[Report]) -> list[dict[str, float]]:
        if counts_words:
            chances = learner.predict_proba(inputs(reports))
        else:
            margins = learner.decision_function(inputs(reports))
            if margins.ndim == 1:  # two classes share one margin
                margins = np.column_stack([-margins, margins])
            chances = softmax(_MARGIN_SCALE * margins)
        classes = learner.classes_.tolist()
        return [dict(zip(classes, row, strict=True)) for row in chances.tolist()]

    return classify
