"""The local copy of the tracker."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import msgspec

from adapters.report import Person, Report
from triagebot.storage import (
    database,
    notes,
    people,
    snapshots,
    suggestions,
    team,
    text_cache,
    visibility,
)
from triagebot.storage.people import People
from triagebot.storage.visibility import HIDDEN_PRODUCTS

# A purged report keeps its row, without a body, so that other processes notice that it went.
# A report of a hidden product looks the same to them, and has its body in `hidden`.
_FORMAT_1 = f"""
    CREATE TABLE reports (
        id TEXT PRIMARY KEY, key TEXT, created REAL, revision INTEGER NOT NULL, body BLOB
    );
    CREATE INDEX reports_by_key ON reports (key) WHERE key IS NOT NULL;
    CREATE INDEX reports_by_created ON reports (created);
    CREATE INDEX reports_by_revision ON reports (revision);
    {people.SCHEMA}
    {text_cache.SCHEMA}
    {notes.SCHEMA}
"""
# Inside a text, the second quote would be escaped.
_UNRESOLVED = """created NOT NULL AND NOT instr(body, CAST('"resolution":' AS BLOB))"""
_FORMAT_2 = f"""
    ALTER TABLE reports ADD COLUMN product TEXT;
    ALTER TABLE reports ADD COLUMN hidden BLOB;
    UPDATE reports SET product = coalesce(json_extract(CAST(body AS TEXT), '$.product'), '')
        WHERE json_valid(CAST(body AS TEXT));
    CREATE INDEX reports_by_product ON reports (product, created) WHERE created NOT NULL;
    CREATE INDEX reports_unresolved ON reports (created) WHERE {_UNRESOLVED};
    CREATE TABLE damaged (id TEXT PRIMARY KEY, revision INTEGER NOT NULL);
    {visibility.SCHEMA}
    INSERT INTO withheld SELECT id, 1 FROM reports WHERE body IS NULL
        AND id NOT IN (SELECT key FROM reports WHERE key NOT NULL)
        AND 'restricted ' || id NOT IN (SELECT name FROM notes);
    INSERT INTO notes SELECT 'own accounts', json_array(value) FROM notes WHERE name = 'account';
    {team.SCHEMA}
    {suggestions.SCHEMA}
