"""Reports in JSON: the project's own, and what Bugzilla's and Jira's REST APIs reply."""

from collections.abc import Iterable, Iterator
from typing import Any

from adapters.exports import trackers
from adapters.exports.names import FIELDS, meaning
from adapters.exports.record import BadRecord, ExportError, Record, shown
from adapters.exports.source import Source

_BUGZILLA_KEYS = {"creation_time", "last_change_time", "assigned_to", "dupe_of", "groups"}


def read(values: Iterable[tuple[str, Any]], source: Source) -> Iterator[Record | BadRecord]:
    for outer, value in values:
        if isinstance(value, BadRecord):
            yield value
            continue
        for where, item, in_bugzilla_reply in _unwrap(outer, value):
            try:
                yield _record(where, item, source, in_bugzilla_reply)
            except ValueError as error:
                yield BadRecord(where, error)


def _unwrap(where: str, value: Any) -> Iterator[tuple[str, Any, bool]]:
    """The items of a list or a page of results, or else the value itself."""
    page = value if isinstance(value, dict) and "summary" not in value else {}
    bugs = page.get("bugs")
    if isinstance(bugs, dict):  # a reply that holds comments
        bugs = [{"id": id, **bug} for id, bug in bugs.items() if isinstance(bug, dict)]
    lists = (value, bugs, page.get("issues"), page.get("reports"))
    items = next((items for items in lists if isinstance(items, list)), None)
    if items is None:
        yield where, value, False
    for number, item in enumerate(items or (), 1):
        if isinstance(item, dict) and "names" in page:
            item = {"names": page["names"], **item}
        yield f"{where}, item {number}", item, items is bugs


def _record(where: str, item: Any, source: Source, in_bugzilla_reply: bool) -> Record:
    if not isinstance(item, dict):
        raise ValueError(f"a report must be a JSON object, not {shown(item)}")
    if isinstance(item.get("fields"), dict):
        return trackers.jira(where, item, source)
    if item.keys() >= {"number", "title"} and item.keys() & {"createdAt", "stateReason"}:
        raise ExportError(
            f"{source.name}: GitHub's format is not read: convert it to JSON Lines with the keys"
            " id, created, summary and description"
        )
    if "created" not in item and (in_bugzilla_reply or item.keys() & _BUGZILLA_KEYS):
        return trackers.bugzilla(where, item, source)
    if "id" not in item and (item.get("error") or item.get("errorMessages")):
        said = item.get("message") or item.get("errorMessages")
        raise ValueError(f"this is the tracker's error reply, {shown(said)}: export again")
    fields = item if item.keys() <= FIELDS else _own_fields(item, source)
    if not fields:
        raise ValueError("this JSON holds no report: it has none of id, created and summary")
    return Record(where, fields, verbatim=True)


def _own_fields(item: dict[str, Any], source: Source) -> dict[str, Any]:
    fields = {}
    for key, value in item.items():
        name = meaning(key)
        if name in FIELDS and (name == key or name not in item):
            fields[name] = value
        else:
            source.leave_out(key)
    return fields
