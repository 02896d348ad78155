import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

from benchmarks.papers.gcn import normalised
from tests.methods.trackers import report
from triagebot.tasks.fixers.gcn import Gcn
from triagebot.tasks.fixers.receptive_field import Graph
from triagebot.tasks.fixers.threshold_graph import (
    FIELDS,
    ThresholdGraph,
    edge_weights,
    node_vectors,
)

PATH = sparse.csr_array(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32))


def test_an_undirected_graph_is_normalised_symmetrically():
    edge = 1 / np.sqrt(2 * 3)
    wanted = [[1 / 2, edge, 0], [edge, 1 / 3, edge], [0, edge, 1 / 2]]
    np.testing.assert_allclose(normalised(PATH).toarray(), wanted, atol=1e-6)


def test_the_output_is_the_papers_formula():
    random = np.random.default_rng(0)
    edges = sparse.csr_array(np.tril(random.random((9, 9)) < 0.25, -1).astype(np.float32))
    words, vectors = (random.normal(size=(9, n)).astype(np.float32) for n in (4, 2))
    graph = Graph(normalised(edges), sparse.csr_array(words), vectors)
    shapes = Gcn.untrained(graph, 5, 3).weights
    w = {name: random.normal(size=a.shape).astype(np.float32) for name, a in shapes.items()}
    a = graph.adjacency.toarray()
    hidden = np.maximum(a @ (words @ w["words"] + vectors @ w["vectors"]), 0)
    wanted = softmax(a @ hidden @ w["out"] + w["bias"], axis=1)
    nodes = np.array([8, 3])
    np.testing.assert_allclose(Gcn(w).probabilities(graph, nodes), wanted[nodes], atol=1e-5)


def test_labels_are_learnt_through_the_edges():
    """Nodes 2 to 5 have no features, and only point at node 0 or node 1."""
    edges = sparse.csr_array((np.ones(4, np.float32), ([2, 3, 4, 5], [0, 1, 0, 1])), (6, 6))
    words = sparse.csr_array(np.eye(6, 2, dtype=np.float32))
    graph = Graph(normalised(edges), words, np.zeros((6, 0), np.float32))
    gcn = Gcn.untrained(graph, 16, 2).trained(graph, np.array([2, 3]), np.eye(2), epochs=150)
    assert (gcn.probabilities(graph, np.array([4, 5])).diagonal() > 0.9).all()


@pytest.fixture
def data(training_set_of):
    return training_set_of(
        [
            report(0, "printer jams paper tray"),
            report(1, "printer jams ink nozzle"),
            report(2, "window flickers"),
            report(3, "printer jams paper tray", reporter="omar@example.org"),
            report(4, "printer jams paper tray", product="Gadget"),
            report(5, "printer jams paper tray"),
        ]
    )


# Three fields of squared length 1 and a summary of 0.2, against the last report.
COSINES = np.array([3 + 0.2, 3 + 0.2 / 2, 3, 2 + 0.2, 1 + 0.2]) / 3.2


def test_node_vectors_have_the_cosines_worked_out_by_hand(data):
    fields = data.features.timeline.scopes(np.arange(6))[:, FIELDS]
    vectors = node_vectors(
        fields, [example.text.term_counts for example in data.examples]
    ).toarray()
    np.testing.assert_allclose(vectors[:5] @ vectors[5], COSINES)


@pytest.mark.parametrize(
    ("alpha", "rows"), [(1, [0]), (0.95, [0, 1]), (0.9, [0, 1, 2]), (0.6, [0, 1, 2, 3])]
)
@pytest.mark.parametrize("weighted", [True, False])
def test_a_report_is_joined_to_those_at_least_alpha_alike(data, alpha, rows, weighted):
    example = data.examples[5]
    found = ThresholdGraph(alpha, weighted).edges(
        data.features, example.report, example.text.term_counts, example.near
    )
    wanted = {row: COSINES[row] if weighted else 1 for row in rows}
    assert dict(zip(*found, strict=True)) == pytest.approx(wanted)
    assert np.flatnonzero(edge_weights(COSINES, alpha, weighted)).tolist() == rows


def test_the_first_report_is_joined_to_nothing(data):
    example = data.examples[0]
    rows, weights = ThresholdGraph(0.1, True).edges(
        data.features, example.report, example.text.term_counts, example.near
    )
    assert len(rows) == len(weights) == 0
