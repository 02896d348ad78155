"""Tells how many reports a reading holds, and how long it takes."""

from dataclasses import dataclass
from datetime import timedelta

from adapters.period import EstimatesReading, Period
from adapters.tracker import Tracker


@dataclass(frozen=True)
class Estimate:
    """What a reading has yet to do."""

    reports: int
    time: timedelta
    limited_by_server: bool = False  # so a higher request rate would not help
    is_lower_bound: bool = False  # the server's own speed was not measured


def estimate(tracker: Tracker, period: Period, rate: float, read: int = 0) -> Estimate | None:
    """Estimate all but the `read` reports at this many requests a minute, if there is a count."""
    if not isinstance(tracker, EstimatesReading) or (total := tracker.count_in(period)) is None:
        return None
    if total <= read:
        return Estimate(0, timedelta())
    cost, reports = tracker.cost_in(period), total - read
    paced, served = cost.requests * 60 / rate, cost.seconds or 0
    time = timedelta(seconds=reports * max(paced, served))
    return Estimate(reports, time, served > paced, cost.seconds is None)


def roughly(time: timedelta) -> str:
    seconds = time.total_seconds()
    if seconds < 100:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