"""
ACCOUNT = "account"  # the note that names the account with which the tracker is read
_OWN_ACCOUNTS = notes.Record("own accounts", frozenset[str])
_REMEDY = "stop the bot, delete it with its -wal and -shm files, and sync or import again"

_BATCH = 30_000
_decode = msgspec.json.Decoder(Report).decode


def _to_format_2(db: database.Database) -> None:
    db.run_script(_FORMAT_2)
    members = team.Team(db)
    for (body,) in db.execute("SELECT body FROM reports WHERE body NOT NULL"):
        with suppress(ValueError, TypeError):  # a damaged report is fetched again
            members.note(_decode(body))


MIGRATIONS: tuple[database.Migration, ...] = (_FORMAT_1, _to_format_2)


class History:
    """The stored reports, and what is derived from them. It can be rebuilt from the tracker."""

    def __init__(self, state_dir: Path) -> None:
        self._db = database.Database(state_dir / "history.sqlite", _REMEDY)
        self._db.migrate(MIGRATIONS)
        self.notes = notes.Notes(self._db)
        self.text_cache = text_cache.TextCache(self._db)
        self.withheld = visibility.Withheld(self._db)
        self.team = team.Team(self._db)
        self.suggestions = suggestions.Suggestions(self._db)
        self.checks = visibility.Checks(self._db)
        self.snapshots = snapshots.Snapshots(self._db)
        if not self.revision:  # a history that was deleted may have left its index
            self.snapshots.delete()

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self._db)

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(created) FROM reports").fetchone()[0])

    @property
    def revision(self) -> int:
        """Rises with every report that is added, changed, hidden or purged."""
        return self._db.execute("SELECT max(revision) FROM reports").fetchone()[0] or 0

    def get(self, id: str) -> Report | None:
        query = "SELECT id, body FROM reports WHERE id = ? AND created NOT NULL"
        return next(iter(self._select(query, id)), None)

    def find(self, name: str) -> Report | None:
        """Return the report that a person means by this id or key."""
        query = "SELECT id, body FROM reports WHERE key = ? AND created NOT NULL"
        return next(iter(self._select(query, name)), None) or self.get(name)

    def ids(self) -> list[str]:
        return self._ids("created NOT NULL")

    def stored(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids whose reports are stored, and not hidden."""
        among = "id IN (SELECT value FROM json_each(?)) AND created NOT NULL"
        return set(self._ids(among, msgspec.json.encode([*ids]).decode()))

    def ids_in(self, product: str, *, most: int = -1) -> list[str]:
        """Return the ids of a product's reports, newest first."""
        return self._ids(
            "product = ? AND created NOT NULL ORDER BY created DESC LIMIT ?", product, most
        )

    def products(self) -> list[str]:
        """Name the products that have reports. Reports without one count under the empty name."""
        # It steps from one product to the next, where DISTINCT would pass every report.
        query = """
            WITH RECURSIVE products (name) AS (
                SELECT min(product) FROM reports WHERE created NOT NULL UNION ALL
                SELECT (SELECT min(product) FROM reports WHERE created NOT NULL AND product > name)
                FROM products WHERE name NOT NULL
            ) SELECT name FROM products WHERE name NOT NULL
        """
        return [name for (name,) in self._db.execute(query)]

    def ids_by_key(self) -> dict[str, str]:
        """Map keys to ids, for the reports whose key is not their id."""
        query = "SELECT key, id FROM reports WHERE key NOT NULL AND key != id"
        return dict(self._db.execute(query).fetchall())

    def reports(self, *, since: datetime | None = None) -> list[Report]:
        """Return the reports filed from `since` on, in filing order."""
        return self._select(
            "SELECT id, body FROM reports WHERE created >= ? ORDER BY created, rowid",
            since.timestamp() if since else float("-inf"),
        )

    def unresolved(self) -> list[Report]:
        """Return the reports without a resolution, in filing order. The rest are not decoded."""
        return self._select(
            f"SELECT id, body FROM reports WHERE {_UNRESOLVED} ORDER BY created, rowid"
        )

    def unresolved_ids(self) -> list[str]:
        return self._ids(f"{_UNRESOLVED} ORDER BY created, rowid")

    def each(self, *, newest: int | None = None) -> Iterator[Report]:
        """Yield all reports, or only the `newest`, in filing order and one at a time."""
        ids = self._ids(
            "created NOT NULL ORDER BY created DESC, rowid DESC LIMIT ?",
            -1 if newest is None else newest,
        )
        return filter(None, map(self.get, reversed(ids)))

    def changed_since(self, revision: int) -> Iterator[tuple[str, Report | None]]:
        """Yield each id that changed after `revision`, in filing order, with None if it went."""
        rows = self._db.execute(
            "SELECT id FROM reports INDEXED BY reports_by_revision WHERE revision > ?"
            " ORDER BY created, rowid",
            (revision,),
        ).fetchall()  # a query left open would make a write fail once another process has written
        return ((id, self.get(id)) for (id,) in rows)

    def count_changed_since(self, revision: int) -> int:
        query = "SELECT count(*) FROM reports WHERE revision > ?"
        return int(self._db.execute(query, (revision,)).fetchone()[0])

    def changes_in_batches(self, revision: int) -> Iterator[list[tuple[str, Report | None]]]:
        """Yield what `changed_since` does, in lists small enough to hold."""
        changes = self.changed_since(revision)
        while batch := list(islice(changes, _BATCH)):
            yield batch

    def store(self, reports: Iterable[Report]) -> Counter[str]:
        """Store these whole. Counts the added, updated, unchanged, and restricted (not kept)."""
        counts: Counter[str] = Counter()
        with self.transaction():
            revision, hidden = self.revision + 1, HIDDEN_PRODUCTS.read(self) or {}
            for report in reports:
                known = self.get(report.id)
                if report.restricted:
                    counts["restricted"] += 1
                    self._erase(report.id, revision)
                elif known == report:
                    counts["unchanged"] += 1
                else:
                    counts["updated" if known else "added"] += 1
                    self._write(report, revision)
                    if (report.product or "") in hidden:
                        self._hide("id = ?", report.id, revision)
        if counts["restricted"]:
            self.scrub()
        return counts

    def purge(self, ids: Iterable[str]) -> list[str]:
        """Forget these reports, and what is derived from them. Returns those that were held."""
        with self.transaction():
            revision = self.revision + 1
            purged = [id for id in ids if self._erase(id, revision)]
        if purged:
            self.scrub()
        return purged

    def scrub(self) -> bool:
        """Finish a purge, and return whether it is finished. Call it outside a transaction."""
        return self._db.scrub()

    def hide(self, product: str) -> None:
        """Keep a product's reports from every reader until `unhide`, without losing them."""
        with self.transaction():
            self._hide("product = ?", product, self.revision + 1)

    def unhide(self, product: str) -> None:
        """Bring a product's reports back. It must no longer be among `HIDDEN_PRODUCTS`."""
        query = "SELECT id, hidden FROM reports WHERE id = ?"
        self.store(report for id in self.hidden(product) for report in self._select(query, id))

    def hidden(self, product: str) -> dict[str, str | None]:
        """Map the ids of a product's hidden reports to their keys."""
        query = "SELECT id, key FROM reports WHERE created IS NULL AND product = ?"
        return dict(self._db.execute(query, (product,)).fetchall())

    def damaged(self) -> list[str]:
        """Return the ids of the reports that were found unreadable, and are not stored anew yet."""
        query = "SELECT id FROM damaged CROSS JOIN reports USING (id, revision)"
        return [id for (id,) in self._db.execute(query)]

    def check(self) -> None:
        """Read everything. Raises if the file is damaged, and notes the reports that are."""
        self._db.check()
        for _ in self.each():
            pass

    def own_accounts(self) -> frozenset[str]:
        """Return every account that the bot is known to have used."""
        return _OWN_ACCOUNTS.read(self) or frozenset()

    def add_own_accounts(self, names: Iterable[str]) -> None:
        if new := set(names) - self.own_accounts():
            _OWN_ACCOUNTS.write(self, self.own_accounts() | new)

    def people(self) -> People:
        return People(self._db)

    def store_people(self, described: Iterable[Person]) -> None:
        self.people().store(described)

    def _ids(self, condition: str, *values: object) -> list[str]:
        rows = self._db.execute(f"SELECT id FROM reports WHERE {condition}", values).fetchall()
        return [id for (id,) in rows]

    def _select(self, query: str, *values: object) -> list[Report]:
        """One damaged report must not block the others. It is noted, for a sync to fetch again."""
        reports, damaged = [], []
        for id, body in self._db.execute(query, values).fetchall():
            try:
                reports.append(_decode(body))
            except (ValueError, TypeError):
                damaged.append((id,))
        if damaged:
            note = "REPLACE INTO damaged SELECT id, revision FROM reports WHERE id = ?"
            self._db.executemany(note, damaged)
        return reports

    def _write(self, report: Report, revision: int) -> None:
        self.team.note(report)
        self.suggestions.forget(report.id)
        body, product = msgspec.json.encode(report), report.product or ""
        self._db.execute(
            "INSERT INTO reports VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL) ON CONFLICT DO UPDATE SET"
            " key = ?2, created = ?3, revision = ?4, body = ?5, product = ?6, hidden = NULL",
            (report.id, report.key, report.created.timestamp(), revision, body, product),
        )

    def _hide(self, condition: str, value: str, revision: int) -> None:
        self.suggestions.clear()
        self.snapshots.delete()
        self._db.execute(
            "UPDATE reports SET hidden = body, body = NULL, created = NULL, revision = ?"
            f" WHERE {condition} AND created NOT NULL",
            (revision, value),
        )

    def _erase(self, id: str, revision: int) -> bool:
        self.text_cache.forget(id)
        self.team.forget(id)
        self.suggestions.forget(id)
        erased = self._db.execute(
            "UPDATE reports SET key = NULL, created = NULL, body = NULL, product = NULL,"
            " hidden = NULL, revision = ? WHERE id = ? AND coalesce(created, hidden) NOT NULL",
            (revision, id),
        ).rowcount
        if erased:
            self._db.needs_scrub()
            self.snapshots.delete()
        return erased > 0
