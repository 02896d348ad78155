"""What was computed from each report's text, kept so that it is paid for once."""

import sqlite3
from collections.abc import Iterable

from triagebot.storage import database

SCHEMA = """
    CREATE TABLE readings (id TEXT PRIMARY KEY, source BLOB NOT NULL, body BLOB NOT NULL);
    CREATE TABLE edges (id TEXT PRIMARY KEY, older INTEGER NOT NULL, body BLOB NOT NULL);
"""
# Another process may have purged the report while it was being read.
_IF_HELD = "SELECT ?1, ?2, ?3 FROM reports WHERE id = ?1 AND body NOT NULL"


class Readings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM readings").fetchone()[0])

    def get(self, id: str, source: bytes) -> bytes | None:
        """The reading, if it was made from the text and settings that `source` is a digest of."""
        query = "SELECT body FROM readings WHERE id = ? AND source = ?"
        row = self._db.execute(query, (id, source)).fetchone()
        return row[0] if row else None

    def store(self, rows: Iterable[tuple[str, bytes, bytes]]) -> None:
        with database.transaction(self._db):
            for row in rows:
                self._db.execute("DELETE FROM edges WHERE id = ?", row[:1])
                self._db.execute(f"REPLACE INTO readings {_IF_HELD}", row)

    def edges(self, id: str) -> bytes | None:
        row = self._db.execute("SELECT body FROM edges WHERE id = ?", (id,)).fetchone()
        return row[0] if row else None

    def linked_among(self, id: str) -> int | None:
        """How many older reports its edges were chosen from; None if it has no edges yet."""
        row = self._db.execute("SELECT older FROM edges WHERE id = ?", (id,)).fetchone()
        return row[0] if row else None

    def store_edges(self, rows: Iterable[tuple[str, int, bytes]]) -> None:
        with database.transaction(self._db):
            self._db.executemany(f"REPLACE INTO edges {_IF_HELD}", rows)

    def forget(self, id: str) -> None:
        self._db.execute("DELETE FROM readings WHERE id = ?", (id,))
        self._db.execute("DELETE FROM edges WHERE id = ?", (id,))
