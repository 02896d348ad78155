"""A file as a tracker. The file is only read; the bot's writes go to another one beside it.

The file need not hold the whole history, since the older part may have been imported. So a report
that it lacks is not taken to be gone: only `"restricted": true` hides one.
"""

import fcntl
import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from adapters.edit import USUAL_FIELDS, Editable
from adapters.exports import BadRecord, Options, read_records
from adapters.local.decisions import Decision
from adapters.local.settings import LocalSettings
from adapters.local.triager import LocalTriager
from adapters.markup import WITHDRAWN, PlainMarkup, is_signed
from adapters.report import TRACKED_FIELDS, Change, Comment, Person, Report
from adapters.tracker import (
    Defaults,
    Edit,
    Finding,
    Page,
    Place,
    PostedComment,
    Refused,
    TrackerError,
    require_editable,
)

log = logging.getLogger(__name__)


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of the bot's file."""

    id: str
    time: datetime
    comment: str | None = None
    edit: Edit | None = None
    withdrawn: bool = False  # `comment` takes the place of an earlier one
    replaces: int = 0  # which of the report's comments that is, counting from 0
    decision: Decision | None = None  # a person's write, where the others are the bot's


class LocalTracker:
    """Reads reports from one file, and keeps the bot's writes in another."""

    markup = PlainMarkup()
    login_label: str | None = None
    editable: Editable = {**USUAL_FIELDS, "component": ("set", "add", "remove")}

    def __init__(self, settings: LocalSettings) -> None:
        self._settings = settings
        self._account = settings.user or "triagebot"
        self._path = settings.path
        self._bot_path = bot_file(settings.path)
        self._filed: dict[str, Report] = {}
        self._hidden: set[str] = set()
        self._entries: dict[str, list[Entry]] = {}
        self._stamps = ["", ""]  # of the two files, when they were last read

    def account(self) -> str:
        return self._account

    def changes(self, cursor: str | None) -> Iterator[Page]:
        if cursor == f"{_stamp(self._path)} {_stamp(self._bot_path)}":
            return
        self._read()
        ids: Collection[str] = [*self._filed, *self._hidden]
        if cursor and cursor.startswith(f"{self._stamps[0]} ") and self._entries:
            ids = [id for id in self._entries if id in self._filed]  # only the bot has written
        shown = {id for id in ids if self._is_visible(id)}
        reports = [self._as_it_is(self._filed[id]) for id in ids if id in shown]
        yield Page(reports, sorted(set(ids) - shown), " ".join(self._stamps))

    def fetch(self, id: str) -> Report | None:
        self._read()
        return self._as_it_is(self._filed[id]) if id in self._filed else None

    def visible(self, ids: Collection[str], cited_in: Report | None = None) -> set[str]:
        self._read()
        return set(filter(self._is_visible, ids))

    def matching(self, ids: Collection[str]) -> set[str]:
        return set(ids)

    def may_cite(self, report: Report, other: Report) -> bool:
        return True

    def people(self, names: Collection[str]) -> list[Person]:
        return []  # a file has no accounts to describe

    def defaults(self, report: Report) -> Defaults:
        return Defaults()

    def url(self, report: Report) -> str | None:
        return None

    def own_comment_time(self, report: Report) -> datetime | None:
        fresh = self.fetch(report.id) or self._as_it_is(report)
        return next((c.time for c in fresh.comments if c.author == self._account), None)

    def comments_by(self, report: Report, accounts: Collection[str]) -> list[PostedComment]:
        self._read()
        entries = self._entries.get(report.id, ())
        withdrawn = {entry.replaces for entry in entries if entry.withdrawn}
        return [
            PostedComment(str(n), entry.time, entry.comment or "", n in withdrawn)
            for n, entry in enumerate(_comments(entries, report.id))
        ]

    def add_comment(self, report: Report, text: str) -> str:
        self._append(entry := Entry(report.id, datetime.now(UTC), comment=text))
        return str(_comments(read_entries(self._bot_path), report.id).index(entry))

    def edit_comment(self, report: Report, comment: PostedComment, text: str) -> None:
        """The file is written anew, since the old words must not stay in it."""
        with self._locked():
            entries = read_entries(self._bot_path)
            old = _comments(entries, report.id)[int(comment.id)]
            entries[entries.index(old)] = replace(old, comment=text)
            with (draft := self._bot_path.with_suffix(".new")).open("wb") as file:
                file.write(msgspec.json.Encoder().encode_lines(entries))
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(self._bot_path, draft)
            draft.replace(self._bot_path)

    def withdraw_comment(self, report: Report) -> None:
        for comment in self.comments_by(report, [self._account])[:1]:
            self.withdraw(report, comment)

    def withdraw(self, report: Report, comment: PostedComment) -> None:
        now, number = datetime.now(UTC), int(comment.id)
        self._append(Entry(report.id, now, comment=WITHDRAWN, withdrawn=True, replaces=number))

    def apply(self, report: Report, edit: Edit) -> None:
        require_editable(self, edit)
        self._append(Entry(report.id, datetime.now(UTC), edit=edit))

    def check(self, edits: Collection[str]) -> list[Finding]:
        self._read()
        held = f"{self._path} holds {len(self._filed):,} reports"
        if not self._path.exists():
            held = f"{self._path} does not exist yet, so the tracker is empty"
        folder = self._bot_path.parent
        writable = os.access(self._bot_path if self._bot_path.exists() else folder, os.W_OK)
        writes = f"go to {self._bot_path}" if writable else f"make {folder} writable"
        return [Finding("file", True, held), Finding("comments", writable, writes)]

    def readable_products(self, names: Collection[str]) -> set[str]:
        return set(names)

    def reports(self) -> list[Report]:
        """Return the file's visible reports, as they are now."""
        self._read()
        return [self._as_it_is(r) for r in self._filed.values() if self._is_visible(r.id)]

    def places(self) -> list[Place]:
        # As filed too, so that a place outlives the move of its last report.
        reports = [*self.reports(), *(r for r in self._filed.values() if self._is_visible(r.id))]
        found = {(r.product, r.component or "") for r in reports if r.product}
        divided = {product for product, component in found if component}
        return [Place(p, c or None) for p, c in sorted(found) if c or p not in divided]

    def triager(self, key: str, login: str | None = None) -> LocalTriager:
        return LocalTriager(self, login or "triager")

    def record(self, id: str, decision: Decision) -> None:
        """Keep a person's decision."""
        if (report := self.fetch(id)) and not decision.fits(report):
            raise Refused(f"{report.name} has been changed meanwhile, so nothing was written.")
        self._append(Entry(id, datetime.now(UTC), decision=decision))

    def _is_visible(self, id: str) -> bool:
        if id not in self._filed:
            return id not in self._hidden
        products = {product.casefold() for product in self._settings.products}
        return not products or (self._filed[id].product or "").casefold() in products

    def _as_it_is(self, report: Report) -> Report:
        for entry in self._entries.get(report.id, ()):
            if entry.decision:
                report = entry.decision.applied_to(report, entry.time)
            elif entry.edit:
                report = _edited(report, entry.edit, entry.time, self._account)
            elif not entry.withdrawn:
                signed = is_signed(entry.comment)
                comment = Comment(author=self._account, time=entry.time, by_bot=signed)
                comments = (*report.comments, comment)
                report = replace(report, comments=tuple(sorted(comments, key=lambda c: c.time)))
        return report

    def _read(self) -> None:
        """A stamp is taken before its file is read, so that a change meanwhile is not missed."""
        if (stamp := _stamp(self._path)) != self._stamps[0]:
            self._filed, self._hidden = _read_reports(self._path, self._settings)
            self._stamps[0] = stamp
        if (stamp := _stamp(self._bot_path)) != self._stamps[1]:
            entries = defaultdict(list)
            for entry in read_entries(self._bot_path):
                entries[entry.id].append(entry)
            self._entries = entries  # only once it is whole, since the page's threads share it
            self._stamps[1] = stamp

    def _append(self, entry: Entry) -> None:
        if self.fetch(entry.id) is None:
            raise Refused(f"{self._path} has no report {entry.id}, or it is restricted")
        with self._locked(), self._bot_path.open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)  # a line that a crash left unfinished
            file.write(msgspec.json.encode(entry) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The lock is on the folder, because an edit replaces the file."""
        folder = os.open(self._bot_path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


def _comments(entries: Iterable[Entry], id: str) -> list[Entry]:
    return [entry for entry in entries if entry.id == id and entry.comment and not entry.withdrawn]


def bot_file(path: Path) -> Path:
    return path.with_name(f"{path.stem}.bot.jsonl")


def read_entries(path: Path) -> list[Entry]:
    whole_lines = path.read_bytes().rpartition(b"\n")[0] if path.exists() else b""
    try:
        return msgspec.json.Decoder(Entry).decode_lines(whole_lines)
    except msgspec.DecodeError as error:
        raise TrackerError(f"{path} is damaged ({error}): repair it or restore it") from None


def _read_reports(path: Path, settings: LocalSettings) -> tuple[dict[str, Report], set[str]]:
    """The readable reports, and the ids of the restricted. A later line amends an earlier one."""
    known: dict[str, dict[str, Any]] = {}
    reports: dict[str, Report] = {}
    for record in read_records(path, Options(tracker=settings)) if path.exists() else ():
        try:
            if isinstance(record, BadRecord):
                raise record
            id = record.fields.get("id", "")
            fields = known[id] = known.get(id, {}) | record.fields if id else record.fields
            if not fields.get("restricted"):
                reports[id] = record.report(fields)
        except BadRecord as error:  # one bad line must not hold up the others
            log.warning("left out: %s", error)
    hidden = {id for id, fields in known.items() if fields.get("restricted")}
    return {id: report for id, report in reports.items() if id not in hidden}, hidden


def _edited(report: Report, edit: Edit, time: datetime, who: str) -> Report:
    if edit.field not in TRACKED_FIELDS:
        name = f"{edit.field}s"
        kept = [value for value in getattr(report, name) if value != edit.old]
        value: object = tuple(dict.fromkeys([*kept, edit.new] if edit.new else kept))
    elif getattr(report, edit.field) == edit.old:
        name, value = edit.field, edit.new
    else:
        return report  # the file has another value by now, and people win
    if getattr(report, name) == value:
        return report
    change = Change(time=time, who=who, field=name, old=edit.old, new=edit.new)
    history = tuple(sorted((*(report.history or ()), change), key=lambda c: c.time))
    return replace(report, **{name: value}, history=history)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except FileNotFoundError:
        return "missing"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
