"""Stores exports in the history, each file whole or not at all."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from adapters.exports import BadRecord, ExportError, Options, Record, read_records
from adapters.exports.merging import merged
from adapters.report import Report
from triagebot.ingest.backfill import Backfill
from triagebot.ingest.places import ImportedRenames
from triagebot.storage.history import History
from triagebot.storage.visibility import description_of
from triagebot.terminal import progress

_BAD_ROWS_SHOWN = 20


@dataclass
class Imported:
    """What one file brought."""

    counts: Counter[str] = field(default_factory=Counter)
    notes: set[str] = field(default_factory=set)
    bad: list[str] = field(default_factory=list)  # the first few
    withdrawn: list[str] = field(default_factory=list)  # ids that were stored, and are restricted
    latest: datetime | None = None  # the last event in the file, so the export is no older

    def __str__(self) -> str:
        counts = self.counts
        reasons = [why for why in ("bad", "restricted", "not found") if counts[why]]
        line = ", ".join(f"{counts[what]:,} {what}" for what in ("added", "updated", "unchanged"))
        line += f", {sum(counts[why] for why in reasons):,} skipped"
        why = ", ".join(f"{counts[why]:,} {why}" for why in reasons)
        return f"{line} ({why})" if why else line


class Importer:
    """Merges export files into the history."""

    def __init__(self, history: History, options: Options, *, skip_bad: bool = False) -> None:
        self._history, self._options, self._skip_bad = history, options, skip_bad
        self._new_keys = False  # older reports may link to them
        self._renames = ImportedRenames(history)

    def import_file(self, path: Path) -> Imported:
        result, self._new_keys = Imported(), False
        with self._history.transaction():
            revision, self._renames = self._history.revision, ImportedRenames(self._history)
            result.counts.update(self._history.store(self._reports(path, result)))
            _join_keys(self._history, since_revision=0 if self._new_keys else revision)
            if result.counts["added"] or result.counts["updated"]:
                Backfill(self._history).mark_stale(result.latest)
            for rename in self._renames.finish():
                result.notes.add(f'the component "{rename.old}" is now called "{rename.new}"')
        if result.withdrawn:
            self._history.scrub()
        return result

    def _reports(self, path: Path, result: Imported) -> Iterator[Report]:
        seen = set()
        for record in progress(read_records(path, self._options, result.notes), "Importing"):
            try:
                if isinstance(record, BadRecord):
                    raise record
                report = self._report(record, result)
            except BadRecord as error:
                if not self._skip_bad:
                    hint = "Nothing was stored from this file; --skip-bad leaves such rows out"
                    raise ExportError(f"{error}. {hint}") from None
                result.counts["bad"] += 1
                result.bad += [str(error)][: _BAD_ROWS_SHOWN - len(result.bad)]
                continue
            if report:
                if report.id in seen:
                    result.notes.add("some ids occur twice: the later row updated the earlier")
                seen.add(report.id)
                result.latest = max(filter(None, (result.latest, *_times(record))), default=None)
                yield report

    def _report(self, record: Record, result: Imported) -> Report | None:
        if not record.fields:
            result.counts["not found"] += 1
            return None
        id, key = record.fields.get("id") or "", record.fields.get("key")
        stored = self._history.find(id) or (self._history.get(key) if key else None)
        if self._is_restricted(record, stored):
            result.counts["restricted"] += 1
            result.withdrawn += self._history.purge([stored.id] if stored else [])
            return None
        if description_of(stored.id if stored else id) in self._history.withheld:
            record.fields.pop("description", None)
        if stored and stored.key:
            self._name_by_id(record.fields)
        fields = merged(stored, record)
        if stored and stored.id == key != id:  # until now it was known only by its key
            self._history.purge([stored.id])
            fields["id"] = id
            result.counts.update(added=-1, updated=1)
        if fields.get("created") is None and self._options.created:
            fields["created"] = self._options.created
            result.notes.add("reports with no filing time count as filed in the file's order")
        has_history = record.fields.get("history") is not None
        report = self._renames.note(record.report(fields), stored, has_history=has_history)
        known_as = (stored.id, stored.key) if stored else None
        self._new_keys |= report.key not in (None, report.id) and known_as != (
            report.id,
            report.key,
        )
        return report

    def _name_by_id(self, fields: dict[str, Any]) -> None:
        """Or a link that is already stored would seem new."""

        def id_of(name: str) -> str:
            return other.id if (other := self._history.find(name)) else name

        if fields.get("duplicate_of"):
            fields["duplicate_of"] = id_of(fields["duplicate_of"])
        if "links" in fields:
            fields["links"] = tuple(map(id_of, fields["links"]))

    def _is_restricted(self, record: Record, stored: Report | None) -> bool:
        """It is remembered by name, or an export that does not mark it would bring it back."""
        said = record.fields.get("restricted")
        if stored and not said:
            return False
        names = {record.fields.get("id"), record.fields.get("key")}
        names |= {stored.id, stored.key} if stored else set()
        if not stored and any(name in self._history.withheld for name in names if name):
            return True  # the tracker's word stands, whatever an older export says
        marks = [f"restricted {name}" for name in names if name]
        if said is None:
            return any(map(self._history.notes.get, marks))
        for mark in marks:
            self._history.notes.set(mark, "yes" if said else None)
        return bool(said)


def _times(record: Record) -> Iterator[datetime | None]:
    fields = record.fields
    yield from (record.updated, fields.get("created"), fields.get("resolved"))
    yield from (event.time for name in ("comments", "history") for event in fields.get(name) or ())


def _join_keys(history: History, *, since_revision: int) -> None:
    """Jira's CSV may give only keys. Once an issue's id is known, everything goes by that."""
    ids = history.ids_by_key()
    joined = []
    for _, report in history.changed_since(since_revision) if ids else ():
        if report and not ids.keys().isdisjoint((report.duplicate_of, *report.links)):
            links = tuple(dict.fromkeys(ids.get(name, name) for name in report.links))
            original = ids.get(report.duplicate_of or "", report.duplicate_of)
            joined.append(replace(report, links=links, duplicate_of=original))
    history.store(joined)
    history.purge(ids.keys() & history.ids())
