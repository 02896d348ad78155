from datetime import timedelta

from benchmarks.soak import Odds, Soak
from model_store import ModelStore
from triagebot.demo.sample import generate
from triagebot.service.retraining import train


def test_two_months_of_kills_and_outages_lose_nothing_and_repeat_nothing(tmp_path):
    sample, span = generate(300), timedelta(days=60)
    odds = Odds(kill=0.02, outage=0.005, dropped=0.1)
    result = Soak(sample.reports, sample.end - span, span, tmp_path, odds=odds, train=train).run()

    assert (result.lost, result.commented_twice) == ([], [])
    assert result.events["kills"] >= 5
    assert result.events["outages"] >= 1
    assert result.events["trainings"] >= 2
    assert result.decisions["answered"] >= 5
    assert len(ModelStore(tmp_path / "models").names()) == result.events["trainings"]
