"""A short soak on the demo's sample, with far worse odds than the benchmark's."""

from datetime import timedelta

from benchmarks.soak.run import Soak
from benchmarks.soak.training import train_here
from benchmarks.soak.world import Odds
from triagebot.demo.sample import generate

SPAN = timedelta(days=45)
ODDS = Odds(
    kill=0.005,
    outage=0.002,
    dropped=0.02,
    slow_comment=0.4,
    untimely_kill=0.3,
    refused_key=0.05,
    lost_product=0.05,
    jump=0.1,
    untimely_jump=0.5,
    private_quoted=1,
    private=0.25,
    sitting=0.8,
)
EVENTS = (
    *("kills", "outages", "trainings", "slow comments", "full hours"),
    *("refused keys", "lost products", "reports turned private", "of them stored"),
    *("jumps forward", "jumps back"),
    *("acceptances", "rejections", "snoozes", "undos"),
    *("comments after a rejection", "rejections in trainings"),
)


def test_every_mishap_comes_and_no_check_fails(tmp_path):
    sample = generate(600)
    start = sample.end - SPAN
    result = Soak(sample.reports, start, SPAN, tmp_path, odds=ODDS, cap=1, train=train_here).run()

    assert result.faults == {}
    assert [event for event in EVENTS if not result.events[event]] == []
    assert result.decisions["answered"] >= 2
