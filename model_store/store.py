"""A folder of numbered versions, and a pointer to the one that serves."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMAT = 1


class StoreError(Exception):
    """One line that names the cause and the mend."""


@dataclass(frozen=True)
class Version:
    name: str
    facts: dict[str, Any]  # whatever the owner saved about it
    checksums: dict[str, str]


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, files: Mapping[str, bytes], facts: dict[str, Any]) -> Version:
        draft = self._folder / ".draft"
        draft.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        manifest = {"format": FORMAT, "facts": facts, "checksums": checksums}
        (draft / "manifest.json").write_text(json.dumps(manifest, indent=1))
        name = f"v{len(list(self._folder.glob('v*'))) + 1}"
        draft.rename(self._folder / name)
        return Version(name, facts, checksums)

    def active(self) -> str | None:
        """The name of the promoted version. Cheap enough to ask at every poll."""
        pointer = self._folder / "active"
        return pointer.read_text() if pointer.exists() else None

    def promote(self, name: str) -> None:
        (self._folder / "active").write_text(name)

    def load_active(self) -> tuple[Version, dict[str, bytes]] | None:
        """The version that should serve, and its files."""
        if (name := self.active()) is None:
            return None
        manifest = json.loads((self._folder / name / "manifest.json").read_text())
        files = {file: (self._folder / name / file).read_bytes() for file in manifest["checksums"]}
        return Version(name, manifest["facts"], manifest["checksums"]), files
