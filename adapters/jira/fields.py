"""An issue's JSON as the fields of a `Report`: API v2 or v3, Cloud or Data Center."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any

from adapters.jira.changelog import Field, history, keys_linked_by
from adapters.jira.closing import implied_closing, means_duplicate
from adapters.jira.names import Names, with_one_name_each
from adapters.jira.values import Json, account, choice, choices, moment, text
from adapters.markup import is_signed
from adapters.report import Change, Comment

INTERNAL = "sd.public.comment"  # the comment property by which Service Management hides one
_EMBEDDED_CHANGES = (40, 100)  # the most that Cloud puts in a search, and in one issue

# Jira's field -> ours, and how to read it. Of several components or versions, the first by name.
_DIRECT: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "created": ("created", lambda value: value and moment(value)),
    "summary": ("summary", lambda value: text(value) or ""),
    "description": ("description", text),
    "project": ("product", lambda value: value and value.get("key")),
    "components": ("component", choice),
    "versions": ("version", choice),
    "issuetype": ("type", choice),
    "reporter": ("reporter", account),
    "assignee": ("assignee", account),
    "priority": ("priority", choice),
    "status": ("status", choice),
    "resolution": ("resolution", choice),
    "labels": ("labels", lambda value: tuple(sorted(choices(value)))),
}
ACCESS_FIELDS = ("project", "security", "issuerestriction")
READ_FIELDS = (
    *_DIRECT,
    *("security", "issuerestriction", "comment", "issuelinks", "creator"),
    *("updated", "resolutiondate", "statuscategorychangedate"),
)


def report_fields(
    issue: Json,
    *,
    severity_field: str = "",
    readable_groups: Collection[str] = (),
    own_account: str | None = None,
    names: Names | None = None,
) -> dict[str, Any]:
    """Only the fields that the JSON carries.

    `severity_field` is a field's id, or its name if the issue comes with `names`. A duplicate
    link that the bot added counts only once the issue is resolved as a duplicate.
    """
    issue = with_one_name_each(issue, names or {})
    fields = issue["fields"]
    found = {name: read(fields[id]) for id, (name, read) in _DIRECT.items() if id in fields}
    found["id"] = str(issue["id"])
    if "components" in fields:
        found["other_components"] = tuple(sorted(choices(fields["components"]))[1:])
    if "key" in issue:
        found["key"] = issue["key"]
    if (creator := account(fields.get("creator"))) and creator != found.get("reporter"):
        found["filed_by"] = creator
    severity = _field(severity_field or "priority", issue.get("names") or {})
    if severity.id in fields:
        found["severity"] = choice(fields[severity.id])
    if "security" in fields or "issuerestriction" in fields:
        found["restricted"] = is_restricted(issue, readable_groups)
    if fields.get("comment") is not None:
        thread = fields["comment"]["comments"]
        found["comments"] = who_spoke(c for c in thread if is_public(c, readable_groups))
    # Part of a changelog would rewind the report to a state that it never had.
    if issue.get("changelog") and not is_partial(issue["changelog"]):
        found["history"] = history(issue, severity)
    if "status" in fields or "resolutiondate" in fields:
        found["resolved"] = _resolved(fields, found.get("history", ()))
    if "issuelinks" in fields:
        links = fields["issuelinks"] or ()
        found["links"] = tuple(dict.fromkeys(str(other_end(link)["id"]) for link in links))
        signers = {comment.author for comment in found.get("comments", ()) if comment.by_bot}
        found["duplicate_of"] = _original(issue, set(filter(None, {own_account, *signers})))
    # Where an export leaves the field out, the issue may well have a resolution.
    if found.get("resolved") and "resolution" in found and not found["resolution"]:
        found |= implied_closing(found)
    return found


def is_restricted(issue: Json, readable_groups: Collection[str]) -> bool:
    """Whether it has a security level, or is limited to roles in a team-managed project."""
    level = issue["fields"].get("security")
    roles = (issue["fields"].get("issuerestriction") or {}).get("issuerestrictions") or {}
    return any(roles.values()) or bool(level and level.get("name") not in readable_groups)


def is_internal(comment: Json) -> bool:
    """Whether Service Management hides it from customers. Only Cloud has `jsdPublic`."""
    flags = [p.get("value") or {} for p in comment.get("properties") or () if p["key"] == INTERNAL]
    flagged = any(flag.get("internal") in (True, "true") for flag in flags)
    return not comment.get("jsdPublic", not flagged)


def who_spoke(comments: Iterable[Json]) -> tuple[Comment, ...]:
    found = (
        Comment(
            author=account(c.get("author")),
            time=moment(c["created"]),
            by_bot=is_signed(text(c.get("body"))),
        )
        for c in comments
    )
    return tuple(sorted(found, key=lambda comment: comment.time))


def is_cut_short(page: Json, key: str) -> bool:
    return bool(len(page[key]) < page.get("total", 0))


def is_partial(changelog: Json) -> bool:
    """Tell whether entries may be missing. By Cloud's spec, `total` counts only the page."""
    entries = changelog["histories"]
    full_page = "total" in changelog and len(entries) in _EMBEDDED_CHANGES
    on_cloud = (
        "accountId" in (entry.get("author") or {}) or any("fieldId" in i for i in entry["items"])
        for entry in entries
    )
    return is_cut_short(changelog, "histories") or (full_page and any(on_cloud))


def other_end(link: Json) -> Json:
    end: Json = link.get("outwardIssue") or link["inwardIssue"]
    return end


def _field(wanted: str, names: dict[str, str]) -> Field:
    for id, name in names.items():
        if wanted == id or (wanted not in names and wanted.casefold() == name.casefold()):
            return Field(id, name)
    return Field(wanted.casefold(), wanted)


def is_public(comment: Json, readable_groups: Collection[str]) -> bool:
    limit = comment.get("visibility")
    return not is_internal(comment) and (not limit or limit.get("value") in readable_groups)


def _resolved(fields: Json, changes: Collection[Change]) -> datetime | None:
    """Many workflows close an issue without a resolution, and so without a resolution date."""
    if fields.get("resolutiondate") and fields.get("resolution", True):
        return moment(fields["resolutiondate"])
    if ((fields.get("status") or {}).get("statusCategory") or {}).get("key") != "done":
        return None
    if fields.get("statuscategorychangedate"):
        return moment(fields["statuscategorychangedate"])
    if transitions := [change.time for change in changes if change.field == "status"]:
        return transitions[-1]
    latest = fields.get("updated") or fields.get("created")
    return moment(latest) if latest else None


def _original(issue: Json, bots: Collection[str]) -> str | None:
    """A link shows only its other end: the duplicate is the one that has an `outwardIssue`."""
    fields = issue["fields"]
    confirmed = means_duplicate(choice(fields.get("resolution")))
    own = set() if confirmed else keys_linked_by(issue, bots)
    for link in fields["issuelinks"] or ():
        kind = f"{link['type'].get('name')} {link['type'].get('outward')}"
        original = link.get("outwardIssue")
        if means_duplicate(kind) and original and original.get("key") not in own:
            return str(original["id"])
    return None
