"""The `suggest` command."""

from typing import Annotated

import typer

from triagebot.cli.triage import app_context

commands = typer.Typer()


@commands.command()
def suggest(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE|ID", help="Files of reports, or ids of stored reports."),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON per report.")] = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Candidates per list.")] = 3,
) -> None:
    """Answer reports as if they had just been filed.

    Lists the best candidates, however unlikely. It writes nothing to the tracker.
    """
    from triagebot.views import suggesting

    with app_context(context) as app:
        suggesting.suggest(app, sources, top=top, as_json=as_json)
