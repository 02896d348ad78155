"""Reads a search or a list to its end, or raises. It never stops early without a word."""

from collections.abc import Iterator, Sequence
from typing import Any

from adapters.jira.connection import PAGE_SIZE, Connection
from adapters.jira.jql import epoch_minute
from adapters.jira.values import Json, moment
from adapters.tracker import Unavailable

PATIENCE = 100  # pages in a row that may bring nothing new


def minute(time: str) -> int:
    return epoch_minute(moment(time))


def in_filing_order(
    jira: Connection, condition: str, fields: Sequence[str], filed_from: int
) -> Iterator[tuple[list[Json], bool]]:
    """Each page of issues, and whether it is the last. No edit can change this order."""
    read = _by_token if jira.cloud else _by_offset
    ids: set[str] = set()
    stalled = 0
    for issues, last in read(jira, condition, fields, filed_from):
        stalled = 0 if any(issue["id"] not in ids for issue in issues) else stalled + 1
        if stalled > PATIENCE and not last:
            raise _going_in_circles()
        ids.update(issue["id"] for issue in issues)
        yield issues, last


def search_all(jira: Connection, jql: str, fields: Sequence[str], **options: Any) -> list[Json]:
    """All of a search that is known to be small."""
    if jira.cloud:
        return [i for page in _cloud_pages(jira, jql, fields, **options) for i in page["issues"]]
    issues: list[Json] = []
    total = None
    while total is None or len(issues) < total:
        page = jira.search(jql, fields, startAt=len(issues), **options)
        total = _steady_total(page, page["issues"], total)
        issues += page["issues"]
    return issues


def list_all(jira: Connection, path: str, key: str, **parameters: Any) -> list[Json]:
    """All of a list that is paged by offset, under `key` or under "values"."""
    rows: list[Json] = []
    total = None
    while total is None or len(rows) < total:
        page = jira.get(path, startAt=len(rows), maxResults=PAGE_SIZE, **parameters)
        more = page[key] if key in page else page["values"]
        total = _steady_total(page, more, total)
        rows += more
    return rows


class Tokens:
    """Cloud's page tokens, which have been seen to repeat."""

    def __init__(self) -> None:
        self._used: set[str] = set()

    def after(self, page: Json) -> str | None:
        token = page.get("nextPageToken")
        if token in self._used or (not token and page.get("isLast") is False):
            raise _going_in_circles()
        if token:
            self._used.add(token)
        return token or None


def _cloud_pages(
    jira: Connection, jql: str, fields: Sequence[str], **options: Any
) -> Iterator[Json]:
    tokens, token = Tokens(), None
    while True:
        page = jira.search(jql, fields, nextPageToken=token, **options)
        token = tokens.after(page)
        yield page
        if token is None:
            return


def _by_token(
    jira: Connection, condition: str, fields: Sequence[str], filed_from: int
) -> Iterator[tuple[list[Json], bool]]:
    for page in _cloud_pages(jira, _ordered(condition, filed_from), fields, expand="changelog"):
        yield page["issues"], not page.get("nextPageToken")


def _by_offset(
    jira: Connection, condition: str, fields: Sequence[str], filed_from: int
) -> Iterator[tuple[list[Json], bool]]:
    """Moves the time bound, so that an offset only counts issues filed within one minute.

    Even that offset slips when an issue is deleted, so each page must begin with a known issue.
    """
    known: list[str] = []  # the ids read so far that were filed in the minute `filed_from`
    while True:
        start = max(len(known) - 1, 0)
        jql = _ordered(condition, filed_from)
        page = jira.search(jql, fields, expand="changelog", startAt=start)
        issues = page["issues"]
        if start and not (issues and issues[0]["id"] in known):
            known = []
            continue
        last = start + len(issues) >= page["total"]
        if not issues and not last:
            raise _going_in_circles()
        yield issues, last
        if last:
            return
        minutes = [minute(issue["fields"]["created"]) for issue in issues]
        known = known[:start] if minutes[-1] == filed_from else []
        filed_from = minutes[-1]
        known += [i["id"] for i, filed in zip(issues, minutes, strict=True) if filed == filed_from]


def _ordered(condition: str, filed_from: int) -> str:
    bound = f" AND created >= {filed_from}" if filed_from else ""
    return f"{condition}{bound} ORDER BY created ASC, id ASC"


def _steady_total(page: Json, rows: list[Json], before: int | None) -> int:
    """A list that shrinks between two pages has moved a row onto the one already read."""
    total: int = page["total"]
    if total < (before or 0) or (total and not rows):
        raise _going_in_circles()
    return total


def _going_in_circles() -> Unavailable:
    return Unavailable("Jira's pages do not add up, as happens during bulk edits: try again later")
