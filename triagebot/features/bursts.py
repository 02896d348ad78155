"""When reports of one problem count as a burst."""

from collections.abc import Iterable
from datetime import datetime, timedelta

WINDOW = timedelta(hours=24)
FEWEST = 3  # reports within the window


def burst(filed: Iterable[datetime]) -> list[datetime]:
    """Return the filing times of the burst that ends with the newest, oldest first, if any.

    It reaches back until a whole window passed without a report.
    """
    times = sorted(filed)
    if len(times) < FEWEST or times[-1] - times[-FEWEST] > WINDOW:
        return []
    start = len(times) - 1
    while start and times[start] - times[start - 1] <= WINDOW:
        start -= 1
    return times[start:]
