"""Small named values, such as a cursor or the time of the last poll."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import msgspec

from triagebot.storage.database import Database

T = TypeVar("T")

SCHEMA = "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);"


class Notes:
    """The notes of one database, as text."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str | None) -> None:
        if value is None:
            self._db.execute("DELETE FROM notes WHERE name = ?", (name,))
        else:
            self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    def decoded(self, name: str, kind: type[T]) -> T | None:
        text = self.get(name)
        try:
            return None if text is None else msgspec.json.decode(text, type=kind)
        except msgspec.DecodeError:
            raise self._db.damaged(f"its note {name!r} cannot be read") from None


class Store(Protocol):
    """The history or the ledger."""

    notes: Notes


@dataclass(frozen=True)
class Record(Generic[T]):
    """A note that holds a typed value."""

    name: str
    kind: type[T]

    def read(self, store: Store) -> T | None:
        return store.notes.decoded(self.name, self.kind)

    def write(self, store: Store, value: T | None) -> None:
        store.notes.set(self.name, None if value is None else msgspec.json.encode(value).decode())
