"""The MSDBT paper's experiment: Recall@5 against an SVM, on the newest fifth of the fixed reports.

python -m benchmarks.papers.msdbt CORPUS.jsonl.gz
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from sklearn.svm import LinearSVC

from adapters.report import Report
from benchmarks import corpus
from benchmarks.papers.gcn import margins
from triagebot.arrays import Array
from triagebot.features.event_logs import SUBJECT
from triagebot.features.events import EventType
from triagebot.features.timeline import TYPE, second
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.fixers.base_models import BaseModelScores, shared_classes
from triagebot.tasks.fixers.msdbt.model import ROUNDS, MsdbtModel
from triagebot.tasks.fixers.msdbt.presets import PRESETS
from triagebot.tasks.fixers.settings import FixerSettings

TAKING_PART = EventType.FIXED, EventType.ASSIGNED, EventType.JOINED, EventType.RESOLVED


def svm(data: TrainingSet, reports: list[Report], fixers: Array, positions: Array) -> Array:
    """Score with an SVM that is retrained when MSDBT is, on the fixes known by then."""
    documents = [example.text.term_counts for example in data.examples]
    words = SparseVectorizer.fit(reports, documents).transform(reports, documents)
    closed = np.array([(report.resolved or report.created).timestamp() for report in data.final])
    scores = np.full((len(reports), fixers.max() + 1), -np.inf)
    for part in np.array_split(positions, ROUNDS):
        known = np.flatnonzero((fixers >= 0) & (closed < data.filed[part[0]]))
        model = LinearSVC(C=0.3, random_state=0).fit(words[known], fixers[known])
        scores[np.ix_(part, model.classes_)] = margins(model, words[part])
    return scores[positions]


def participants(data: TrainingSet, positions: Array, people: tuple[str, ...]) -> Array:
    """Return who took part in each fix, as a mask of shape (reports, people)."""
    timeline = data.features.timeline
    rows = np.array([data.examples[n].text.row for n in positions])
    events, owners = timeline.events(rows, second(np.inf))
    took_part = np.zeros((len(rows), len(timeline.people)), bool)
    chosen = np.isin(events[:, TYPE], TAKING_PART)
    took_part[owners[chosen], events[chosen, SUBJECT]] = True
    return took_part[:, [timeline.person(name) for name in people]]


def scores_of(out_of_fold: Sequence[BaseModelScores], people: Sequence[str]) -> Array:
    """Return (reports, people). Someone whom a round did not know yet scores zero."""
    scores = np.zeros((len(out_of_fold), len(people)))
    for row, base_scores in zip(scores, out_of_fold, strict=True):
        theirs, ours = shared_classes(base_scores.people, people)
        row[ours] = base_scores.probabilities[theirs]
    return scores


def run(data: TrainingSet) -> None:
    names = [data.outcomes.fixer(report) for report in data.final]
    fixed = np.flatnonzero([name is not None for name in names])
    corpus.require(len(fixed), 100, "reports fixed by a person")
    positions = fixed[len(fixed) * 4 // 5 :]
    model, out_of_fold = MsdbtModel.fit(data, positions)
    fixers = np.array([model.people.index(n) if n in model.people else -1 for n in names])
    filed = [example.report for example in data.examples]
    bare = [Report(id=r.id, created=r.created, summary="") for r in filed]
    placed = [
        replace(b, product=r.product, component=r.component)
        for b, r in zip(bare, filed, strict=True)
    ]
    methods = {
        "MSDBT": scores_of(out_of_fold, model.people),
        "SVM on the text, as in the paper": svm(data, bare, fixers, positions),
        "SVM on the text, product and component": svm(data, placed, fixers, positions),
    }
    kept = fixers[positions] >= 0
    tested, took_part = positions[kept], participants(data, positions[kept], model.people)

    def metrics(scores: Array) -> list[float]:
        top = np.argsort(-scores[kept], axis=1, kind="stable")[:, :5]
        found = np.take_along_axis(took_part, top, 1).sum(axis=1) / took_part.sum(axis=1).clip(1)
        hits = top == fixers[tested, None]
        return [found.mean(), hits[:, 0].mean(), hits.any(axis=1).mean()]

    corpus.table(
        f"{len(fixed)} fixed reports; {len(tested)} tested; {len(model.people)} fixers",
        ["Method", "Recall@5 of those who took part", "fixer top-1", "fixer top-5"],
        ([name, *metrics(scores)] for name, scores in methods.items()),
    )


def main() -> None:
    parser = corpus.parser(__doc__, newest=10_000)
    parser.add_argument("--preset", choices=list(PRESETS), default="small")
    options = parser.parse_args()
    config = corpus.WITHOUT_ENCODER.with_settings(FixerSettings(msdbt=options.preset))
    with corpus.experiment() as state:
        reports = corpus.read_corpus(options.corpus, options.newest)
        with corpus.features_of(reports, config, state) as features:
            run(TrainingSet(features, np.inf))


if __name__ == "__main__":
    main()
