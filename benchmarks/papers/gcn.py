"""The GCN paper's experiment: ten incremental folds of fixed reports, and a sweep of alpha.

python -m benchmarks.papers.gcn CORPUS.jsonl.gz
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from benchmarks import corpus
from triagebot.arrays import Array
from triagebot.features.accounts import Accounts
from triagebot.features.outcomes import Outcomes
from triagebot.features.store import FeatureStore
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.tasks.fixers.gcn import Gcn
from triagebot.tasks.fixers.receptive_field import Graph
from triagebot.tasks.fixers.threshold_graph import FIELDS, edge_weights, node_vectors

FOLDS = 10
TOPS = 1, 3, 5, 10
ALPHA = 0.95
SWEEP = 0.64, 0.66, 0.9, 0.95, 0.97, 0.99
WIDTH = 64
CHUNK = 500


@dataclass(frozen=True)
class Nodes:
    """Holds the fixed reports, in order of closing."""

    fixers: Array
    words: sparse.csr_array
    at_filing: sparse.csr_array  # the vectors that make the edges
    leaking: sparse.csr_array  # the same, with the fixer as the participant

    @classmethod
    def of(cls, features: FeatureStore) -> "Nodes":
        latest, config = features.latest, features.config
        not_people = Accounts(features.timeline, config.vocabulary, np.inf).not_people()
        outcomes = Outcomes(latest.values(), config, not_people)
        rows = [row for row, report in latest.items() if outcomes.fixer(report)]
        corpus.require(len(rows), 10 * FOLDS, "reports fixed by a person")
        rows.sort(key=lambda row: latest[row].resolved or latest[row].created)
        names = [str(outcomes.fixer(latest[row])) for row in rows]
        fixers = np.unique(names, return_inverse=True)[1]
        as_filed, documents = (
            [features.as_filed[r] for r in rows],
            [features.index.term_counts.rows[r] for r in rows],
        )
        fields = features.timeline.scopes(np.array(rows))[:, FIELDS]
        leaked = np.column_stack([fixers, fields[:, 1:]])
        words = SparseVectorizer.fit(as_filed, documents).transform(as_filed, documents)
        return cls(fixers, words, node_vectors(fields, documents), node_vectors(leaked, documents))

    def split(self, folds: int) -> tuple[int, int]:
        """Return where training on this many folds ends, and where the next fold does."""
        return len(self.fixers) * folds // FOLDS, len(self.fixers) * (folds + 1) // FOLDS

    def tops(self, scores: Array, folds: int) -> list[float]:
        """Return the top-k accuracies of `scores`, of shape (test reports, fixers)."""
        start, end = self.split(folds)
        seen = np.isin(np.arange(scores.shape[1]), self.fixers[:start])
        order = np.argsort(-np.where(seen, scores, -np.inf), axis=1, kind="stable")
        hits = (order == self.fixers[start:end, None]) & seen[order]
        return [float(hits[:, :top].any(axis=1).mean()) for top in TOPS]


def edges(vectors: sparse.csr_array, alpha: float, weighted: bool) -> sparse.csr_array:
    """Build the whole symmetric graph, without self-loops."""
    blocks = [
        sparse.csr_array(
            edge_weights((vectors[n : n + CHUNK] @ vectors.T).toarray(), alpha, weighted)
        )
        for n in range(0, vectors.shape[0], CHUNK)
    ]
    upper = sparse.triu(sparse.vstack(blocks), k=1)
    return sparse.csr_array(upper + upper.T)


def normalised(edges: sparse.csr_array) -> sparse.csr_array:
    """Return the paper's Â for an undirected graph: D^-1/2 (A + I) D^-1/2."""
    looped = sparse.csr_array(edges + sparse.eye_array(edges.shape[0]), dtype=np.float32)
    scale = sparse.diags_array(looped.sum(axis=1) ** -0.5)
    return sparse.csr_array(scale @ looped @ scale)


