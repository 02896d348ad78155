"""Records from a tracker's JSON, by the mapping that its live adapter uses.

The readers of Jira's CSV and of both trackers' XML first give their reports that shape.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from adapters.bugzilla import fields as bugzilla_fields
from adapters.exports.record import Record
from adapters.exports.source import Source
from adapters.jira import fields as jira_fields

Json = dict[str, Any]

_ACCOUNT_KEYS = {"accountId", "key", "name"}
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, OSError)


def bugzilla(where: str, bug: Json, source: Source, site: str | None = None) -> Record:
    if not bug.get("id"):
        raise ValueError("id is missing")
    settings = source.options.tracker
    read = partial(
        bugzilla_fields.report_fields,
        severity_field=settings.severity_field or "severity",
        readable_groups=settings.readable_groups,
        site=site or settings.url,
    )
    if isinstance(bug.get("comments"), list):
        bug["comments"] = [_counted(comment) for comment in bug["comments"]]
    fields = _mapped(read, bug, ((name, {"id": 1, name: bug[name]}) for name in bug))
    rough = {"links"}
    if "history" not in bug:
        rough.add("resolved")  # it is the last change, which may be long after the closing
    if not bug.keys() >= {"keywords", "whiteboard"}:
        rough.add("labels")
    updated = source.times.parse_any(bug.get("last_change_time"), "last_change_time")
    return Record(where, fields, rough=frozenset(rough), updated=updated)


def jira(where: str, issue: Json, source: Source, rough: Iterable[str] = ()) -> Record:
    if not (id := issue.get("id") or issue.get("key")):
        raise ValueError("the issue has neither an id nor a key")
    settings, given = source.options.tracker, issue["fields"]
    # Some tools keep only the name that a person is shown by.
    people = (given.get(role) for role in ("assignee", "reporter"))
    unnamed = [p for p in people if isinstance(p, dict) and not p.keys() & _ACCOUNT_KEYS]
    for person in unnamed:
        person["name"] = person.get("displayName")
    read = partial(
        jira_fields.report_fields,
        severity_field=settings.severity_field,
        readable_groups=settings.readable_groups,
    )
    parts = [(name, {"id": id, "fields": {name: given[name]}}) for name in given]
    parts.append(("changelog", {"id": id, "fields": {}, "changelog": issue.get("changelog")}))
    fields = _mapped(read, {**issue, "id": id}, parts)
    if "product" not in fields and "-" in str(issue.get("key")):
        fields["product"] = str(issue["key"]).rpartition("-")[0]
    rough = set(rough)
    if not given.get("resolutiondate"):
        rough.add("resolved")
    if "comments" in fields and jira_fields.is_cut_short(given["comment"], "comments"):
        rough.add("comments")
    updated = source.times.parse_any(given.get("updated"), "updated")
    return Record(where, fields, rough=frozenset(rough), updated=updated, aliases=bool(unnamed))


def _counted(comment: Any) -> Json:
    """Its count alone tells the description from the other comments."""
    try:
        return {**comment, "count": int(comment["count"])}
    except _MISSHAPEN:
        raise ValueError("comments has an entry whose count is not a number") from None


def _mapped(read: Callable[[Json], Json], whole: Json, parts: Iterable[tuple[str, Json]]) -> Json:
    """The mapping trusts its input. Where it fails, each field is tried alone, to name the one."""
    try:
        return read(whole)
    except _MISSHAPEN:
        name = next((name for name, part in parts if _fails(read, part)), "a field")
        raise ValueError(f"{name} is not as the tracker's API writes it") from None


def _fails(read: Callable[[Json], Json], part: Json) -> bool:
    try:
        read(part)
    except _MISSHAPEN:
        return True
    return False
