"""The accounts as the tracker last described them."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache

import msgspec

from adapters.report import Person
from triagebot.storage import database

SCHEMA = "CREATE TABLE people (name TEXT PRIMARY KEY, body BLOB NOT NULL);"


class People(Mapping[str, Person]):
    """Each is read when it is asked for: a big tracker has too many to read for every report."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._get: Callable[[str], Person | None] = self._read

    def remembered(self) -> "People":
        """Return a view that reads each account only once."""
        view = People(self._db)
        view._get = cache(self._read)
        return view

    def __getitem__(self, name: str) -> Person:
        if (person := self._get(name)) is None:
            raise KeyError(name)
        return person

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._get(name) is not None

    def _read(self, name: str) -> Person | None:
        row = self._db.execute("SELECT body FROM people WHERE name = ?", (name,)).fetchone()
        if row is not None:
            with suppress(msgspec.DecodeError):  # a damaged one is asked for again, like a new one
                return msgspec.json.decode(row[0], type=Person)
        return None

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self._db.execute("SELECT name FROM people").fetchall())

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM people").fetchone()[0])

    def store(self, people: Iterable[Person]) -> None:
        rows = [(person.name, msgspec.json.encode(person)) for person in people]
        with database.transaction(self._db):
            self._db.executemany("REPLACE INTO people VALUES (?, ?)", rows)
