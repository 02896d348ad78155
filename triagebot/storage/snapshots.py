"""The file that holds the index as of one revision of the history. It may go at any time."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from msgspec import Struct

from triagebot.storage.database import Database, transaction
from triagebot.storage.notes import Notes, Record


class Snapshot(Struct, frozen=True):
    """Describes the file. The history keeps this, so that no other history's file is taken."""

    key: str  # stands for all that the content depends on, apart from the reports
    revision: int
    stat: tuple[int, int]  # size and time of change, by which any damage by a program shows


_LEFT_FREE = 300 * 2**20  # the stores need the disk more
_CURRENT = Record("snapshot", Snapshot)


class Snapshots:
    """A purge deletes the file, and also any that is being made.

    Each step that adds or removes one is taken in a transaction, so none can overtake a purge.
    """

    def __init__(self, db: Database) -> None:
        self._db, self.notes = db, Notes(db)
        self._path, self._draft = db.path.with_name("index.bin"), db.path.with_name("index.draft")

    def current(self, key: str) -> Snapshot | None:
        with self.opened(key) as found:
            return found and found[0]

    @contextmanager
    def opened(self, key: str) -> Iterator[tuple[Snapshot, IO[bytes]] | None]:
        """Give the file, if there is a sound one with this key."""
        snapshot, file = _CURRENT.read(self), None
        if snapshot and snapshot.key == key:
            with suppress(OSError):
                file = self._path.open("rb")
        if not snapshot or not file:
            yield None
            return
        with file:
            yield (snapshot, file) if _stat(file) == snapshot.stat else None

    @contextmanager
    def draft(self, size: int) -> Iterator[IO[bytes] | None]:
        """Give a new file, unless another process is making one. Read the history only after."""
        folder = self._path.parent
        if shutil.disk_usage(folder).free < size + _LEFT_FREE:
            raise OSError(f"{folder} lacks the room for {size // 2**20:,} MiB")
        with ExitStack() as undo:
            undo.callback(os.close, lock := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield None
                return
            undo.callback(self._draft.unlink, missing_ok=True)
            with transaction(self._db):
                self._draft.unlink(missing_ok=True)
                self._draft.touch(0o600)
                file = undo.enter_context(self._draft.open("wb"))
            yield file

    def publish(self, draft: IO[bytes], key: str, revision: int) -> None:
        """Make the draft the current file, unless a purge has deleted it."""
        draft.flush()
        os.fsync(draft.fileno())
        with transaction(self._db), suppress(FileNotFoundError):
            self._draft.replace(self._path)
            _CURRENT.write(self, Snapshot(key, revision, _stat(draft)))

    def delete(self) -> None:
        self._draft.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            self._path.unlink()
            _CURRENT.write(self, None)


def _stat(file: IO[bytes]) -> tuple[int, int]:
    stat = os.fstat(file.fileno())
    return stat.st_size, stat.st_mtime_ns
