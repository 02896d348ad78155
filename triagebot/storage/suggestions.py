"""Suggestions for the open reports, worked out ahead. They are derived, and may go at any time."""

from collections.abc import Collection
from datetime import datetime

from triagebot.storage.database import Database

SCHEMA = """
    CREATE TABLE suggestions (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE NOT NULL, model TEXT NOT NULL,
        time REAL NOT NULL, body BLOB NOT NULL
    );
    CREATE TABLE suggestion_citations (cited TEXT, id TEXT, PRIMARY KEY (cited, id)) WITHOUT ROWID;
"""


class Suggestions:
    """A row goes as soon as its report, or one that it cites, is changed or purged."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, id: str, model: str, time: datetime, body: bytes, cites: Collection[str]) -> None:
        row = id, model, time.timestamp(), body
        self._db.execute("REPLACE INTO suggestions VALUES (NULL, ?, ?, ?, ?)", row)
        rows = ((cited, id) for cited in {id, *cites})
        self._db.executemany("REPLACE INTO suggestion_citations VALUES (?, ?)", rows)

    def numbers(self, model: str, since: datetime) -> dict[str, int]:
        """Map the reports that this model has answered since then to their rows' numbers."""
        query = "SELECT id, number FROM suggestions WHERE model = ? AND time >= ?"
        return dict(self._db.execute(query, (model, since.timestamp())).fetchall())

    def body(self, number: int) -> bytes | None:
        query = "SELECT body FROM suggestions WHERE number = ?"
        row = self._db.execute(query, (number,)).fetchone()
        return row[0] if row else None

    def forget(self, id: str) -> None:
        citing = "SELECT id FROM suggestion_citations WHERE cited = ?"
        self._db.execute(f"DELETE FROM suggestions WHERE id IN ({citing})", (id,))
        self._db.execute("DELETE FROM suggestion_citations WHERE cited = ?", (id,))

    def clear(self) -> None:
        self._db.run_script("DELETE FROM suggestions; DELETE FROM suggestion_citations")
