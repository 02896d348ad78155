"""What the options of several commands have in common."""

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
