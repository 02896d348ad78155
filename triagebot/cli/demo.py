"""The `demo` command."""

import os
import shlex
import sys
from contextlib import nullcontext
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

    with nullcontext(keep) if keep else TemporaryDirectory(prefix="triagebot-demo-") as folder:
        config = tour(Path(folder), wall_clock, encoder=not no_encoder)
        hint = "To try the triage page and the other commands on this tracker: demo --keep FOLDER"
        if keep:
            command = f"triagebot --config {shlex.quote(str(keep / 'bot.toml'))}"
            if os.environ.get("TRIAGEBOT_STATE_DIR"):  # it would mix the sample into real state
                command = f"env -u TRIAGEBOT_STATE_DIR {command}"
            hint = f"Try the other commands on it, and the triage page: {command} serve"
        typer.echo(f"\n{hint}", err=True)
        at_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        if at_a_terminal and typer.confirm("Open the triage page now? Ctrl-C ends it.", True):
            from triagebot.web.server import Server

            Server(lambda: config, wall_clock, 0).run()
