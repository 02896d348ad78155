"""An issue's changelog as a report's history."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from adapters.jira.values import Json, account, choices, moment, text
from adapters.report import TRACKED_FIELDS, Change

_PLAIN = {name: name for name in ("summary", "description", "priority", "status", "resolution")}
_PLAIN["issuetype"] = "type"
_LISTS = {"component": "components", "version": "versions"}  # ours and the changelog's -> the id


@dataclass(frozen=True)
class Field:
    """Cloud's changelog gives a field's id, and Data Center's only its name."""

    id: str
    name: str

    def is_changed_by(self, item: Json) -> bool:
        if "fieldId" in item:
            return bool(item["fieldId"] == self.id)
        same_kind = _is_custom(item) == self.id.startswith("customfield_")
        return same_kind and _name(item) in (self.id, self.name.casefold())


def history(issue: Json, severity: Field) -> tuple[Change, ...]:
    """Oldest first. It is worked out newest first, since lists are known only as they are now."""
    lists = {field: choices(issue["fields"].get(id)) for field, id in _LISTS.items()}
    entries = sorted(
        issue["changelog"]["histories"],
        key=lambda entry: (moment(entry["created"]), int(entry.get("id", 0))),
        reverse=True,
    )
    changes = [
        Change(
            time=moment(entry["created"]),
            who=account(entry.get("author")),
            field=field,
            old=text(old),
            new=text(new),
        )
        for entry in entries
        for field, (old, new) in reversed(_undo(entry["items"], lists, severity).items())
    ]
    return tuple(reversed(changes))


def keys_linked_by(issue: Json, accounts: Collection[str]) -> set[str]:
    """The keys of the issues that these accounts, and nobody else, linked the issue to."""
    links = [
        (item["to"], account(entry.get("author")))
        for entry in (issue.get("changelog") or {}).get("histories", ())
        for item in entry["items"]
        if _name(item) == "link" and item.get("to")
    ]
    by_others = {key for key, by in links if by not in accounts}
    return {key for key, _ in links} - by_others


def _undo(
    items: list[Json], lists: dict[str, set[str]], severity: Field
) -> dict[str, tuple[str | None, str | None]]:
    """Each field's old and new value in one edit. Leaves `lists` as they were before it."""
    edits: dict[str, tuple[str | None, str | None]] = {}
    for item in items:
        field = _name(item)
        if field in lists and not _is_custom(item):
            new = edits[field][1] if field in edits else min(lists[field], default=None)
            lists[field] = lists[field] - {item.get("toString")} | choices([item.get("fromString")])
            edits[field] = (min(lists[field], default=None), new)
        else:
            edits.update(_edits(item, severity))
    return edits


def _edits(item: Json, severity: Field) -> Iterator[tuple[str, tuple[str | None, str | None]]]:
    name, custom = _name(item), _is_custom(item)
    old, new = item.get("fromString") or None, item.get("toString") or None
    if is_severity := severity.is_changed_by(item):
        yield "severity", (old, new)
    if not custom and name in _PLAIN:
        yield _PLAIN[name], (old, new)
    elif not custom and name == "assignee":
        yield name, (account({"key": item.get("from")}), account({"key": item.get("to")}))
    elif not custom and name == "key":  # a move; its "project" item has names, not keys
        yield "product", (old and old.rpartition("-")[0], new and new.rpartition("-")[0])
    elif not is_severity:
        # Without its values, which may quote a deleted comment or name a secured issue.
        yield f"custom {name}" if name in TRACKED_FIELDS else name, (None, None)


def _name(item: Json) -> str:
    return str(item.get("field", "")).casefold()


def _is_custom(item: Json) -> bool:
    return item.get("fieldtype") == "custom"
