"""The ELM paper's experiments on severe against minor reports: costs, self-training and transfer.

python -m benchmarks.papers.elm CORPUS.jsonl.gz --donor OTHER.jsonl.gz
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from adapters.report import Report
from benchmarks import corpus
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.store import FeatureStore
from triagebot.ml.activations import sigmoid
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.tasks.severity.elm import Elm, Inputs
from triagebot.tasks.severity.few_labels.self_training import rounds, self_trained
from triagebot.tasks.severity.few_labels.transfer import Donor, Stack
from triagebot.tasks.severity.scale import MINOR, SEVERE, Scale

UNITS = 500
NETWORK_UNITS = 100
RARE_COST = 5 / 2
FEWEST_IN_COMPONENT = 100
LABELLED = 200, 1000
TEST_SHARE = 1 / 3
MEASURES = "accuracy", "weighted F1", "AUC"
TWO_LEVELS = Scale(("severe", "minor"), (SEVERE, MINOR))

fit = partial(Elm.fit, units=UNITS, ridge=3.0)
Scores = Iterator[tuple[str, Array]]  # a method's name, and for each test report: minor if above 0


def labelled(
    inputs: Inputs, minor: Array, rare_cost: float = RARE_COST
) -> tuple[Inputs, Array, Array]:
    costs = np.where(minor == (minor.mean() < 0.5), rare_cost, 1)
    return inputs, np.eye(2)[minor.astype(int)], costs / costs.mean()


def scores(elm: Elm, test: Inputs) -> Array:
    return np.diff(elm.outputs(test))[:, 0]


def resampled(
    inputs: Inputs, minor: Array, random: np.random.Generator
) -> Iterator[tuple[str, Inputs, Array]]:
    rare, common = sorted((np.flatnonzero(minor), np.flatnonzero(~minor)), key=len)
    rows = np.append(rare, random.permutation(common)[: len(rare)])
    yield "under-sampling", inputs[rows], minor[rows]
    extra = random.choice(rare, len(common) - len(rare))
    rows = np.append(np.arange(len(minor)), extra)
    yield "over-sampling", inputs[rows], minor[rows]
    # SMOTE moves each copy a random part of the way to one of its five nearest.
    finder = NearestNeighbors(n_neighbors=min(5, len(rare) - 1)).fit(inputs.dense[rare])
    nearest = finder.kneighbors(return_distance=False)[np.searchsorted(rare, extra)]
    towards = rare[
        nearest[np.arange(len(extra)), random.integers(nearest.shape[1], size=len(extra))]
    ]
    part = np.append(np.zeros(len(minor)), random.random(len(extra))).astype(np.float32)
    identity = sparse.eye_array(len(minor), dtype=np.float32, format="csr")
    mix = sparse.diags_array(1 - part) @ identity[rows]
    mix += sparse.diags_array(part) @ identity[np.append(np.arange(len(minor)), towards)]
    yield "SMOTE", Inputs(mix @ inputs.dense, sparse.csr_array(mix @ inputs.words)), minor[rows]


def classifiers(train: Inputs, minor: Array, test: Inputs, random: np.random.Generator) -> Scores:
    yield "cost-sensitive ELM", scores(fit(*labelled(train, minor)), test)
    yield "plain ELM", scores(fit(*labelled(train, minor, rare_cost=1)), test)
    for name, inputs, labels in resampled(train, minor, random):
        yield f"ELM with {name}", scores(fit(*labelled(inputs, labels, rare_cost=1)), test)
    # The paper's own form: weights from 0 to 1 on the words, no direct links, and no ridge.
    weights = random.random((train.words.shape[1] + 1, UNITS))
    seen, unseen = (sigmoid(part.words @ weights[1:] + weights[0]) for part in (train, test))
    root = np.sqrt(labelled(train, minor)[2])
    output = np.linalg.lstsq(seen * root[:, None], (2 * minor - 1) * root, rcond=None)[0]
    yield "cost-sensitive ELM as published", unseen @ output
    bayes = MultinomialNB(alpha=0.3).fit(train.words, minor)
    yield "naive Bayes", bayes.predict_proba(test.words)[:, 1] - 0.5
    held = np.unique(train.words.indices)
    seen, unseen = (np.hstack([p.dense, p.words[:, held].toarray()]) for p in (train, test))
    with warnings.catch_warnings(action="ignore"):  # it is stopped before it converges
        network = MLPClassifier(
            NETWORK_UNITS, learning_rate_init=0.003, max_iter=15, random_state=0
        )
        network.fit(seen, minor)
    yield "back-propagation network", network.predict_proba(unseen)[:, 1] - 0.5
    yield "linear SVM", LinearSVC(C=0.3, random_state=0).fit(seen, minor).decision_function(unseen)


def self_training(train: Inputs, minor: Array, unlabelled: Inputs, test: Inputs) -> Scores:
    for n, elm in enumerate(rounds(fit, *labelled(train, minor), unlabelled)):
        yield f"after round {n}" if n else "before", scores(elm, test)


def transfers(donor: Donor, words: sparse.csr_array) -> Callable[[Inputs, Array, Inputs], Scores]:
    stacks = {
        "a stack each": (Stack.fit(words), Stack.fit(donor.words)),
        "one stack": (donor.stack, donor.stack),
    }

    def coded(stack: Stack, words: sparse.csr_array) -> Inputs:
        return Inputs(stack.code(words), words[:, :0])

    borrowed = {name: coded(theirs, donor.words) for name, (_, theirs) in stacks.items()}

    def transfer(train: Inputs, minor: Array, test: Inputs) -> Scores:
        for name, (ours, _) in stacks.items():
            own, unseen = labelled(coded(ours, train.words), minor), coded(ours, test.words)
            yield f"code alone, {name}: before", scores(fit(*own), unseen)
            after = self_trained(fit, *own, borrowed[name])
            yield f"code alone, {name}: after", scores(after, unseen)
        yield "the product's: before", scores(fit(*labelled(train, minor)), test)
        after = donor.taught(fit, *labelled(donor.stack.widened(train), minor))
        yield "the product's: after", scores(after, donor.stack.widened(test))

    return transfer


class Results:
    """Collects each method's metrics over the runs, and prints their means."""

    def __init__(self) -> None:
        self._cells: dict[str, dict[str, list[list[float]]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def add(self, column: str, minor: Array, found: Scores) -> None:
        for name, score in found:
            said = score > 0
            f1 = f1_score(minor, said, average="weighted")
            metrics = [accuracy_score(minor, said), f1, roc_auc_score(minor, score)]
            self._cells[name][column].append(metrics)

    def show(self, title: str) -> None:
        columns = next(iter(self._cells.values()), {})
        corpus.table(
            title,
            ["Method", *(f"{column}{measure}" for column in columns for measure in MEASURES)],
            (
                [name, *(mean for runs in cells.values() for mean in np.mean(runs, axis=0))]
                for name, cells in self._cells.items()
            ),
        )


def run(features: FeatureStore, donors: list[Report], runs: int) -> None:
    vocabulary, index = features.config.vocabulary, features.index
    scale = Scale.of((report.severity for report in features.latest.values()), vocabulary)
    bands = {row: scale.band(report.severity) for row, report in features.latest.items()}
    rows = [row for row, band in bands.items() if band in TWO_LEVELS.levels]
    corpus.require(len(rows), FEWEST_IN_COMPONENT, "severe or minor reports")
    minor = np.array([bands[row] == "minor" for row in rows])
    as_filed, documents = (
        [features.as_filed[row] for row in rows],
        [index.term_counts.rows[row] for row in rows],
    )
    vectorizer, vectors = SparseVectorizer.fit(as_filed, documents), index.vectors[rows]
    inputs = Inputs(vectors - vectors.mean(axis=0), vectorizer.transform(as_filed, documents))
    donor = Donor.of(donors, vocabulary, TWO_LEVELS, vectorizer, inputs.words)
    corpus.require(len(donor.targets), 1, "severe or minor reports of the donor")
    print(
        f"{len(rows)} reports, {minor.sum()} minor; {len(donor.targets)} of the donor; {runs} runs"
    )

    places = np.array([f"{report.product} {report.component}" for report in as_filed])
    names, sizes = np.unique(places, return_counts=True)
    components = names[sizes >= FEWEST_IN_COMPONENT]
    compared, taught, transferred = Results(), Results(), Results()
    transfer = transfers(donor, inputs.words)
    for seed in range(runs):
        random = np.random.default_rng(seed)
        for component in components:
            own = random.permutation(np.flatnonzero(places == component))
            train, test = np.split(own, [len(own) * 3 // 5])
            found = classifiers(inputs[train], minor[train], inputs[test], random)
            compared.add("", minor[test], found)
        test, rest = np.split(random.permutation(len(rows)), [int(len(rows) * TEST_SHARE)])
        for size in (size for size in LABELLED if size * 1.5 <= len(rest)):
            known, column = (inputs[rest[:size]], minor[rest[:size]]), f"{size} labels: "
            unlabelled = inputs[rest[size:]]
            taught.add(column, minor[test], self_training(*known, unlabelled, inputs[test]))
            transferred.add(column, minor[test], transfer(*known, inputs[test]))
    compared.show(f"The mean of {len(components)} components, each split 3:2")
    taught.show("Self-training")
    transferred.show("Transfer")


def main() -> None:
    parser = corpus.parser(__doc__, newest=12_000)
    parser.add_argument("--donor", type=Path, required=True, help="another tracker's corpus")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--state", type=Path, help="a folder that keeps the encodings for a rerun")
    options = parser.parse_args()
    with corpus.experiment() as state:
        reports = corpus.read_corpus(options.corpus, options.newest)
        donors = corpus.read_corpus(options.donor, options.newest)
        with corpus.features_of(reports, Config(), options.state or state) as features:
            run(features, donors, options.runs)


if __name__ == "__main__":
    main()
