"""What was computed from each report's text, kept so that it is paid for once.

A row that is damaged, or was computed from another text or by another encoder, counts as absent.
"""

import sqlite3
from collections.abc import Iterable
from zlib import crc32

from triagebot.storage import database

SCHEMA = """
    CREATE TABLE readings (id TEXT PRIMARY KEY, source BLOB NOT NULL, body BLOB NOT NULL);
    CREATE TABLE edges (id TEXT PRIMARY KEY, older INTEGER NOT NULL, body BLOB NOT NULL);
"""
# Another process may have purged the report while it was being encoded.
_IF_HELD = "SELECT ?1, ?2, ?3 FROM reports WHERE id = ?1 AND body NOT NULL"
CHECKSUM_SIZE = 4  # bytes, at the start of each body


class TextCache:
    """Stores each report's encoded text (the table `readings`) and its edges in the graph."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM readings").fetchone()[0])

    def get(self, id: str, source: bytes) -> bytes | None:
        """Return the encoded text, if `source` is the digest of what it was made from."""
        query = "SELECT CAST(body AS BLOB) FROM readings WHERE id = ? AND source = ?"
        row = self._db.execute(query, (id, source)).fetchone()
        return _verified(row[0], source) if row else None

    def store(self, rows: Iterable[tuple[str, bytes, bytes]]) -> None:
        """Store rows of an id, a source digest and an encoded text."""
        with database.transaction(self._db):
            for id, source, body in rows:
                self._db.execute("DELETE FROM edges WHERE id = ?", (id,))
                row = id, source, _checksum(body, source) + body
                self._db.execute(f"REPLACE INTO readings {_IF_HELD}", row)

    def edges(self, id: str, source: bytes) -> tuple[int, bytes] | None:
        """Return how many older reports there were, and the edges, if made from `source`."""
        query = "SELECT CAST(older AS INTEGER), CAST(body AS BLOB) FROM edges WHERE id = ?"
        row = self._db.execute(query, (id,)).fetchone()
        body = _verified(row[1], source, row[0]) if row else None
        return (row[0], body) if body else None

    def store_edges(self, rows: Iterable[tuple[str, bytes, int, bytes]]) -> None:
        """Store rows of an id, a source digest, the number of older reports and the edges."""
        stored = ((id, n, _checksum(body, source, n) + body) for id, source, n, body in rows)
        with database.transaction(self._db):
            self._db.executemany(f"REPLACE INTO edges {_IF_HELD}", stored)

    def forget(self, id: str) -> None:
        self._db.execute("DELETE FROM readings WHERE id = ?", (id,))
        self._db.execute("DELETE FROM edges WHERE id = ?", (id,))


def _checksum(body: bytes, source: bytes, older: int = 0) -> bytes:
    """Cover the source too, since a process with an earlier encoder may still be writing."""
    return crc32(body, crc32(source + str(older).encode())).to_bytes(CHECKSUM_SIZE)


def _verified(stored: bytes | None, source: bytes, older: int = 0) -> bytes | None:
    if not stored:
        return None
    checksum, body = stored[:CHECKSUM_SIZE], stored[CHECKSUM_SIZE:]
    return body if checksum == _checksum(body, source, older) else None
