"""Gathers the commands, and turns an expected failure into one line."""

import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from triagebot.cli import (
    demo,
    evaluate,
    importing,
    models,
    service,
    setup,
    state,
    suggest,
    triage,
    web,
)
from triagebot.errors import EXPECTED
from triagebot.terminal import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so the key
)
for module in demo, setup, importing, suggest, service, state, triage, web, evaluate, models:
    app.add_typer(module.commands)


def print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"triagebot {version('triagebot')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Default: $TRIAGEBOT_CONFIG, else ./bot.toml."),
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=print_version, help="Print the version.")
    ] = False,
) -> None:
    """Flags duplicates, predicts severity and recommends fixers for new bug reports."""
    context.obj = config
    if context.invoked_subcommand not in ("status", "models", "schedule"):  # these log nothing
        from triagebot.logs import configure_logging

        configure_logging()


def run() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a summary may hold what the locale cannot spell
        sys.stdout.reconfigure(errors="replace")
    # The encoder's download reads the first variable, and the trackers' clients only the second.
    if authorities := os.environ.get("SSL_CERT_FILE"):
        os.environ.setdefault("REQUESTS_CA_BUNDLE", authorities)
    try:
        app()
    except EXPECTED as error:
        sys.exit(f"triagebot: {printable(str(error))}")
