"""One version on disk: its files, and a manifest that vouches for them and for itself."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model_store import disk

FORMAT = 1
MANIFEST = "manifest.json"


class StoreError(Exception):
    """One line that names the cause and the remedy."""


class Damaged(StoreError):
    """What is on disk is not what was saved."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} {fault}: restore it from a backup, or train a new model")


@dataclass(frozen=True)
class Version:
    """What a version's manifest says."""

    name: str
    facts: dict[str, Any]  # whatever the owner saved about it
    checksums: dict[str, str]


def write_version(folder: Path, files: Mapping[str, bytes], facts: dict[str, Any]) -> None:
    for name in files:
        if name == MANIFEST or Path(name).name != name:
            raise ValueError(f"{name!r} cannot be the name of a model's file")
    folder.mkdir()
    for name, content in files.items():
        disk.write(folder / name, content)
    checksums = {name: _checksum(content) for name, content in files.items()}
    disk.write(folder / MANIFEST, seal({"facts": facts, "checksums": checksums}))


def read_version(folder: Path) -> Version:
    manifest = unseal(folder / MANIFEST)
    return Version(folder.name, manifest["facts"], manifest["checksums"])


def read_files(folder: Path, version: Version) -> dict[str, bytes]:
    files = {name: _read(folder / name) for name in version.checksums}
    for name, content in files.items():
        if _checksum(content) != version.checksums[name]:
            raise Damaged(folder / name, "fails its checksum")
    return files


def seal(fields: dict[str, Any]) -> bytes:
    """JSON that carries the format's version and a checksum of its own fields."""
    fields = json.loads(json.dumps({"format": FORMAT, **fields}))  # as a reader will see them
    return json.dumps({**fields, "seal": _seal_of(fields)}, indent=1).encode()


def unseal(path: Path) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(_read(path))
        newer = fields["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise Damaged(path, "cannot be understood") from None
    if newer:
        raise StoreError(
            f"{path} has format {fields['format']}, but this version reads only up to {FORMAT}: "
            "upgrade, or move the models folder aside and train again"
        )
    if fields.pop("seal", None) != _seal_of(fields):
        raise Damaged(path, "fails its checksum")
    return fields


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise Damaged(path, "is missing") from None


def _seal_of(fields: dict[str, Any]) -> str:
    return _checksum(json.dumps(fields, sort_keys=True).encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
