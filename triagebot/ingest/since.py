"""What `tracker.since` leaves out of the history."""

from collections.abc import Sequence
from datetime import datetime

from adapters.report import Report
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.formats import stamp
from triagebot.storage.history import History
from triagebot.storage.visibility import HIDDEN_PRODUCTS


def start_of(config: Config) -> datetime | None:
    """Return the filing time from which reports are read. What is due is always read."""
    since = config.tracker.since
    return min(since, config.answer_from) if since and config.answer_from else since


def require_past(since: datetime | None, now: datetime) -> None:
    if since and since > now:
        raise UserError(
            f"tracker.since is in the future (it is now {stamp(now)}), which leaves nothing to"
            f" learn from: give an earlier date, such as {now.year - 3}-01-01"
        )


def to_keep(reports: Sequence[Report], start: datetime | None, history: History) -> list[Report]:
    """Return the reports filed from `start` on, and the older ones that the history holds."""
    older = [report for report in reports if start and report.created < start]
    if not older:
        return list(reports)
    # An export may have known a report only by its key.
    held = history.stored(name for report in older for name in (report.id, report.name))
    held = held.union(*map(history.hidden, HIDDEN_PRODUCTS.read(history) or ()))
    left_out = {report.id for report in older if held.isdisjoint((report.id, report.name))}
    return [report for report in reports if report.id not in left_out]
