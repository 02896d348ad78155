"""The `demo` command."""

import os
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from triagebot.clock import wall_clock

commands = typer.Typer()


@commands.command()
def demo(
    keep: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Work in this new folder, and leave it to try things."),
    ] = None,
    no_encoder: Annotated[
        bool, typer.Option("--no-encoder", help="Go without the sentence encoder's download.")
    ] = False,
) -> None:
    """Show the whole job on a synthetic tracker.

    It needs no account, and leaves your config and state alone.
    """
    from triagebot.demo.tour import tour

    if keep:
        tour(keep, wall_clock, encoder=not no_encoder)
        command = f"triagebot --config {shlex.quote(str(keep / 'bot.toml'))}"
        if os.environ.get("TRIAGEBOT_STATE_DIR"):  # it would mix the sample into real state
            command = f"env -u TRIAGEBOT_STATE_DIR {command}"
        hint = f"Try the other commands on it, such as: {command} queue --html queue.html"
    else:
        with TemporaryDirectory(prefix="triagebot-demo-") as folder:
            tour(Path(folder), wall_clock, encoder=not no_encoder)
        hint = "To try the other commands on this tracker: triagebot demo --keep FOLDER"
    typer.echo(f"\n{hint}", err=True)
