import os
import sys

import numpy as np
import pytest

from triagebot.ml.activations import logit, sigmoid
from triagebot.ml.calibration import Labelled, cutoffs, fit_and_calibrate
from triagebot.ml.fork import run_in_fork
from triagebot.ml.hyperparameters import RankerHyperparameters
from triagebot.ml.platt import Platt
from triagebot.ml.ranker import CandidateBatch, CandidateList, Ranker
from triagebot.ml.training_set import Split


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


TRUTH = np.random.default_rng(0).uniform(0.02, 0.98, 9000)
LABELS = np.random.default_rng(1).random(len(TRUTH)) < TRUTH
SPLIT = Split(np.arange(1000), np.arange(1000, 8000), np.arange(9000))


def underconfident(trained_on, rows):
    """A binary classifier whose distortion depends on how many examples it has seen."""
    return Labelled(sigmoid(logit(TRUTH[rows]) - 1 - trained_on / 9000), LABELS[rows])


def calibrate(split=SPLIT, **options):
    """The "model" is the number of examples that it was fitted on."""
    return fit_and_calibrate(split, len, underconfident, {"yes": lambda out: out}, **options)


def test_one_model_is_calibrated_on_the_held_out_examples_and_another_refitted_on_all():
    fitted, unseen = calibrate(), underconfident(1000, SPLIT.held_out).probabilities
    assert fitted.model == 9000
    np.testing.assert_array_equal(fitted.held_out.probabilities, unseen)
    np.testing.assert_allclose(fitted.calibrators["yes"](unseen), TRUTH[1000:8000], atol=0.03)
    assert fitted.cutoffs["yes"][-1].coverage == 1


def test_quantile_matching_calibrates_the_refitted_model_and_keeps_the_cutoffs():
    fitted, refitted = calibrate(match_quantiles=True), underconfident(9000, SPLIT.all)
    np.testing.assert_allclose(fitted.calibrators["yes"](refitted.probabilities), TRUTH, atol=0.03)
    assert fitted.cutoffs == calibrate().cutoffs


def test_a_margin_is_kept_back_from_a_rise_and_never_causes_a_fall():
    raw = np.array([0.001, 0.3])
    plain, careful = (calibrate(margin=m).calibrators["yes"](raw) for m in (0, 0.05))
    np.testing.assert_allclose(careful, [0.001, plain[1] - 0.05])
    with pytest.raises(ValueError, match="margin"):
        calibrate(margin=0.05, match_quantiles=True)


def test_a_derived_kind_gets_cutoffs_from_the_calibrated_probabilities():
    def no(out, calibrators):
        return Labelled(1 - calibrators["yes"](out.probabilities), ~out.labels)

    fitted = calibrate(derived_kinds={"no": no})
    assert (list(fitted.calibrators), list(fitted.cutoffs)) == (["yes"], ["yes", "no"])
    assert fitted.cutoffs["no"][-1].precision == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"split": Split(SPLIT.train, SPLIT.held_out[:19], SPLIT.all)},
        {"label_count": 19},
        {"min_positives": 7000},
    ],
)
def test_with_too_few_labels_the_model_is_fitted_and_nothing_calibrated(options):
    fitted = calibrate(**options)
    assert (fitted.model, fitted.calibrators, fitted.cutoffs) == (9000, {}, {})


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
        width=8, members=2, epochs=30, weight_decay=0, dropout=0, learning_rate=0.03
    )
    ranker = Ranker.fit(
        CandidateBatch(lists, labels), np.arange(500), np.ones(500), hyperparameters
    )
    assert all(ranker.probabilities(candidates)[1] > 0.9 for candidates in lists[501::2])
    assert all(ranker.probabilities(candidates).sum() < 0.1 for candidates in lists[500::2])
