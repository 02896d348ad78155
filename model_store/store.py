"""A folder of numbered versions, and a pointer to the one that serves."""

import fcntl
import logging
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from model_store import disk
from model_store.version import (
    Damaged,
    StoreError,
    Version,
    read_files,
    read_version,
    seal,
    unseal,
    write_version,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Pointer:
    promoted: list[str] = field(default_factory=list)  # the active version, then its forerunners
    held: bool = False


class ModelStore:
    """Several processes may share one store. Writers take turns; readers never wait."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pointer_file = folder / "active.json"
        self._scratch = folder / ".scratch"  # a version on its way in or out

    def names(self) -> list[str]:
        """Every version, newest first."""
        names = (path.name for path in self._folder.glob("v*"))
        return sorted((n for n in names if re.fullmatch(r"v\d+", n)), key=_number, reverse=True)

    def active(self) -> str | None:
        """The name of the promoted version. Cheap enough to ask at every poll."""
        return next(iter(self._pointer().promoted), None)

    def held(self) -> bool:
        """Whether the active version was rolled back to, and nothing has been promoted since."""
        return self._pointer().held

    def describe(self, name: str) -> Version:
        """The version's manifest. Its files are not read."""
        if name not in self.names():
            known = ", ".join(self.names()) or "none yet"
            raise StoreError(f"there is no model {name}: the stored ones are {known}")
        return read_version(self._folder / name)

    def load(self, name: str) -> tuple[Version, dict[str, bytes]]:
        """The version and its files, verified."""
        version = self.describe(name)
        return version, read_files(self._folder / name, version)

    def load_active(self) -> tuple[Version, dict[str, bytes]] | None:
        """The active version, or if that is damaged, the latest sound one that served before."""
        for name in self._pointer().promoted:
            try:
                return self._read(name)
            except Damaged as error:
                log.error("model %s is damaged and will not serve: %s", name, error)
        return None

    def sound(self) -> Iterator[Version]:
        """The undamaged versions that were promoted: the one that serves, then its forerunners."""
        for name in self._pointer().promoted:
            with suppress(Damaged):
                yield self._read(name)[0]

    def damaged(self) -> list[str]:
        """Name the versions whose files are not what was saved."""
        damaged = []
        for name in self.names():
            try:
                self._read(name)
            except Damaged:
                damaged.append(name)
        return damaged

    def save(self, files: Mapping[str, bytes], facts: dict[str, Any]) -> Version:
        """Add a version, whole or not at all. It does not serve until it is promoted."""
        with self._writing():
            taken = self.names() + self._pointer().promoted
            folder = self._folder / f"v{max(map(_number, taken), default=0) + 1}"
            write_version(self._scratch, files, facts)
            disk.publish(self._scratch, folder)
            return read_version(folder)

    def promote(self, name: str, *, unless_held: bool = False) -> bool:
        """Make this version serve, and release any hold. False if it gave way to a hold."""
        with self._writing():
            self.load(name)
            pointer = self._pointer()
            if pointer.held and unless_held:
                return False
            self._point(_Pointer([name, *(n for n in pointer.promoted if n != name)]))
            return True

    def rollback(self, name: str) -> None:
        """Make this version serve and hold it. Newer ones are no longer fallen back on."""
        with self._writing():
            self.load(name)
            older = [n for n in self._pointer().promoted if _number(n) < _number(name)]
            self._point(_Pointer([name, *older], held=True))

    def prune(self, keep: int) -> list[str]:
        """Delete all but `keep` versions, and return the names of those that went.

        The one that serves and the newest always stay. Next in line is the one to fall back on.
        """
        with self._writing():
            names = self.names()
            sound = [version.name for version in self.sound()]
            needed = sound[:1] + names[:1]
            kept = needed + list(dict.fromkeys(needed + sound[1:2] + names))[:keep]
            self._keep_only(kept)
            return [name for name in names if name not in kept]

    def delete(self, names: Collection[str]) -> None:
        """If the active version is among them, the latest of its forerunners takes its place."""
        with self._writing():
            self._keep_only([name for name in self.names() if name not in names])

    def _keep_only(self, kept: Collection[str]) -> None:
        pointer = self._pointer()
        promoted = [name for name in pointer.promoted if name in kept]
        self._point(_Pointer(promoted, pointer.held and bool(promoted)))
        for name in self.names():
            if name not in kept:
                (self._folder / name).rename(self._scratch)  # so that nobody sees half of it
                shutil.rmtree(self._scratch)

    def _read(self, name: str) -> tuple[Version, dict[str, bytes]]:
        version = read_version(self._folder / name)
        return version, read_files(self._folder / name, version)

    def _pointer(self) -> _Pointer:
        if not self._pointer_file.exists():
            return _Pointer()
        try:
            fields = unseal(self._pointer_file)
        except Damaged as error:
            log.error("no model will serve until one is promoted: %s", error)
            return _Pointer()
        return _Pointer(fields["promoted"], fields["held"])

    def _point(self, pointer: _Pointer) -> None:
        draft = self._folder / ".active.json"
        disk.write(draft, seal(asdict(pointer)))
        disk.publish(draft, self._pointer_file)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(self._scratch, ignore_errors=True)  # left by a writer that was killed
            try:
                yield
            finally:
                shutil.rmtree(self._scratch, ignore_errors=True)


def _number(name: str) -> int:
    return int(name[1:])