def gcn(nodes: Nodes, joins: sparse.csr_array, folds: int, epochs: int) -> list[float]:
    """As in the paper, the test fold is in the graph during training, without its labels."""
    start, end = nodes.split(folds)
    graph = Graph(normalised(joins[:end, :end]), nodes.words[:end], np.zeros((end, 0), np.float32))
    targets = np.eye(nodes.fixers.max() + 1)[nodes.fixers[:start]]
    network = Gcn.untrained(graph, WIDTH, targets.shape[1])
    network = network.trained(graph, np.arange(start), targets, epochs=epochs)
    return nodes.tops(network.probabilities(graph, np.arange(start, end)), folds)


def baselines(nodes: Nodes, folds: int) -> dict[str, list[float]]:
    start, end = nodes.split(folds)
    train, test = (nodes.words[:start], nodes.fixers[:start]), nodes.words[start:end]
    bayes, svm = MultinomialNB(alpha=0.1).fit(*train), LinearSVC(C=0.3, random_state=0).fit(*train)
    found = {}
    for name, known in (
        ("naive Bayes", bayes.predict_log_proba(test)),
        ("linear SVM", margins(svm, test)),
    ):
        scores = np.zeros((end - start, nodes.fixers.max() + 1))
        scores[:, svm.classes_] = known
        found[name] = nodes.tops(scores, folds)
    return found


def margins(svm: LinearSVC, words: sparse.csr_array) -> Array:
    """Return a column for each class, also where there are only two."""
    scores: Array = svm.decision_function(words)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores])


def run(nodes: Nodes, epochs: int) -> None:
    print(f"{len(nodes.fixers)} fixed reports, {nodes.fixers.max() + 1} fixers, {epochs} epochs")
    graphs = {
        "fixer in the edges, 0/1": edges(nodes.leaking, ALPHA, weighted=False),
        "fixer in the edges, weighted": edges(nodes.leaking, ALPHA, weighted=True),
        "as filed, 0/1": edges(nodes.at_filing, ALPHA, weighted=False),
        "as filed, weighted": edges(nodes.at_filing, ALPHA, weighted=True),
        "no edges": sparse.csr_array((len(nodes.fixers),) * 2, dtype=np.float32),
    }
    results = [
        {name: gcn(nodes, joins, folds, epochs) for name, joins in graphs.items()}
        | baselines(nodes, folds)
        for folds in range(1, FOLDS)
    ]
    names = list(results[0])
    corpus.table(
        "Top-1 by the number of training folds",
        ["Method", *map(str, range(1, FOLDS))],
        ([name, *(result[name][0] for result in results)] for name in names),
    )
    corpus.table(
        "The last fold, then the mean of all nine",
        ["Method", *(f"{kind}top-{top}" for kind in ("", "mean ") for top in TOPS)],
        ([n, *results[-1][n], *np.mean([r[n] for r in results], axis=0)] for n in names),
    )

    def swept(vectors: sparse.csr_array, alpha: float) -> tuple[str, float]:
        joins = edges(vectors, alpha, weighted=False)
        return f"{joins.nnz / joins.shape[0]:.1f}", gcn(nodes, joins, FOLDS // 2, epochs)[0]

    corpus.table(
        "The sweep: five training folds, 0/1 edges",
        ["Alpha", "as filed: degree", "top-1", "fixer in the edges: degree", "top-1"],
        ([str(a), *swept(nodes.at_filing, a), *swept(nodes.leaking, a)] for a in SWEEP),
    )


def main() -> None:
    parser = corpus.parser(__doc__, newest=12_000)
    parser.add_argument("--epochs", type=int, default=100)
    options = parser.parse_args()
    with corpus.experiment() as state:
        reports = corpus.read_corpus(options.corpus, options.newest)
        with corpus.features_of(reports, corpus.WITHOUT_ENCODER, state) as features:
            run(Nodes.of(features), options.epochs)


if __name__ == "__main__":
    main()
