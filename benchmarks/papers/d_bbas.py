"""The D_BBAS paper's experiment: six classifiers on random pairs, one duplicate to four others.

python -m benchmarks.papers.d_bbas CORPUS.jsonl.gz

The pairs are drawn from the reports that are in a duplicate group. A third of the groups teach the
Siamese network and are used for nothing else, so it has not seen the classifiers' pairs.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, f1_score, mutual_info_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from adapters.report import Report
from benchmarks import corpus
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.outcomes import Outcomes
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.neighbours import NeighbourList
from triagebot.features.timeline import second
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.d_bbas.doc2vec import Doc2Vec
from triagebot.tasks.duplicates.d_bbas.siamese import Siamese, token_source

OTHERS = 4  # pairs for each duplicate one
TRAINING = 5000
CLASSIFIERS: dict[str, BaseEstimator] = {
    "k-NN": KNeighborsClassifier(),
    "decision tree": DecisionTreeClassifier(random_state=0),
    "random forest": RandomForestClassifier(random_state=0),
    "naive Bayes": GaussianNB(),
    "linear SVM": LinearSVC(random_state=0),
    "RBF SVM": SVC(),
}
LEFT_OUT = {
    "25 features": {"siamese", "doc2vec"},
    "+ Doc2Vec": {"siamese"},
    "+ Siamese": {"doc2vec"},
    "+ both": set(),
}


def draw_pairs(rows: Array, groups: Array) -> tuple[Array, Array]:
    """Return all duplicate pairs among `rows` and some others, (pairs, 2), with their labels."""
    members = defaultdict(list)
    for row in rows.tolist():
        members[groups[row]].append(row)
    same = np.array([pair for group in members.values() for pair in combinations(group, 2)])
    random = np.random.default_rng(0)
    others = np.unique(np.sort(random.choice(rows, (2 * OTHERS * len(same), 2))), axis=0)
    others = random.permutation(others[groups[others[:, 0]] != groups[others[:, 1]]])
    pairs = np.vstack([same, others[: OTHERS * len(same)]])
    return pairs, np.arange(len(pairs)) < len(same)


def pair_features(features: FeatureStore, signals: Signals, pairs: Array) -> dict[str, Array]:
    columns: dict[str, Array] = defaultdict(lambda: np.zeros(len(pairs)))
    for row in np.unique(pairs[:, 1]).tolist():
        text, report = features.index.text(row), features.as_filed[row].untriaged()
        nothing_near = NeighbourList(np.zeros(0, np.int64), np.zeros(0))
        scopes = features.timeline.scopes_of(report)
        example = Example(report, text, nothing_near, scopes, second(text.filed))
        chosen = pairs[:, 1] == row
        for name, values in signals.columns(features, example, pairs[chosen, 0]).items():
            columns[name][chosen] = values
    return dict(columns)


def classify(columns: dict[str, Array], same: Array, runs: int) -> None:
    duplicates = min(TRAINING // (1 + OTHERS), int(same.sum()) // 2)
    results = np.zeros((runs, len(CLASSIFIERS), len(LEFT_OUT), 2))
    for run in range(runs):
        random = np.random.default_rng(run)
        train = np.zeros(len(same), bool)
        for kind, count in (same, duplicates), (~same, OTHERS * duplicates):
            train[random.permutation(np.flatnonzero(kind))[:count]] = True
        for column, left_out in enumerate(LEFT_OUT.values()):
            x = np.column_stack([f for name, f in columns.items() if name not in left_out])
            x = MinMaxScaler().fit(x[train]).transform(x)
            for row, classifier in enumerate(CLASSIFIERS.values()):
                said = classifier.fit(x[train], same[train]).predict(x[~train])
                results[run, row, column] = [
                    m(same[~train], said) for m in (f1_score, accuracy_score)
                ]
    for n, measure in enumerate(("F1", "Accuracy")):
        means = results[..., n].mean(axis=0)
        corpus.table(
            f"{measure}: {train.sum()} training pairs, {(~train).sum()} test pairs, {runs} runs",
            ["Classifier", *LEFT_OUT],
            [
                *([name, *row] for name, row in zip(CLASSIFIERS, means, strict=True)),
                ["mean", *means.mean(axis=0)],
            ],
        )


def telling(values: Array, same: Array) -> list[float]:
    """Return Pearson's and Spearman's correlations, the Fisher score and the information gain."""
    if not values.std():
        return [0.0] * 4
    within = sum(kind.mean() * values[kind].var() for kind in (same, ~same))
    bins = np.searchsorted(np.quantile(values, np.linspace(0, 1, 21)), values)
    return [
        stats.pearsonr(values, same * 1.0).statistic,
        stats.spearmanr(values, same).statistic,
        (values.var() - within) / (within + 1e-12),
        mutual_info_score(bins, same) / np.log(2),
    ]


def run(features: FeatureStore, reports: Sequence[Report], groups: Array, runs: int) -> None:
    set_aside = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % 3 == 0
    pairs, same = draw_pairs(np.flatnonzero(set_aside), groups)
    filed = [report.as_filed() for report in reports]
    summaries = [(filed[one].summary, filed[other].summary) for one, other in pairs]
    siamese = Siamese.fit(token_source(features.index.encoder), summaries, same)
    print(f"{len(reports)} reports in {groups.max() + 1} groups; Siamese: {len(pairs)} pairs")

    pairs, same = draw_pairs(np.flatnonzero(~set_aside), groups)
    columns = pair_features(features, Signals(siamese, Doc2Vec.fit(filed), classic=True), pairs)
    classify(columns, same, runs)
    rows = {name: telling(values, same) for name, values in columns.items()}
    corpus.table(
        "Each feature alone",
        ["Feature", "Pearson", "Spearman", "Fisher score", "information gain"],
        ([name, *rows[name]] for name in sorted(rows, key=lambda name: -rows[name][-1])),
    )


def main() -> None:
    parser = corpus.parser(__doc__, newest=40_000)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    with corpus.experiment() as state:
        reports = corpus.read_corpus(options.corpus, options.newest)
        group = Outcomes(reports, Config()).group
        sizes = Counter(group(report.id) for report in reports)
        reports = [report for report in reports if sizes[group(report.id)] > 1]
        names, groups = np.unique([group(report.id) for report in reports], return_inverse=True)
        corpus.require(len(names), 15, "duplicate groups")
        with corpus.features_of(reports, Config(), state) as features:
            run(features, reports, groups, options.runs)


if __name__ == "__main__":
    main()
