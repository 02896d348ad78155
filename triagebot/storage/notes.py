"""Small named values, such as a cursor or the time of the last poll."""

import sqlite3

SCHEMA = "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);"


class Notes:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str | None) -> None:
        if value is None:
            self._db.execute("DELETE FROM notes WHERE name = ?", (name,))
        else:
            self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))
