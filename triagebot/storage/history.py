"""The local copy of the tracker."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import islice
from pathlib import Path

import msgspec

from adapters.report import Person, Report
from triagebot.storage import database, notes, people, readings
from triagebot.storage.people import People

# A purged report keeps its row, without a body, so that other processes notice that it went.
MIGRATIONS = (
    f"""
    CREATE TABLE reports (
        id TEXT PRIMARY KEY, key TEXT, created REAL, revision INTEGER NOT NULL, body BLOB
    );
    CREATE INDEX reports_by_key ON reports (key) WHERE key IS NOT NULL;
    CREATE INDEX reports_by_created ON reports (created);
    CREATE INDEX reports_by_revision ON reports (revision);
    {people.SCHEMA}
    {readings.SCHEMA}
    {notes.SCHEMA}
    """,
)
OWN_ACCOUNT = "account"  # the note that names the bot, so that it does not learn from itself

_BATCH = 30_000
_decode = msgspec.json.Decoder(Report).decode


class History:
    def __init__(self, state_dir: Path) -> None:
        self._db = database.connect(state_dir / "history.sqlite", MIGRATIONS)
        self.notes = notes.Notes(self._db)
        self.readings = readings.Readings(self._db)

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self._db)

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(created) FROM reports").fetchone()[0])

    @property
    def revision(self) -> int:
        """Rises with every report that is added, changed or purged."""
        return self._db.execute("SELECT max(revision) FROM reports").fetchone()[0] or 0

    def get(self, id: str) -> Report | None:
        row = self._db.execute("SELECT body FROM reports WHERE id = ?", (id,)).fetchone()
        return _decode(row[0]) if row and row[0] else None

    def find(self, name: str) -> Report | None:
        """The report that a person means by this id or key."""
        row = self._db.execute("SELECT body FROM reports WHERE key = ?", (name,)).fetchone()
        return _decode(row[0]) if row else self.get(name)

    def ids(self) -> list[str]:
        return [id for (id,) in self._db.execute("SELECT id FROM reports WHERE created NOT NULL")]

    def ids_by_key(self) -> dict[str, str]:
        """For the reports whose key is not their id."""
        return dict(
            self._db.execute("SELECT key, id FROM reports WHERE key NOT NULL AND key != id")
        )

    def reports(self, *, since: datetime | None = None) -> list[Report]:
        """The reports filed from `since` on, in filing order."""
        rows = self._db.execute(
            "SELECT body FROM reports WHERE created >= ? ORDER BY created, rowid",
            (since.timestamp() if since else float("-inf"),),
        )
        return [_decode(body) for (body,) in rows]

    def each(self, *, newest: int | None = None) -> Iterator[Report]:
        """All reports, or only the `newest`, in filing order and one at a time."""
        rows = self._db.execute(
            "SELECT id FROM reports WHERE created NOT NULL ORDER BY created DESC, rowid DESC"
            " LIMIT ?",
            (-1 if newest is None else newest,),
        ).fetchall()
        return filter(None, (self.get(id) for (id,) in reversed(rows)))

    def changed_since(self, revision: int) -> Iterator[tuple[str, Report | None]]:
        """Each id that changed after `revision`, in filing order, with None if it was purged."""
        rows = self._db.execute(
            "SELECT id FROM reports INDEXED BY reports_by_revision WHERE revision > ?"
            " ORDER BY created, rowid",
            (revision,),
        ).fetchall()  # a query left open would make a write fail once another process has written
        return ((id, self.get(id)) for (id,) in rows)

    def changes_in_batches(self, revision: int) -> Iterator[list[tuple[str, Report | None]]]:
        """`changed_since`, in lists small enough to hold."""
        changes = self.changed_since(revision)
        while batch := list(islice(changes, _BATCH)):
            yield batch

    def store(self, reports: Iterable[Report]) -> Counter[str]:
        """Store these whole. Counts the added, updated, unchanged, and restricted (not kept)."""
        counts: Counter[str] = Counter()
        with self.transaction():
            revision = self.revision
            for report in reports:
                known = self.get(report.id)
                if report.restricted:
                    counts["restricted"] += 1
                    self._erase(report.id, revision + 1)
                elif known == report:
                    counts["unchanged"] += 1
                else:
                    counts["updated" if known else "added"] += 1
                    self._write(report, revision + 1)
        if counts["restricted"]:
            self.scrub()
        return counts

    def purge(self, ids: Iterable[str]) -> list[str]:
        """Forget these reports, with their readings and edges. Returns those that were held."""
        with self.transaction():
            revision = self.revision
            purged = [id for id in ids if self._erase(id, revision + 1)]
        if purged:
            self.scrub()
        return purged

    def scrub(self) -> None:
        """Finish a purge. Whoever purges inside a transaction calls this after it."""
        if not self._db.in_transaction:
            database.scrub(self._db)

    def people(self) -> People:
        return People(self._db)

    def store_people(self, described: Iterable[Person]) -> None:
        self.people().store(described)

    def _write(self, report: Report, revision: int) -> None:
        body = msgspec.json.encode(report)
        self._db.execute(
            "INSERT INTO reports VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET key ="
            " excluded.key, created = excluded.created, revision = excluded.revision,"
            " body = excluded.body",
            (report.id, report.key, report.created.timestamp(), revision, body),
        )

    def _erase(self, id: str, revision: int) -> bool:
        self.readings.forget(id)
        erased = self._db.execute(
            "UPDATE reports SET key = NULL, created = NULL, body = NULL, revision = ?"
            " WHERE id = ? AND body NOT NULL",
            (revision, id),
        )
        return erased.rowcount > 0
