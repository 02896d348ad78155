"""Bugzilla's JSON as the fields of a `Report`, for live replies and saved ones alike."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from adapters.markup import is_signed
from adapters.report import FLAG, TRACKED_FIELDS, Change, Comment
from adapters.tracker import MAX_DESCRIPTION

Json = Mapping[str, Any]

# Report field -> its name in the REST API. Severity's is a setting.
NAMES = {
    "summary": "summary",
    "product": "product",
    "component": "component",
    "type": "type",
    "reporter": "creator",
    "priority": "priority",
    "version": "version",
    "platform": "platform",
    "os": "op_sys",
    "status": "status",
    "resolution": "resolution",
    "assignee": "assigned_to",
    "duplicate_of": "dupe_of",
}
# Column names, which some versions give in the history -> their names in the REST API.
COLUMNS = {
    "short_desc": "summary",
    "bug_type": "type",
    "bug_severity": "severity",
    "bug_status": "status",
    "rep_platform": "platform",
    "status_whiteboard": "whiteboard",
}
# What a search must ask for. A server drops the names that it does not know.
WANTED = (
    *("id", "creation_time", "last_change_time", "groups", "keywords", "whiteboard"),
    *("see_also", "depends_on", "blocks", *NAMES.values()),
)


def report_fields(
    bug: Json,
    *,
    severity_field: str = "severity",
    readable_groups: Collection[str] = (),
    site: str | None = None,
) -> dict[str, Any]:
    """The Report fields that `bug` carries. Its `comments` and `history` are lists, if present.

    `site` is the tracker's address, which tells its own see-also links from those to others.
    """
    names = {**NAMES, "severity": severity_field}
    fields: dict[str, Any] = {
        ours: _value(bug, name) for ours, name in names.items() if name in bug
    }
    fields["id"] = str(bug["id"])
    if "summary" in fields:
        fields["summary"] = fields["summary"] or ""
    if "creation_time" in bug:
        fields["created"] = parse_time(bug["creation_time"])
    if "groups" in bug:
        fields["restricted"] = is_restricted(bug, readable_groups)
    if "keywords" in bug or "whiteboard" in bug:
        fields["labels"] = (*bug.get("keywords", ()), *whiteboard_tags(bug.get("whiteboard") or ""))
    if bug.keys() & {"see_also", "depends_on", "blocks"}:
        linked = [*see_also(bug, site), *bug.get("depends_on", ()), *bug.get("blocks", ())]
        fields["links"] = tuple(dict.fromkeys(map(str, linked)))
    if "description" in bug:
        fields["description"] = _description(bug["description"])
    if "comments" in bug:
        fields.update(_discussion(bug["comments"]))
    if "history" in bug:
        changes = _changes(bug["history"], names)
        fields["history"] = tuple(sorted(changes, key=lambda change: change.time))
    if "resolution" in bug:
        fields["resolved"] = _closing_time(bug, fields) if fields["resolution"] else None
    return fields


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def is_restricted(bug: Json, readable_groups: Collection[str]) -> bool:
    """Being visible does not mean public: the bot may be in the group, or on the CC list."""
    return any(group not in readable_groups for group in bug["groups"])


def whiteboard_tags(whiteboard: str) -> list[str]:
    """Each `[tag]` without its brackets, and each word outside brackets."""
    found = re.findall(r"\[([^\[\]]+)\]|([^\s,\[\]]+)", whiteboard)
    return [tag or word for tag, word in found]


def see_also(bug: Json, site: str | None) -> dict[str, str]:
    """The bug's see-also links into the same tracker: id -> URL as stored."""
    if not site:
        return {}
    local = re.escape(site.partition("://")[2].rstrip("/")) + r"/show_bug\.cgi\?id=(\d+)"
    matches = (re.fullmatch(f"https?://{local}", url) for url in bug.get("see_also", ()))
    return {match[1]: match[0] for match in matches if match}


def is_public(comment: Json) -> bool:
    return not (comment.get("is_private") or comment.get("private_groups"))


def who_spoke(comments: list[Json]) -> tuple[Comment, ...]:
    """The authors and times of these comments, without the description's."""
    later = (
        Comment(
            author=c.get("creator"),
            time=parse_time(c.get("creation_time") or c["time"]),
            by_bot=is_signed(c.get("text")),
        )
        for c in comments
        if c["count"] != 0
    )
    return tuple(sorted(later, key=lambda comment: comment.time))


def _value(bug: Json, name: str) -> str | None:
    # Red Hat has been seen to put a display name where the login belongs, and lists components.
    value = (bug.get(f"{name}_detail") or {}).get("name") or bug[name]
    if isinstance(value, list):
        value = value[0] if value else None
    return str(value) if value else None


def _description(text: str | None) -> str | None:
    return text[:MAX_DESCRIPTION] if text else None


def _discussion(comments: list[Json]) -> dict[str, Any]:
    """The description is comment 0, which is not the first one sent if it is private."""
    public = list(filter(is_public, comments))
    first: Json = next((comment for comment in public if comment["count"] == 0), {})
    # Mozilla's `text` has the words "Created attachment..." put in front.
    description = _description(first.get("raw_text", first.get("text")))
    return {"description": description, "comments": who_spoke(public)}


def _changes(history: list[Json], names: Mapping[str, str]) -> Iterator[Change]:
    for entry in history:
        time, who = parse_time(entry["when"]), entry.get("who")
        for change in entry["changes"]:
            name = COLUMNS.get(change["field_name"], change["field_name"])
            tracked = [ours for ours in names if names[ours] == name and ours in TRACKED_FIELDS]
            old, new = change.get("removed") or None, change.get("added") or None
            for field in tracked:
                yield Change(time=time, who=who, field=field, old=old, new=new)
            if name == "flagtypes.name" and (_info_flag(old) or _info_flag(new)):
                yield Change(
                    time=time, who=who, field=FLAG, old=_info_flag(old), new=_info_flag(new)
                )
            elif not tracked:
                # Its values may be private. A displaced `severity` must not pass for ours.
                field = f"bug_{name}" if name in TRACKED_FIELDS else name
                yield Change(time=time, who=who, field=field)


def _info_flag(flags: str | None) -> str | None:
    """Find a request such as "needinfo?". Its requestee and other flags may be private."""
    found = re.search(r"(?:^|,)\s*([\w.-]*info[\w.-]*\?)", flags or "", re.IGNORECASE)
    return found[1] if found else None


def _closing_time(bug: Json, fields: Json) -> datetime | None:
    history: tuple[Change, ...] = fields.get("history", ())
    if closings := [change for change in history if change.field == "resolution" and change.new]:
        return closings[-1].time
    stated = bug.get("cf_last_resolved") or bug.get("cf_last_closed") or bug.get("last_change_time")
    return parse_time(stated) if stated else None
