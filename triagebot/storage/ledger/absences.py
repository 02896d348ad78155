"""People whom an administrator has marked away or excluded."""

import sqlite3
from datetime import UTC, datetime


class Absences:
    """Who is not to be suggested, and until when."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def at(self, now: datetime) -> dict[str, datetime | None]:
        """Who is absent, and until when; None for one who is excluded."""
        rows = self._db.execute(
            "SELECT name, until FROM absences"
            " WHERE (until IS NULL OR until > ?1) AND (since IS NULL OR since <= ?1)",
            (now.timestamp(),),
        )
        return {name: until and datetime.fromtimestamp(until, UTC) for name, until in rows}

    def set(self, name: str, until: datetime | None, since: datetime | None = None) -> None:
        row = name, until and until.timestamp(), since and since.timestamp()
        self._db.execute("REPLACE INTO absences VALUES (?, ?, ?)", row)

    def clear(self, name: str) -> None:
        self._db.execute("DELETE FROM absences WHERE name = ?", (name,))
