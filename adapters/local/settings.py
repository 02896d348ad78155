"""The `[tracker]` section for a file."""

import os
from pathlib import Path

from adapters.settings import TrackerSettings


class LocalSettings(TrackerSettings):
    """The file that plays the tracker."""

    has_url = False
    is_snapshot = True

    kind: str = "local"
    path: Path = Path("tracker.jsonl")

    def addresses(self, state_dir: Path) -> tuple[str, ...]:
        """The file may be moved together with the state folder, or be left behind by it."""
        return str(self.path.absolute()), os.path.relpath(self.path, state_dir)
