from functools import partial

import numpy as np
import pytest
from scipy import sparse

from triagebot.tasks.severity.decision import choose, cost_matrix
from triagebot.tasks.severity.elm import Elm, Inputs
from triagebot.tasks.severity.few_labels.self_training import fuzziness, rounds, self_trained
from triagebot.tasks.severity.scale import MINOR, NORMAL, SEVERE, Scale
from triagebot.tasks.severity.settings import SeveritySettings

fit = partial(Elm.fit, units=20, ridge=1.0)


def dense_only(points):
    points = np.array(points, np.float32).reshape(len(points), -1)
    return Inputs(points, sparse.csr_array((len(points), 0), dtype=np.float32))


def test_the_output_weights_are_the_weighted_least_squares_solution():
    random = np.random.default_rng(0)
    words = sparse.csr_array((random.random((60, 8)) < 0.3).astype(np.float32))
    inputs = Inputs(random.normal(0, 0.5, (60, 4)).astype(np.float32), words)
    targets, costs = np.eye(3)[random.integers(3, size=60)], random.uniform(0.5, 3, 60)
    elm = fit(inputs, targets, costs)
    size = len(elm.output_weights)
    # With the identity for output weights, the outputs are the layer that they act on.
    layer = Elm(elm.hidden_weights, np.eye(size), np.zeros(size)).outputs(inputs)
    centre = np.average(targets, axis=0, weights=costs)
    weighted = layer.T * costs
    wanted = np.linalg.solve(weighted @ layer + np.eye(size), weighted @ (targets - centre))
    np.testing.assert_allclose(elm.outputs(inputs), layer @ wanted + centre, atol=0.005)


def test_where_reports_look_alike_the_output_is_each_class_share_of_the_cost():
    inputs, targets = dense_only([0.3] * 4), np.eye(2)[[0, 0, 0, 1]]
    outputs = fit(inputs, targets, np.array([1, 1, 1, 5])).outputs(inputs[:1])
    np.testing.assert_allclose(outputs, [[3 / 8, 5 / 8]], atol=1e-4)


def test_the_hidden_layer_learns_what_no_line_can():
    corners = [[1, 1], [-1, -1], [1, -1], [-1, 1]]
    inputs, classes = dense_only(corners * 20), [0, 0, 1, 1] * 20
    outputs = fit(inputs, np.eye(2)[classes], np.ones(80)).outputs(inputs[:4])
    np.testing.assert_allclose(outputs, np.eye(2)[classes[:4]], atol=0.15)


@pytest.mark.parametrize(("cost", "level"), [(3.9, "normal"), (4.1, "major")])
def test_the_cost_matrix_moves_the_decision_at_the_break_even_point(cost, level):
    scale = Scale(("major", "normal"), (SEVERE, NORMAL))
    settings = SeveritySettings(costs={"severe": {"normal": cost}, "normal": {"severe": 1}})
    costs = cost_matrix(settings, np.array([SEVERE, NORMAL, MINOR]))
    assert scale.levels[choose(scale, np.array([0.2, 0.8]), costs)] == level


def test_fuzziness_is_the_fuzzy_entropy():
    found = fuzziness(np.array([[1, 0], [0.5, 0.5], [0.25, 0.75]]))
    np.testing.assert_allclose(found, [0, 1, 2 - 0.75 * np.log2(3)], atol=1e-9)


def test_each_round_adds_the_least_fuzzy_with_its_predicted_class_and_that_class_cost():
    def line(inputs, targets, costs):
        calls.append((inputs.dense[10:, 0], targets[10:].argmax(axis=1), costs[10:]))
        return Elm.fit(inputs, targets, costs, units=0, ridge=0.01)

    calls = []
    labelled = (
        dense_only([-1] * 5 + [1] * 5),
        np.eye(2)[[0] * 5 + [1] * 5],
        np.repeat([2.0, 2.1], 5),
    )
    self_trained(line, *labelled, dense_only([0.1, -0.75, 1, -0.05, 0.5, -0.3, 0]))
    points, classes, costs = calls[-1]
    np.testing.assert_allclose(points, [1, -0.75, 0.5, -0.3, 0.1])
    assert classes.tolist() == [1, 0, 1, 0, 1]
    np.testing.assert_allclose(costs, [2.1, 2, 2.1, 2, 2.1], atol=1e-4)


def test_self_training_learns_a_word_that_no_labelled_report_holds():
    def of(rows):
        return Inputs(np.zeros((len(rows), 1), np.float32), sparse.csr_array(np.float32(rows)))

    labelled = of([[1, 0, 0], [0, 1, 0]] * 5), np.eye(2)[[0, 1] * 5], np.ones(10)
    first, *_, last = rounds(fit, *labelled, of([[0, 1, 1]] * 5))
    assert first.output_weights[-1, 1] == 0
    assert last.output_weights[-1, 1] > 0.02


def test_with_nothing_unlabelled_self_training_changes_nothing():
    labelled = dense_only([-1, 1]), np.eye(2), np.ones(2)
    trained = self_trained(fit, *labelled, labelled[0][:0])
    np.testing.assert_array_equal(trained.output_weights, fit(*labelled).output_weights)
