"""Opens a SQLite file that several processes share, at this version's schema."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from triagebot.errors import StorageError, UserError

_LOCK_WAIT_MS = 120_000
_SCRUB_WAIT_MS = 2000  # a reader that takes longer is no process of the bot's
_UNSCRUBBED = "unscrubbed"  # a note, set in the transaction that deletes private words

Migration = str | Callable[["Database"], None]  # a script, or a function


def _explaining(method: Callable[..., Any]) -> Any:
    def call(cursor: sqlite3.Cursor, *arguments: object) -> Any:
        try:
            return method(cursor, *arguments)
        except sqlite3.Error as error:
            assert isinstance(cursor.connection, Database)
            raise cursor.connection.explained(error) from None

    return call


class _Cursor(sqlite3.Cursor):
    """SQLite can meet a damaged page at any row, and its own errors name no file."""

    execute = _explaining(sqlite3.Cursor.execute)
    executemany = _explaining(sqlite3.Cursor.executemany)
    fetchone = _explaining(sqlite3.Cursor.fetchone)
    fetchall = _explaining(sqlite3.Cursor.fetchall)
    __next__ = _explaining(sqlite3.Cursor.__next__)


class Database(sqlite3.Connection):
    """A connection whose errors name the file and the remedy. Only its owner may read the file."""

    def __init__(self, path: Path, remedy: str) -> None:
        """`remedy` says what to do if the file is damaged."""
        self.path, self._remedy = path, remedy
        _make_private(path)
        try:
            super().__init__(
                path, _LOCK_WAIT_MS / 1000, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self.explained(error) from None
        self.execute("PRAGMA journal_mode = WAL")
        self.execute("PRAGMA secure_delete = ON")  # or free pages would keep a purged report

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._run(_Cursor.execute, sql, parameters)

    def executemany(self, sql: str, parameters: Any, /) -> sqlite3.Cursor:
        return self._run(_Cursor.executemany, sql, parameters)

    def _run(self, method: Callable[..., sqlite3.Cursor], *arguments: object) -> sqlite3.Cursor:
        return method(self.cursor(_Cursor), *arguments)

    def damaged(self, how: str) -> StorageError:
        return StorageError(f"{self.path} is damaged ({how}): {self._remedy}")

    def explained(self, error: sqlite3.Error) -> StorageError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return self.damaged(str(error))
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                hint = ": check that the disk has room and is sound"
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                hint = ": check that this user owns the state folder and its files"
            case sqlite3.SQLITE_BUSY:
                hint = ": end the other program that is writing to it"
            case _:
                hint = ""
        return StorageError(f"cannot use {self.path} ({error}){hint}")

    def check(self) -> None:
        """Read every page, and raise if one is damaged."""
        (verdict,) = self.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise self.damaged(verdict.rpartition("\n")[2])

    def migrate(self, migrations: Sequence[Migration], *, back_up: bool = False) -> None:
        """Step n of `migrations` takes the schema from version n to n + 1."""
        version = self._version()
        if version > len(migrations):
            raise UserError(
                f"{self.path} has format {version}, but this triagebot reads only up to "
                f"{len(migrations)}: upgrade triagebot, or restore a backup"
            )
        if version == len(migrations):
            return
        if version and back_up:
            backup = self.path.with_suffix(f".format-{version}.bak")
            _make_private(backup)
            with closing(sqlite3.connect(backup)) as copy:
                self.backup(copy)
        with transaction(self):
            for step in migrations[self._version() :]:  # another process may have been first
                if isinstance(step, str):
                    self.run_script(step)
                else:
                    step(self)
            self.execute(f"PRAGMA user_version = {len(migrations)}")

    def run_script(self, script: str) -> None:
        """Run several statements. Unlike `executescript`, this stays inside a transaction."""
        for statement in script.split(";"):
            self.execute(statement)

    def needs_scrub(self) -> None:
        """Record, in the transaction under way, that it deletes private words."""
        self.execute("REPLACE INTO notes VALUES (?, 'yes')", (_UNSCRUBBED,))

    def scrub(self) -> bool:
        """Empty the write-ahead log if deleted words linger in it. Returns whether none do.

        That cannot be done while another program reads the file. It then stays due.
        """
        due = self.execute("SELECT 1 FROM notes WHERE name = ?", (_UNSCRUBBED,)).fetchone()
        if not due or self.in_transaction:
            return not due
        self.execute(f"PRAGMA busy_timeout = {_SCRUB_WAIT_MS}")
        try:
            busy = self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            self.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
        if not busy:
            self.execute("DELETE FROM notes WHERE name = ?", (_UNSCRUBBED,))
        return not busy

    def _version(self) -> int:
        return int(self.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Commit all or nothing. Inside another transaction, this is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()


def unscrubbed(path: Path) -> str:
    """Say that `Database.scrub` could not finish."""
    return (
        f"purged words are still in {path}, because another program holds it open for reading:"
        " close that, and the next poll or `triagebot status` finishes the purge"
    )


def _make_private(path: Path) -> None:
    """SQLite gives the log and its index the mode of the file that they belong to."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing a file that this process has open in SQLite would release SQLite's locks on it.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    for file in path.parent.glob(f"{path.name}*"):
        with suppress(FileNotFoundError, PermissionError):
            if file.stat().st_mode & 0o077:
                file.chmod(0o600)
