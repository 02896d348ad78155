"""A row of Jira's CSV export, which repeats a header once for each of its values."""

import re
from collections import defaultdict
from collections.abc import Iterator

from adapters.exports import trackers
from adapters.exports.csv_text import Header
from adapters.exports.jira_words import DONE, UNRESOLVED, in_english, is_read
from adapters.exports.names import meaning, plain
from adapters.exports.record import Record, shown
from adapters.exports.source import Source
from adapters.exports.trackers import Json

# By `plain` header, which makes Data Center's "Component/s" and Cloud's "Components" one.
_TEXTS = ("summary", "description", "issuetype", "priority")
_LISTS = {"components": "components", "affectsversions": "versions", "labels": "labels"}
_TIMES = {
    "created": "created",
    "updated": "updated",
    "resolved": "resolutiondate",
    "statuscategorychanged": "statuscategorychangedate",
}
_HEADER_OF = {
    "id": "issueid",
    "key": "issuekey",
    "type": "issuetype",
    "product": "projectkey",
    "component": "components",
    "version": "affectsversions",
    "severity": "priority",
    "comments": "comment",
    "duplicate_of": "outwardissuelinkduplicate",
    "links": "outwardissuelinkrelates",
    **dict.fromkeys(("security_level", "groups", "restricted"), "securitylevel"),
}
_WANTED = (
    *("description", "priority", "status", "resolution", "resolved", "assignee", "reporter"),
    *("component", "duplicate_of", "security_level"),
)
_SHOWN = 8
_NO_LEVEL = ("", "false", "no", "0")
_LINK = re.compile(r"(inward|outward)issuelink(.*)")
_FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")


def is_jira(header: Header, source: Source) -> bool:
    """Someone's own table may say "Issue key" too, but Jira calls no column as the others."""
    written, names = set(map(in_english, header)), set(_names(header, source))
    if "issuekey" in written or written >= {"issueid", "issuetype"}:
        return not written & {"title", "severity", "product", "component", "duplicateof"}
    # With less to go by, no column may be lost that another table would have read.
    likely = "issuekey" in names or written >= {"issueid", "priority"}
    return likely and all(is_read(name) for name in names if meaning(name))


def _names(header: Header, source: Source) -> list[str]:
    named = {plain(title): field for title, field in source.options.columns.items()}
    return [
        _HEADER_OF.get(field, field) if (field := named.get(plain(title))) else in_english(title)
        for title in header
    ]


class JiraTable:
    """Reads the rows of Jira's CSV export."""

    def __init__(self, header: Header, source: Source) -> None:
        self._source = source
        self._header = _names(header, source)
        self._created_is_rough = ("updated", "created") in zip(
            map(in_english, header), self._header, strict=True
        )
        if "securitylevel" not in self._header:
            source.notes.add(
                "without a Security Level column, restricted issues cannot be told: if it has"
                " another name, give that with `import --column HEADER=security_level`"
            )
        self._note_unknown(header)

    def _note_unknown(self, header: Header) -> None:
        """In English, an unread column is one that the bot has no use for."""
        pairs = list(zip(header, self._header, strict=True))
        unknown = list(dict.fromkeys(title for title, name in pairs if title and not is_read(name)))
        if unknown and any(plain(title) != name for title, name in pairs):
            more = f" and {len(unknown) - _SHOWN} more" if len(unknown) > _SHOWN else ""
            missing = [
                field for field in _WANTED if _HEADER_OF.get(field, field) not in self._header
            ]
            if missing:
                self._source.notes.add(
                    f"no column was found for {', '.join(missing)}, and these headers are not"
                    f" known: {', '.join(map(shown, unknown[:_SHOWN]))}{more}. Name any that"
                    " holds one with `import --column HEADER=FIELD`"
                )

    def record(self, where: str, row: list[str]) -> Record:
        if len(row) < len(self._header) and any(self._header[len(row) :]):
            raise ValueError(f"{len(row)} cells under {len(self._header)} headers: it is cut off")
        cells: dict[str, list[str]] = defaultdict(list)
        for title, cell in zip(self._header, row, strict=False):
            cells[title].extend([_FORMULA_GUARD.sub("", cell)] if cell else [])
        first = {title: values[0] if values else None for title, values in cells.items()}
        fields = self._fields(cells, first)
        wanted = self._source.options.tracker.severity_field
        if severity := first.get(f"customfield{plain(wanted)}"):
            fields[wanted.casefold()] = severity
        issue = {name: first[f"issue{name}"] for name in ("id", "key") if cells.get(f"issue{name}")}
        rough = ["labels", "links", "comments", *["created"] * self._created_is_rough]
        found = trackers.jira(where, {**issue, "fields": fields}, self._source, rough)
        if "outwardissuelinkduplicate" not in cells and not found.fields.get("duplicate_of"):
            found.fields.pop("duplicate_of", None)
        found.from_table, found.aliases = True, not cells.keys() & {"assigneeid", "reporterid"}
        return found

    def _fields(self, cells: dict[str, list[str]], first: dict[str, str | None]) -> Json:
        iso = self._source.times.iso
        fields: Json = {title: first[title] for title in _TEXTS if first.get(title)}
        fields |= {id: cells[title] for title, id in _LISTS.items() if cells.get(title)}
        fields |= {id: iso(first[title], title) for title, id in _TIMES.items() if first.get(title)}
        for role in ("assignee", "reporter"):
            name = first.get(f"{role}id") or first.get(role)
            if name or (role == "assignee" and role in first):
                fields[role] = None if name == "Unassigned" else {"name": name}
        if "resolution" in first:
            resolution = first["resolution"]
            fields["resolution"] = None if plain(resolution or "") in UNRESOLVED else resolution
        if first.get("status"):
            stage = first.get("statuscategory") or first["status"] or ""
            done = fields.get("resolution") or plain(stage) in DONE
            category = {"key": "done" if done else None}
            fields["status"] = {"name": first["status"], "statusCategory": category}
        if first.get("projectkey"):
            fields["project"] = {"key": first["projectkey"]}
        if "securitylevel" in first:
            level = first["securitylevel"] or ""
            fields["security"] = None if level.lower() in _NO_LEVEL else {"name": level}
        if "comment" in cells:
            fields["comment"] = {"comments": list(self._comments(cells["comment"]))}
        if any(map(_LINK.match, cells)):
            fields["issuelinks"] = list(_links(cells))
        return fields

    def _comments(self, cells: list[str]) -> Iterator[Json]:
        """Jira writes "time;author;text", but people type into the column too."""
        for cell in cells:
            time, _, rest = cell.partition(";")
            try:
                created = self._source.times.iso(time, "a comment's time")
            except ValueError:
                self._source.notes.add("comments without a time were left out")
            else:
                yield {"created": created, "author": {"name": rest.partition(";")[0]}}


def _links(cells: dict[str, list[str]]) -> Iterator[Json]:
    for title, keys in cells.items():
        if link := _LINK.match(title):
            yield from ({"type": {"name": link[2]}, f"{link[1]}Issue": {"id": key}} for key in keys)
