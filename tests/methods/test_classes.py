"""The networks' classes are the people who were known as fixers at the time."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.methods.trackers import nonsense, report
from triagebot.tasks.fixers.graph import GraphModel
from triagebot.tasks.fixers.model import FixerModel
from triagebot.tasks.fixers.msdbt import MsdbtModel
from triagebot.tasks.interface import Query

SMALL = {"fixers": {"msdbt": "small"}}
NETWORKS = pytest.mark.parametrize("network", [GraphModel, MsdbtModel])


def fixed_by(fixers, **fields):
    random = np.random.default_rng(0)
    return [
        report(n, nonsense(random, name, 4), fixer=name, **fields) for n, name in enumerate(fixers)
    ]


@NETWORKS
def test_a_later_newcomer_is_known_only_to_the_final_model(training_set_of, network):
    reports = fixed_by(["ana", "ben"] * 20 + ["cy"] * 20)
    # Filed before the prediction, and fixed after it.
    reports[29] = replace(reports[29], assignee="cy", resolved=reports[45].created)
    without = [replace(r, assignee="ana") if r.assignee == "cy" else r for r in reports]
    (model, (base_scores,)), (_, (other,)) = (
        network.fit(training_set_of(history, **SMALL), np.array([30]))
        for history in (reports, without)
    )
    np.testing.assert_array_equal(base_scores.probabilities, other.probabilities)
    assert set(base_scores.people) == {"ana", "ben"}

    data = training_set_of(reports, **SMALL)
    latest = model.predict(data.features, data.examples[-1])
    assert set(latest.people) == {"ana", "ben", "cy"}
    assert latest.people[latest.probabilities.argmax()] == "cy"


@NETWORKS
def test_a_round_from_before_the_first_fix_knows_nobody(training_set_of, network):
    data = training_set_of(fixed_by(["ana", "ben"] * 20, days_to_fix=100), **SMALL)
    model, out_of_fold = network.fit(data, np.arange(20, 40))
    assert [len(base_scores.probabilities) for base_scores in out_of_fold] == [0] * 20
    assert set(model.people) == {"ana", "ben"}


def test_fixes_without_a_closing_time_are_trained_on_and_answered(training_set_of):
    reports = [replace(r, resolved=None) for r in fixed_by(["ana", "ben"] * 60, reporter="ana")]
    data = training_set_of(reports)
    query = Query(reports[-1], reports[-1].created, 3, {})
    fixers = FixerModel.fit(data).model.predict(data.features, data.examples[-1], query)
    assert [fixer.value for fixer in fixers] == ["ana"]
