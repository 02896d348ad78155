"""Metrics against values worked out by hand."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from adapters.report import Report
from tests.configs import make_config
from tests.evaluation.truths import evaluations, truth_of
from tests.predictions import duplicate, fixer
from triagebot.ml import metrics as statistics
from triagebot.ml.metrics import Estimate, ScoredPredictions
from triagebot.storage.predictions import Prediction
from triagebot.tasks.registry import TASKS

START = datetime(2026, 1, 1, tzinfo=UTC)


def figures(task, older, replayed, not_people=()):
    """`older` holds reports' fields, and `replayed` pairs them with an answer's. Ids run from 1."""
    known = [
        Report(id=str(n), created=START + timedelta(n), summary="", **fields)
        for n, fields in enumerate([*older, *(fields for fields, _ in replayed)], 1)
    ]
    truth = truth_of(known, len(older), make_config(), not_people)
    answers = [answer for _, answer in replayed]
    found = evaluations(truth)[task].metrics(answers, np.ones((1, len(answers))))
    return {name: float(values[0]) for name, values in found.items()}


def offer(kind, *pairs):
    return tuple(kind(str(name), chance) for name, chance in pairs)


def test_duplicates():
    older = [{}, {"duplicate_of": "1"}, {"duplicate_of": "absent"}, {"duplicate_of": "8"}]
    replayed = [
        ({"duplicate_of": "1"}, offer(duplicate, (2, 0.9))),  # another of its group: right
        ({}, offer(duplicate, (1, 0.8))),  # a false alarm
        ({"duplicate_of": "absent"}, offer(duplicate, (3, 0.6))),  # joined by an absent report
        ({}, offer(duplicate, (1, 0.35), (4, 0.2))),  # an older one was closed in its favour
        ({"duplicate_of": "2"}, ()),
        ({"resolution": "DUPLICATE"}, offer(duplicate, (1, 0.99))),  # of what? left out
    ]
    assert figures("duplicates", older, replayed) == pytest.approx(
        {
            "dup_recall@1": 2 / 4,
            "dup_recall@3": 3 / 4,
            "dup_recall@5": 3 / 4,
            "dup_recall@10": 3 / 4,
            "dup_flag_ap": (1 + 2 / 3) / 4,
            "dup_recall@p50": 2 / 4,
            "dup_ece": (0.1 + 0.8 + 0.4 + 0.35) / 4,
        }
    )


def test_fixers():
    def fixed(by, reporter="rita"):
        return {"resolution": "FIXED", "assignee": by, "reporter": reporter}

    replayed = [
        (fixed("ann", reporter="ann"), offer(fixer, ("ann", 0.95))),
        (fixed("bob"), offer(fixer, ("bob", 0.91))),
        (fixed("dee"), offer(fixer, ("ann", 0.5), ("bob", 0.2), ("cy", 0.1), ("dee", 0.1))),
        (fixed("newcomer"), ()),
        (fixed("queue"), offer(fixer, ("ann", 0.99))),  # not a person
        ({"resolution": "WONTFIX", "assignee": "bob"}, offer(fixer, ("ann", 0.99))),
    ]
    assert figures("fixers", [], replayed, not_people=["queue"]) == pytest.approx(
        {
            "fixer_top1": 2 / 4,
            "fixer_top3": 2 / 4,
            "fixer_top5": 3 / 4,
            "fixer_top10": 3 / 4,
            "fixer_other_top5": 2 / 3,
            "fixer_cover@p80": 2 / 4,
            "fixer_ece": (0.05 + 0.09 + 0.5) / 3,
        }
    )


def test_severity():
    def rated(truth, level, **chances):
        chosen = Prediction("level", level, chances.pop(level))
        return {"severity": truth}, [chosen, *(Prediction("level", *c) for c in chances.items())]

    replayed = [
        rated("critical", "major", major=0.45, critical=0.4, normal=0.1, minor=0.05),
        rated("major", "normal", major=0.125, normal=0.25, minor=0.125, enhancement=0.5),
        rated("normal", "major", major=0.55, normal=0.45),
        rated("minor", "normal", major=0.15, normal=0.8, minor=0.05),
        rated("enhancement", "major", major=1.0),  # off the scale
    ]
    assert figures("severity", [{"severity": "normal"}] * 3, replayed) == pytest.approx(
        {
            "sev_auc": 1 / 2,  # against minor: 0.94 and 0.5, and 0.75 for the minor one
            "sev_ap": (1 + 2 / 3) / 2,  # among all: 0.85, 0.55 (normal), 0.25, 0.15
            "sev_macro_f1": (2 * 1 / 4 + 0 + 0) / 3,
            "sev_ece": (0.15 + 0.75 + 0.55 + 0.15) / 4,
        }
    )


@pytest.mark.parametrize("task", TASKS)
def test_a_figure_with_no_reports_behind_it_is_not_a_zero(task):
    found = figures(task, [{}], [({}, ())])
    assert [Estimate.of(np.array([value])) for value in found.values()] == [None] * len(found)


def test_weights_and_ties_are_treated_as_scikit_learn_treats_them():
    random = np.random.default_rng(1)
    chance = random.random(200).round(1)
    bets = ScoredPredictions(np.arange(200), chance, random.random(200) < chance)
    weights = statistics.resamples(200)[:4]
    positives = statistics.total(weights, bets.labels)
    assert statistics.auc(weights, bets) == pytest.approx(
        [roc_auc_score(bets.labels, chance, sample_weight=row) for row in weights]
    )
    assert statistics.average_precision(weights, bets, positives) == pytest.approx(
        [average_precision_score(bets.labels, chance, sample_weight=row) for row in weights]
    )


def test_the_interval_of_a_share_is_the_binomial_one_and_repeats():
    def estimate():
        return Estimate.of(statistics.total(statistics.resamples(400), np.arange(200)) / 400)

    found, margin = estimate(), 1.96 * (0.5 * 0.5 / 400) ** 0.5
    assert found.value == 0.5
    assert (found.low, found.high) == pytest.approx((0.5 - margin, 0.5 + margin), abs=0.008)
    assert estimate() == found
