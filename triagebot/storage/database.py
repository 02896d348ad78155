"""Opens a SQLite file that several processes share, at this version's schema."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from triagebot.errors import UserError

_LOCK_WAIT_SECONDS = 120


def connect(path: Path, migrations: Sequence[str], *, back_up: bool = False) -> sqlite3.Connection:
    """Script n of `migrations` takes the schema from version n to n + 1."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = sqlite3.connect(
        path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA secure_delete = ON")  # a purged report must leave no trace in free pages
    version = _version(db)
    if version > len(migrations):
        raise UserError(
            f"{path} has format {version}, but this triagebot reads only up to "
            f"{len(migrations)}: upgrade triagebot, or restore a backup"
        )
    if version < len(migrations):
        if version and back_up:
            with closing(sqlite3.connect(path.with_suffix(f".format-{version}.bak"))) as copy:
                db.backup(copy)
        with transaction(db):
            for script in migrations[_version(db) :]:  # another process may have been first
                for statement in script.split(";"):
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(migrations)}")
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another transaction, it is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def scrub(db: sqlite3.Connection) -> None:
    """Empty the write-ahead log, where deleted rows would otherwise linger."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
