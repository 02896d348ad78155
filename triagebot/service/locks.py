"""At most one daemon and one training per state folder. A lock ends with its process."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from triagebot.errors import UserError


@dataclass(frozen=True)
class Lock:
    """A lock file in the state folder, and the message for whoever finds it taken."""

    file: str
    refusal: str

    @contextmanager
    def hold(self, state_dir: Path) -> Iterator[None]:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (state_dir / self.file).open("a") as file:
            while not _take(file, fcntl.LOCK_EX):
                if self.is_held(state_dir):  # else it was only someone asking, as below
                    raise UserError(self.refusal.format(state_dir))
            yield

    def is_held(self, state_dir: Path) -> bool:
        try:
            with (state_dir / self.file).open() as file:
                return not _take(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False


DAEMON = Lock("daemon.lock", "another triagebot is already running on {}: stop it first")
TRAINING = Lock("training.lock", "a training is already running on {}: wait for it to end")


def _take(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
