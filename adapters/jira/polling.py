"""The backfill and the polls: each is one pass, in filing order, over what has changed."""

import hashlib
import json
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from adapters.jira import jql
from adapters.jira.connection import PAGE_SIZE, Connection
from adapters.jira.issues import Issues
from adapters.jira.paging import in_filing_order, minute
from adapters.jira.projects import Projects
from adapters.jira.settings import JiraSettings
from adapters.jira.values import Json
from adapters.period import Period
from adapters.tracker import Page, Refused

OVERLAP = 10 * 60_000  # milliseconds by which the search index may lag


class Cursor(msgspec.Struct, frozen=True, omit_defaults=True):
    """Times are epoch milliseconds, by Jira's clock."""

    updated_from: int = 0
    filed_from: int = 0  # how far an unfinished pass has come
    started: int = 0  # when that pass began
    seen: frozenset[str] = frozenset()  # digests of the issues in the overlap, as last read


def changes(
    settings: JiraSettings,
    jira: Connection,
    issues: Issues,
    projects: Projects,
    period: Period,
    at: str | None,
) -> Iterator[Page]:
    """The first sync needs every project. Later readings pass over one that is hidden by then."""
    cursor = msgspec.json.decode(at or "{}", type=Cursor)
    period = Period() if cursor.updated_from else period
    try:
        yield from _pass(settings.products, jira, issues, projects, period, cursor)
    except Refused:  # Data Center fails the whole search
        readable = projects.readable(settings.products)
        if _is_first_sync(period, cursor) or len(readable) == len(settings.products):
            raise
        if readable:
            yield from _pass(readable, jira, issues, projects, period, cursor)


def _is_first_sync(period: Period, cursor: Cursor) -> bool:
    return not cursor.updated_from and period.end is None


def _pass(
    keys: Sequence[str],
    jira: Connection,
    issues: Issues,
    projects: Projects,
    period: Period,
    before: Cursor,
) -> Iterator[Page]:
    cursor = before
    condition = jql.in_period(jql.in_projects(keys), period)
    if cursor.updated_from:
        condition += f" AND updated >= {cursor.updated_from}"
    overlap = _Overlap()
    present: set[str] = set()
    for rows, last in in_filing_order(jira, condition, issues.wanted, cursor.filed_from):
        digests = {_digest(row): row for row in rows}
        overlap.add(digests)
        now = minute(jira.server_time.isoformat()) if jira.server_time else overlap.newest
        cursor = replace(cursor, started=cursor.started or now)
        if last:
            cursor = overlap.next_pass(
                cursor, jql.epoch_minute(period.start) if period.start else 0
            )
        elif rows:
            filed_from = minute(rows[-1]["fields"]["created"])
            cursor = replace(cursor, filed_from=filed_from, seen=frozenset())
        fresh = [row for digest, row in digests.items() if digest not in before.seen]
        present.update(row["fields"]["project"]["key"] for row in rows)
        if not fresh and (not last or cursor == before != Cursor()):
            continue
        moved = [row["id"] for row in fresh if not issues.is_in_scope(row)]  # the index lags
        reports, restricted = issues.read([row for row in fresh if row["id"] not in moved])
        jira.check_login()
        if _is_first_sync(period, before):
            projects.require([key for key in keys if key not in present])
        place = msgspec.json.encode(cursor, order="sorted").decode()
        yield Page(reports, restricted + moved, place)


class _Overlap:
    """The issues of this pass that the next one will meet again."""

    def __init__(self) -> None:
        self.newest = 0
        self._updated: dict[str, int] = {}

    def add(self, rows: dict[str, Json]) -> None:
        self._updated |= {digest: minute(row["fields"]["updated"]) for digest, row in rows.items()}
        self.newest = max(self._updated.values(), default=0)
        self._updated = self._since(self.newest - OVERLAP)

    def next_pass(self, cursor: Cursor, start: int) -> Cursor:
        """It starts before this one did, since issues that were read early may have changed.

        It also starts before the newest change seen, which outlasts a stalled index. Only after a
        bulk edit, which each poll would page through again, does the clock alone move it on.
        The period's `start` stands in where it was empty, or the next pass would be limited too.
        """
        crowded = len(self._updated) >= PAGE_SIZE
        sure_until = cursor.started if crowded else min(cursor.started, self.newest or start)
        updated_from = max(cursor.updated_from, sure_until - OVERLAP)
        return Cursor(updated_from, seen=frozenset(self._since(updated_from)))

    def _since(self, time: int) -> dict[str, int]:
        return {digest: updated for digest, updated in self._updated.items() if updated >= time}


def _digest(row: Json) -> str:
    return hashlib.blake2b(json.dumps(row, sort_keys=True).encode(), digest_size=8).hexdigest()
