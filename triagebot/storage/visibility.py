"""What the tracker last said about who may see each report."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from triagebot.storage.database import Database, transaction
from triagebot.storage.notes import Record

SCHEMA = """
    CREATE TABLE withheld (name TEXT PRIMARY KEY, vanished INTEGER NOT NULL);
    CREATE TABLE checks (id TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
"""


class HiddenProduct(Struct, frozen=True):
    """A product that the bot's account has lost sight of."""

    since: datetime
    cursor: str | None  # from when it was last in sight; None to read the whole tracker again
    sample: tuple[str, ...]  # ids to ask for, to learn that it is back
    purged: bool = False


HIDDEN_PRODUCTS = Record("hidden products", dict[str, HiddenProduct])


def description_of(id: str) -> str:
    """Name a report's description, which can be withheld by itself."""
    return f"{id} description"


class Withheld:
    """The ids and keys that the tracker has kept from the bot. No import may bring them in."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __contains__(self, name: str) -> bool:
        query = """
            SELECT 1 FROM withheld WHERE name = ?1
            UNION ALL SELECT 1 FROM reports WHERE (id = ?1 OR key = ?1) AND hidden NOT NULL
        """
        return self._db.execute(query, (name,)).fetchone() is not None

    def add(self, names: Iterable[str], *, vanished: bool = False) -> None:
        """`vanished` marks the ids of stored reports that went without a word."""
        with transaction(self._db):
            rows = ((name, vanished) for name in names)
            self._db.executemany("REPLACE INTO withheld VALUES (?, ?)", rows)

    def remove(self, names: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM withheld WHERE name = ?", zip(names))

    def vanished(self, most: int) -> list[str]:
        """Return the ids that vanished last."""
        query = "SELECT name FROM withheld WHERE vanished ORDER BY rowid DESC LIMIT ?"
        return [name for (name,) in self._db.execute(query, (most,))]


class Checks:
    """When the tracker last confirmed, for a person to see it, that a report is public."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, ids: Collection[str]) -> dict[str, datetime]:
        query = "SELECT id, time FROM checks WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(query, (msgspec.json.encode([*ids]).decode(),)).fetchall()
        return {id: datetime.fromtimestamp(time, UTC) for id, time in rows}

    def record(self, ids: Collection[str], time: datetime) -> None:
        with transaction(self._db):
            rows = ((id, time.timestamp()) for id in ids)
            self._db.executemany("REPLACE INTO checks VALUES (?, ?)", rows)
