"""The `serve` command."""

from typing import Annotated

import typer

from triagebot.clock import wall_clock

commands = typer.Typer()


@commands.command()
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: web.port.")
    ] = None,
) -> None:
    """Run the triage page, with /metrics and /healthz.

    It shows the tracker as of the last sync or poll, so run the daemon beside it.
    """
    from triagebot.tasks.registry import load_config
    from triagebot.web.server import Server

    Server(lambda: load_config(context.obj), wall_clock, port).run()
