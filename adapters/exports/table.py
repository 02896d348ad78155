"""A row of Bugzilla's `buglist.cgi`, or of a table that someone made."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from adapters.bugzilla.fields import whiteboard_tags
from adapters.exports.csv_text import Header
from adapters.exports.names import meaning, plain
from adapters.exports.record import Record
from adapters.exports.source import Source

# Here an empty cell says "none". Anywhere else it says nothing, and erases nothing.
_STATE = ("resolution", "resolved", "assignee", "duplicate_of")
_NOTHING = {"", "-", "--", "---", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "none", "null"}
_NOTHING |= {"unresolved", "unassigned"}
_CHOICES = ("product", "component", "type", "severity", "priority", "status", "resolution")
_OPEN = {"new", "unconfirmed", "confirmed", "assigned", "reopened", "open", "inprogress", "todo"}
_LISTS = ("labels", "links", "groups", "comments", "history")


class Table:
    """Maps the columns of a CSV file to the fields of reports."""

    def __init__(self, header: Header, source: Source) -> None:
        self._source, self._width = source, len(header)
        self._spellings: dict[tuple[str, str], str] = {}
        self._from_bugzilla = any(name in ("bug_id", "Bug ID") for name in header)
        self._columns: dict[str, list[int]] = defaultdict(list)
        severity = plain(source.options.tracker.severity_field.removeprefix("cf_"))
        for place, title in enumerate(header):
            if name := source.column(title):
                self._columns[name].append(place)
            elif title and not self._from_bugzilla:
                source.leave_out(title, "`import --column HEADER=FIELD` names its field, if any")
        for name, places in self._columns.items():
            asked = [p for p in places if plain(header[p]) in map(plain, source.options.columns)]
            exact = [p for p in places if plain(header[p]) == plain(name)]
            self._columns[name] = places if name in _LISTS else asked or exact or places
        if severity and severity != "severity":
            self._columns["severity"] = [
                p for p, title in enumerate(header) if plain(title.removeprefix("cf_")) == severity
            ]
        # The last change, standing in for a missing filing time, must not replace the true one.
        self._rough = frozenset({"labels", "links"}) | {
            "created" for p in self._columns.get("created", ()) if meaning(header[p]) == "updated"
        }
        if self._from_bugzilla and not self._columns.keys() & {"groups", "restricted"}:
            source.notes.add("Bugzilla's CSV does not mark restricted bugs: export it logged out")

    def record(self, where: str, row: list[str]) -> Record:
        if self._from_bugzilla and len(row) < self._width and "resolution" in self._columns:
            raise ValueError(f"{len(row)} cells under {self._width} headers: the row is cut off")
        fields = dict(self._values(row))
        for name in _CHOICES:  # typed as "Major" here and "major" there, it is one level
            if choice := fields.get(name):
                fields[name] = self._spellings.setdefault((name, choice.lower()), choice)
        if whiteboard := fields.pop("whiteboard", None):
            fields["labels"] = [*fields.get("labels", ()), *whiteboard_tags(whiteboard)]
        if groups := fields.pop("groups", None):
            readable = self._source.options.tracker.readable_groups
            if any(group not in readable for group in groups):
                fields["restricted"] = True
        is_open = plain(fields.get("status") or "") in _OPEN and not fields.get("resolution")
        if is_open and fields.get("resolved"):  # left over from before it was reopened
            fields["resolved"] = None
            self._source.notes.add("closing times of reports with an open status were left out")
        if "key" in fields:
            fields.setdefault("id", fields["key"])
        updated = self._source.times.parse_any(fields.pop("updated", None), "updated")
        rough = self._rough
        if fields.get("resolution") and not fields.get("resolved") and updated:
            fields["resolved"], rough = updated, rough | {"resolved"}
        return Record(where, fields, from_table=True, rough=rough, updated=updated)

    def _values(self, row: list[str]) -> Iterator[tuple[str, Any]]:
        for name, places in self._columns.items():
            cells = list(dict.fromkeys(row[place] for place in places if place < len(row)))
            may_be_blank = name in (*_STATE, *_LISTS, "restricted", "updated")
            filled = [c for c in cells if c and not (may_be_blank and c.lower() in _NOTHING)]
            if name in _LISTS and filled:
                if items := [item for cell in filled for item in self._items(name, cell)]:
                    yield name, items
            elif len(filled) > 1:
                raise ValueError(f"{name} has several columns, and they differ: remove one")
            elif filled or (cells and name in _STATE):
                yield name, filled[0] if filled else None

    def _items(self, name: str, cell: str) -> list[Any]:
        if re.match(r'\[\s*["{\]\d]', cell) and cell.endswith("]"):
            try:
                return msgspec.json.decode(cell, type=list[Any])
            except (ValueError, RecursionError):
                raise ValueError(f"{name} is not a valid JSON list") from None
        if name in ("comments", "history"):
            self._source.leave_out(name, "it is not a JSON list")
            return []
        return [item.strip() for item in re.split("[,;]", cell) if item.strip()]
