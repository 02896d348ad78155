"""A row of Jira's CSV export, which repeats a header once for each of its values."""

import re
from collections import defaultdict
from collections.abc import Iterator

from adapters.exports import trackers
from adapters.exports.csv_text import Header
from adapters.exports.names import plain
from adapters.exports.record import Record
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
}
_LINK = re.compile(r"(inward|outward)issuelink(.*)")
_FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")


def is_jira(header: Header) -> bool:
    """Someone's own table may say "Issue key" too, but Jira calls no column as the others."""
    names = set(map(plain, header))
    keyed = "issuekey" in names or names >= {"issueid", "issuetype"}
    return keyed and not names & {"title", "severity", "product", "component", "duplicateof"}


class JiraTable:
    """Reads the rows of Jira's CSV export."""

    def __init__(self, header: Header, source: Source) -> None:
        self._source = source
        renamed = {plain(title): name for title, name in source.options.columns.items()}
        self._header = [
            _HEADER_OF.get(renamed[title], renamed[title]) if title in renamed else title
            for title in map(plain, header)
        ]
        self._created_is_rough = renamed.get("updated") == "created"
        if "securitylevel" not in self._header:
            source.notes.add("without a Security Level column, restricted issues cannot be told")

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
            fields["resolution"] = None if resolution == "Unresolved" else resolution
        if first.get("status"):
            done = fields.get("resolution") or first.get("statuscategory") == "Done"
            category = {"key": "done" if done else None}
            fields["status"] = {"name": first["status"], "statusCategory": category}
        if first.get("projectkey"):
            fields["project"] = {"key": first["projectkey"]}
        if "securitylevel" in first:
            fields["security"] = first["securitylevel"] and {"name": first["securitylevel"]}
        if "comment" in cells:
            fields["comment"] = {"comments": [self._comment(cell) for cell in cells["comment"]]}
        if any(map(_LINK.match, cells)):
            fields["issuelinks"] = list(_links(cells))
        return fields

    def _comment(self, cell: str) -> Json:
        time, _, rest = cell.partition(";")
        author = {"name": rest.partition(";")[0]}
        return {"created": self._source.times.iso(time, "a comment's time"), "author": author}


def _links(cells: dict[str, list[str]]) -> Iterator[Json]:
    for title, keys in cells.items():
        if link := _LINK.match(title):
            yield from ({"type": {"name": link[2]}, f"{link[1]}Issue": {"id": key}} for key in keys)
