"""What the options of several commands have in common."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from triagebot.errors import UserError

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def check_folders(*outputs: Path | None) -> None:
    """So that a mistyped path is found out before the long work."""
    for path in filter(None, outputs):
        if not path.parent.is_dir():
            raise UserError(f"cannot write {path}: create the folder {path.parent} first")


def write_private(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Write a file that quotes reports, such that only its owner can read it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with os.fdopen(descriptor, "w", encoding=encoding, newline="") as file:
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid():  # it may be an old one
            os.fchmod(descriptor, 0o600)
        file.write(text)


def fail_on(problems: Sequence[str]) -> None:
    """End the command with one line for each of these, if there are any."""
    if problems:
        raise UserError("\ntriagebot: ".join(problems))
