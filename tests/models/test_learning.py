import os
import sys

import numpy as np
import pytest

from triagebot.ml.calibration import Platt, cutoffs, logit, sigmoid
from triagebot.ml.fork import run_in_fork
from triagebot.ml.ranker import CandidateBatch, CandidateList, Ranker, RankerHyperparameters


def test_calibration_undoes_a_known_distortion():
    random = np.random.default_rng(0)
    truth = random.uniform(0.02, 0.98, 20_000)
    platt = Platt.fit(sigmoid(2 * logit(truth) + 1), random.random(len(truth)) < truth)
    assert (platt.slope, platt.shift) == pytest.approx((0.5, -0.5), abs=0.05)


def test_a_calibration_is_handed_on_to_a_model_with_another_scale():
    calibrated = np.random.default_rng(0).uniform(0.01, 0.9, 2000)
    refitted = sigmoid(1.5 * logit(calibrated) - 2)
    handed_on = Platt.matching(refitted, calibrated)(refitted)
    np.testing.assert_allclose(handed_on, calibrated, atol=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks only on Linux")
def test_work_is_done_in_another_process_or_if_that_dies_in_this_one():
    here = os.getpid()
    with run_in_fork(os.getpid, worthwhile=True) as result:
        assert result() != here
    with run_in_fork(
        lambda: here if os.getpid() == here else os._exit(9), worthwhile=True
    ) as result:
        assert result() == here


def test_a_short_lucky_run_does_not_count_as_certainty():
    curve = cutoffs(np.linspace(1, 0, 100), np.arange(100) < 8, reports=200)
    assert (curve[0].precision, curve[0].coverage) == (pytest.approx(8 / 9, abs=0.001), 0.04)
    assert (curve[-1].precision, curve[-1].coverage) == (pytest.approx(0.057, abs=0.001), 0.5)


def test_the_ranker_finds_a_planted_signal_and_knows_when_it_is_missing():
    random = np.random.default_rng(0)
    lists, labels = [], []
    for n in range(600):
        row_labels = np.arange(3 + n % 5) == (1 if n % 2 else -1)
        features = random.normal(size=(len(row_labels), 4))
        features[:, 2] = row_labels
        lists.append(CandidateList(features, np.zeros(1), np.zeros(len(row_labels))))
        labels.append(row_labels)
    hyperparameters = RankerHyperparameters(
        width=8, members=2, epochs=30, decay=0, dropout=0, rate=0.03
    )
    ranker = Ranker.fit(
        CandidateBatch(lists, labels), np.arange(500), np.ones(500), hyperparameters
    )
    assert all(ranker.probabilities(candidates)[1] > 0.9 for candidates in lists[501::2])
    assert all(ranker.probabilities(candidates).sum() < 0.1 for candidates in lists[500::2])
