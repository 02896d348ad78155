"""What an afternoon's work would achieve. Their scores rank, but are not calibrated."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from adapters.report import Report
from triagebot.arrays import Array, best
from triagebot.card import ModelCard
from triagebot.evaluation.rivals import Answerer, Rival
from triagebot.evidence.cases import Evidence
from triagebot.evidence.events import Act
from triagebot.evidence.logs import SUBJECT
from triagebot.evidence.outcomes import Outcomes
from triagebot.evidence.timeline import Scope, second
from triagebot.learning.calibration import softmax
from triagebot.learning.inputs import Columns
from triagebot.severity.scale import Scale
from triagebot.suggestion import Duplicate, Fixer, Severity, Suggestion
from triagebot.text import terms
from triagebot.text.neighbours import DAY

_TOP = 10  # candidates to a list
_YEAR = 365 * DAY
_K1, _B = 1.2, 0.75
_RECENT_FIXES = 200
_FIX_HALF_LIFE = 50
_MOST_FIXES, _MOST_RATINGS = 4000, 10_000
_MARGIN_SCALE = 4  # turns an SVM's margins into something like log odds

# For each report, the chance of each class.
_Classifier = Callable[[Sequence[Report]], list[dict[str, float]]]


def bm25(evidence: Evidence, _: ModelCard) -> Answerer:
    """Okapi BM25 over the reports of the last year."""
    library = evidence.library
    usual_length = max(1.0, _words(evidence, np.arange(len(library)))[2].sum() / len(library))

    def answer(reports: Sequence[Report]) -> list[Suggestion]:
        since, until = reports[0].created.timestamp() - _YEAR, reports[-1].created.timestamp()
        rows = np.flatnonzero((library.filed >= since) & (library.filed <= until))
        owners, words, counts = _words(evidence, rows)
        length = np.bincount(owners, counts, len(rows))[owners] / usual_length
        weights = counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * length))
        index = sparse.csc_array((weights, (owners, words)), (len(rows), 1 << terms.HASH_BITS))
        return [search(report, rows, index) for report in reports]

    def search(report: Report, rows: Array, index: sparse.csc_array) -> Suggestion:
        row = library.rows[report.id]
        filed, query = library.filed[row], _words(evidence, np.array([row]))[1]
        older = library.order.older_than(filed, row)
        library.bags.count_only(older)
        rarity = library.bags.rarity(query)
        scores = index[:, query] @ rarity / ((_K1 + 1) * rarity.sum() + 1e-9)
        scores *= np.isin(rows, older.rows, kind="table") & (library.filed[rows] >= filed - _YEAR)
        found = (n for n in best(scores, _TOP) if scores[n] > 0)
        return Suggestion(
            report.id, tuple(Duplicate(library.ids[rows[n]], float(scores[n])) for n in found)
        )

    return answer


def _words(evidence: Evidence, rows: Array) -> tuple[Array, Array, Array]:
    """Each word of these reports: its report's position, its id and how often it occurs."""
    bag, owners = evidence.library.bags.rows.gather(rows)
    is_word = terms.kinds(bag) == terms.Kind.WORD
    return owners[is_word], terms.ids(bag[is_word]), terms.counts(bag[is_word])


def component_counts(evidence: Evidence, card: ModelCard) -> Answerer:
    """Who fixed the component lately, and how often the reporter fixes their own reports."""
    timeline = evidence.timeline
    barred = [timeline.person(name) for name in card.not_people]

    def shares(report: Report, scope: Scope) -> Array:
        code, now = timeline.scopes_of(report)[scope], second(report.created.timestamp())
        fixers = timeline.log(scope, code, Act.FIXED, now)[::-1, SUBJECT][:_RECENT_FIXES]
        weights = 0.5 ** (np.arange(len(fixers)) / _FIX_HALF_LIFE)
        counts: Array = np.bincount(fixers, weights, len(timeline.people)).astype(float)
        counts[barred] = 0
        counts /= counts.sum() + 1  # one fix is not certainty
        return counts

    def answer(report: Report) -> Suggestion:
        reporter = timeline.person(report.reporter)
        own = shares(report, Scope.REPORTER)[reporter]
        chances = 0.99 * shares(report, Scope.COMPONENT) + 0.01 * shares(report, Scope.ALL)
        chances *= 1 - own
        chances[reporter] += own
        people = ((timeline.people.names[n], float(chances[n])) for n in best(chances, _TOP))
        return Suggestion(report.id, fixers=tuple(Fixer(who, p) for who, p in people if who and p))

    return lambda reports: [*map(answer, reports)]


def fixers_by_svm(evidence: Evidence, card: ModelCard) -> Answerer:
    fixer = Outcomes((), evidence.config, card.not_people).fixer
    classify = _learn(evidence, fixer, _MOST_FIXES, _svm(), half_life=_MOST_FIXES / 4)

    def answer(report: Report, chances: dict[str, float]) -> Suggestion:
        ranked = sorted(chances, key=chances.__getitem__, reverse=True)[:_TOP]
        return Suggestion(report.id, fixers=tuple(Fixer(name, chances[name]) for name in ranked))

    return lambda reports: [*map(answer, reports, classify(reports))]


def severity_by_bayes(evidence: Evidence, _: ModelCard) -> Answerer:
    return _severity(evidence, MultinomialNB())


def severity_by_svm(evidence: Evidence, _: ModelCard) -> Answerer:
    return _severity(evidence, _svm(class_weight="balanced"))


def _severity(evidence: Evidence, learner: Any) -> Answerer:
    """It learns the three bands, and calls each by its commonest level."""
    levels = Counter(report.severity for report in evidence.latest.values())
    scale = Scale.of(levels.elements(), evidence.config.vocabulary)
    banded = (level for level, _ in levels.most_common()[::-1] if scale.band(level))
    names = {scale.band(level): level for level in banded}
    classify = _learn(evidence, lambda r: names.get(scale.band(r.severity)), _MOST_RATINGS, learner)

    def answer(report: Report, chances: dict[str, float]) -> Suggestion:
        level = max(chances, key=chances.__getitem__, default=None)
        return Suggestion(report.id, severity=Severity(level, chances) if level else None)

    return lambda reports: [*map(answer, reports, classify(reports))]


def _svm(class_weight: str | None = None) -> Any:
    return LinearSVC(C=0.2, tol=0.01, class_weight=class_weight, random_state=0)


def _learn(
    evidence: Evidence,
    label: Callable[[Report], str | None],
    most: int,
    learner: Any,
    half_life: float = np.inf,
) -> _Classifier:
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
    columns = Columns.fit([evidence.born[r] for r in rows], [library.bags.rows[r] for r in rows])
    counts_words = isinstance(learner, MultinomialNB)

    def inputs(reports: Sequence[Report]) -> sparse.csr_array:
        weighted = columns.rows(reports, [library.bags.rows[library.rows[r.id]] for r in reports])
        return weighted.sign() if counts_words else weighted

    recency = 0.5 ** (np.arange(len(rows))[::-1] / half_life)
    learner.fit(inputs([evidence.born[r] for r in rows]), [labels[r] for r in rows], recency)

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


BASELINES = (
    Rival("BM25", "duplicates", bm25),
    Rival("naive Bayes", "severity", severity_by_bayes),
    Rival("linear SVM", "severity", severity_by_svm),
    Rival("component counts", "fixers", component_counts),
    Rival("linear SVM", "fixers", fixers_by_svm),
)
