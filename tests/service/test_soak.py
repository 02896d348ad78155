from datetime import timedelta

import pytest

from adapters.tracker import Unavailable
from benchmarks.replay import ReplayTracker
from benchmarks.soak import Odds, Soak
from triagebot.demo.sample import generate
from triagebot.service.retraining import train


@pytest.fixture(autouse=True)
def _every_other_answer_is_lost(monkeypatch):
    """So few comments are written that the worst mishap cannot be left to chance."""
    add_comment = ReplayTracker.add_comment

    def add_and_break(tracker, report, text):
        add_comment(tracker, report, text)
        if len(tracker.bot_comments) % 2:
            raise Unavailable("the connection broke")

    monkeypatch.setattr(ReplayTracker, "add_comment", add_and_break)


def test_two_months_of_kills_and_outages_lose_nothing_and_repeat_nothing(tmp_path):
    sample, span = generate(300), timedelta(days=60)
    odds = Odds(kill=0.03, outage=0.01, dropped=0.05)
    result = Soak(sample.reports, sample.end - span, span, tmp_path, odds=odds, train=train).run()

    assert (result.lost, result.commented_twice) == ([], [])
    assert all(result.events[event] >= 2 for event in ("kills", "outages", "trainings"))
    assert result.decisions["answered"] >= 2
