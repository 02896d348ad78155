"""The sync. Backfill and poll are one walk by rising id over what changed since some time.

A bug that changes behind the walk is caught by the next, which starts from when this one began.
"""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain

import msgspec

from adapters.bugzilla.api import Api
from adapters.bugzilla.bugs import PAGE, Bugs, batches
from adapters.bugzilla.fields import Json, parse_time
from adapters.bugzilla.site import require_products
from adapters.period import Period
from adapters.tracker import Page

# A change is stamped before it is committed, and a search may be served by a lagging replica.
OVERLAP = timedelta(minutes=10)
GLANCE = 10_000  # bugs that a poll lists at once, to see whether there is anything to do


class Cursor(msgspec.Struct, omit_defaults=True):
    """How far the sync has come."""

    since: datetime | None = None
    seen: dict[int, str] = {}  # id -> last change, of the bugs in the overlap that are stored
    began: datetime | None = None  # of the walk under way, by the server's clock
    after: int = 0  # the last id that it has stored

    def has_seen(self, bug: Json) -> bool:
        return (bug["id"], bug["last_change_time"]) in self.seen.items()

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


def changes(
    api: Api, bugs: Bugs, products: Collection[str], period: Period, saved: str | None
) -> Iterator[Page]:
    cursor = msgspec.json.decode(saved, type=Cursor) if saved else Cursor()
    if cursor.began is None:
        if cursor.since is None and period.end is None:
            require_products(api, products)
        elif cursor.since and _nothing_new(bugs, cursor):
            return
        cursor.began = api.get("time", "db_time", datetime)
    period = Period(changed_from=cursor.since) if cursor.since else period
    yield from _walk(bugs, period, cursor, cursor.began)


def filters(period: Period) -> dict[str, str | None]:
    """Return the search parameters for the period. They may find a few bugs past its end."""
    found = {"creation_time": _stamp(period.start), "last_change_time": _stamp(period.changed_from)}
    if period.end:
        # This one is read in the server's zone, whichever that is. The walk's own condition is f1.
        day = period.end.astimezone(UTC) + timedelta(days=2)
        found |= {"f2": "creation_ts", "o2": "lessthan", "v2": f"{day:%Y-%m-%d}"}
    return found


def _nothing_new(bugs: Bugs, cursor: Cursor) -> bool:
    """At most two requests. An overlap of several pages gets a walk, which moves it on."""
    since = _stamp(cursor.since)
    pages = bugs.search(("id", "last_change_time"), limit=GLANCE, last_change_time=since)
    return all(map(cursor.has_seen, next(pages, []))) and not next(pages, [])


def _walk(bugs: Bugs, period: Period, cursor: Cursor, began: datetime) -> Iterator[Page]:
    since = began - OVERLAP
    pages = bugs.search(bugs.fields, after=cursor.after, limit=PAGE, **filters(period))
    for batch in batches(chain.from_iterable(pages), PAGE):
        fresh = [bug for bug in batch if not cursor.has_seen(bug)]
        reports = bugs.reports(fresh)
        for bug in fresh:
            # Times are whole seconds, so a bug may change again in a second that is not over.
            if since <= parse_time(bug["last_change_time"]) < began:
                cursor.seen[bug["id"]] = bug["last_change_time"]
        cursor.after = batch[-1]["id"]
        kept = {report.id for report in reports}
        restricted = [id for bug in fresh if (id := str(bug["id"])) not in kept]
        yield Page(reports, restricted, cursor.encode())
    seen = {id: time for id, time in cursor.seen.items() if parse_time(time) >= since}
    yield Page([], [], Cursor(since, seen).encode())


def _stamp(time: datetime | None) -> str | None:
    """Without the Z, the server reads a time in its own zone."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if time else None
