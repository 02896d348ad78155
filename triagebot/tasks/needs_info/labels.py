"""Finds the reports on which people asked for more, or gave up for want of it."""

from triagebot.features.event_logs import ROW
from triagebot.features.events import EventType
from triagebot.features.store import FeatureStore
from triagebot.features.timeline import Scope, second


def needed_info(features: FeatureStore, now: float) -> set[str]:
    """Return the ids of those reports, as of `now`. The timeline holds none of the bot's doings."""
    log = features.timeline.log(Scope.ALL, 0, EventType.NEEDED_INFO, second(now + 1))
    # An export without a history shows that a report is waiting, but not since when.
    means_needs_info = features.config.vocabulary.means_needs_info
    statuses = {report.status for report in features.latest.values()}
    waiting = set(filter(means_needs_info, statuses))
    undated = {report.id for report in features.latest.values() if report.status in waiting}
    return undated | {features.index.ids[row] for row in log[:, ROW].tolist()}
