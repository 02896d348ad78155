"""The commands that get the bot going: `init` and `doctor`."""

from datetime import UTC, date, time
from pathlib import Path
from typing import Annotated

import typer

from triagebot.cli.triage import app_context
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.terminal import printable

commands = typer.Typer()


@commands.command()
def init(
    context: typer.Context,
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help="bugzilla, jira, or by default local.")
    ] = "",
    url: Annotated[str, typer.Option("--url", metavar="URL", help="The tracker's address.")] = "",
    user: Annotated[str, typer.Option(metavar="LOGIN", help="The bot's own account.")] = "",
    product: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A product or Jira project key. May be repeated."),
    ] = None,
    since: Annotated[
        str,
        typer.Option(metavar="DATE", help="Read only the reports filed from then on: 2023-01-01."),
    ] = "",
    force: Annotated[bool, typer.Option("--force", help="Replace an existing config.")] = False,
) -> None:
    """Write a commented config, set to a dry run."""
    from adapters.registry import DEFAULT_SETTINGS, settings_class
    from triagebot.cli.template import write_config
    from triagebot.config.loading import find_config

    kind = kind or DEFAULT_SETTINGS.kind
    has_url = settings_class(kind).has_url
    if has_url is False and url:
        raise UserError(f"the {kind} tracker has no --url: add --kind bugzilla or --kind jira")
    if has_url and not url:
        raise UserError(f"--kind {kind} needs the tracker's address: add --url https://...")
    path = find_config(context.obj) or Path("bot.toml")
    given = {"kind": kind, "url": url, "user": user, "products": product, "since": _since(since)}
    write_config(path, {name: value for name, value in given.items() if value}, force=force)
    command = f"triagebot --config {path}" if context.obj else "triagebot"
    print(f"Wrote {path}. Next{', with the key in $TRIAGEBOT_API_KEY' if url else ''}:")
    print(f"  {command} doctor{'    # also tells how long the first sync takes' if url else ''}")
    print(f"  {command} run --dry-run --once")


def _since(typed: str) -> date | None:
    from adapters.settings import parse_since
    from triagebot.ingest.since import require_past

    try:
        since = parse_since(typed.strip() or None)
    except ValueError as error:
        raise UserError(f"--since: {error}") from None
    require_past(since, wall_clock())
    return since.date() if since and since.timetz() == time(tzinfo=UTC) else since


@commands.command()
def doctor(context: typer.Context) -> None:
    """Check the login, rights, fields, models and disk. Exits with 1 if something is wrong."""
    from triagebot.service.doctor import examine
    from triagebot.tasks.registry import load_config

    healthy = True
    for finding in examine(load_config(context.obj), wall_clock()):
        healthy &= finding.ok
        mark = "FAIL" if not finding.ok else "off" if finding.off else "ok"
        line = f"{mark:<5}{finding.subject:<14} {finding.detail}"
        print(printable(line), flush=True)
    raise typer.Exit(0 if healthy else 1)


@commands.command()
def check_config(context: typer.Context) -> None:
    """Check the config as the daemon does at a start or reload, without using the tracker."""
    from triagebot.service.preflight import preflight

    with app_context(context) as app:
        preflight(app.config, app.history, app.ledger, app.now)
    print(f"The config is good: {'a dry run' if app.config.dry_run else 'live'}.")
