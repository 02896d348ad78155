from datetime import UTC, datetime, timedelta

import pytest

from tests.configs import make_config
from triagebot.ml.card import ModelCard, Score
from triagebot.service.gate import objections

START = datetime(2026, 1, 1, tzinfo=UTC)


def card(value, *, baseline=0.3, count=500, trained=0, newest=0, figure="top 3"):
    error = (value * (1 - value) / count) ** 0.5
    return ModelCard(
        features="",
        trained=START + timedelta(days=trained),
        reports=5000,
        first_report=None,
        last_report=START + timedelta(days=newest),
        settings={},
        scores={"fixers": Score(figure, value, baseline, count, error)},
        cutoffs={},
        not_people={},
        limits={},
    )


@pytest.mark.parametrize(
    ("new", "active"),
    [
        pytest.param(card(0.62), card(0.70), id="drift"),
        pytest.param(card(0.28), card(0.32), id="level with the baseline"),
        pytest.param(card(0.05, count=20), card(0.70), id="too few labels"),
        pytest.param(card(0.40), card(1.0, count=20), id="too few labels before"),
        pytest.param(card(0.40, trained=61), card(0.70), id="an old record"),
        pytest.param(card(0.40, newest=61), card(0.70), id="a record of older reports"),
        pytest.param(card(0.40, figure="top 1"), card(0.70), id="another figure"),
        pytest.param(card(0.10), card(0.10), id="the active one lost too"),
    ],
)
def test_doubt_is_let_through(new, active):
    assert objections(new, active, make_config()) == []


def test_a_clear_fall_is_refused():
    assert objections(card(0.45, trained=31, newest=31), card(0.70), make_config()) == [
        "fixers: top 3 is 0.45, clearly below the active model's 0.70"
    ]


def test_a_clear_loss_to_the_baseline_is_refused_however_old_the_active_model():
    assert objections(card(0.15, trained=400), card(0.70), make_config()) == [
        "fixers: top 3 is 0.15, clearly below the simple baseline's 0.30"
    ]


def test_a_disabled_section_has_no_say():
    assert objections(card(0.1), card(0.7), make_config(fixers={"enabled": False})) == []
