"""The `models` and `schedule` commands. A running daemon follows what they change."""

from contextlib import closing
from typing import Annotated

import typer

from triagebot.cli.options import AsJson
from triagebot.clock import wall_clock
from triagebot.terminal import to_json

commands = typer.Typer()
models = typer.Typer(no_args_is_help=True, help="List, inspect, promote and roll back models.")
schedule = typer.Typer(help="Show or change the retraining schedule.")
commands.add_typer(models, name="models")
commands.add_typer(schedule, name="schedule")

Version = Annotated[
    str | None, typer.Argument(metavar="VERSION", help="Such as v3.", show_default=False)
]


@models.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the stored versions, newest first, and verify each."""
    from triagebot.service import model_rows, versions
    from triagebot.tasks.registry import load_config

    stored = versions.inspect_all(load_config(context.obj))
    if as_json:
        print(to_json(stored))
    else:
        rows = [(model.name, model_rows.model_line(model)) for model in stored]
        print(model_rows.table(rows) or "There is no model yet: run `triagebot train`.")


@models.command()
def show(context: typer.Context, version: Version = None, as_json: AsJson = False) -> None:
    """Show a version's data and scores. By default the active one's."""
    from triagebot.service import model_rows, versions
    from triagebot.tasks.registry import load_config

    config = load_config(context.obj)
    model = versions.inspect(config, version)
    rows = model_rows.model_rows(model, config, wall_clock())
    print(to_json(model) if as_json else model_rows.table(rows))


@models.command()
def promote(context: typer.Context, version: Version = None) -> None:
    """Make a version serve. By default the newest; it releases a rollback."""
    from triagebot.service import versions
    from triagebot.tasks.registry import load_config

    name = versions.promote(load_config(context.obj), version)
    print(f"{name} is active. New models that pass the gate will replace it.")


@models.command()
def rollback(context: typer.Context, version: Version = None) -> None:
    """Go back to a version, and hold it. By default the one that served before."""
    from triagebot.service import versions
    from triagebot.tasks.registry import load_config

    name = versions.roll_back(load_config(context.obj), version)
    print(f"{name} is active, and held until you run `triagebot models promote`.")


@schedule.callback(invoke_without_command=True)
def show_schedule(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        _show_schedule(context, as_json)


@schedule.command("set")
def set_(
    context: typer.Context,
    cron: Annotated[
        str, typer.Argument(metavar="CRON", help='Five fields in quotes: "30 3 * * 0".')
    ],
) -> None:
    """Override the config's schedule with a crontab line."""
    _override_schedule(context, cron)


@schedule.command()
def off(context: typer.Context) -> None:
    """Stop retraining on a schedule."""
    _override_schedule(context, "off")


@schedule.command()
def reset(context: typer.Context) -> None:
    """Go back to the config's schedule."""
    _override_schedule(context, None)


def _override_schedule(context: typer.Context, cron: str | None) -> None:
    from triagebot.service.schedule import override_schedule
    from triagebot.storage.ledger import Ledger
    from triagebot.tasks.registry import load_config

    with closing(Ledger(load_config(context.obj).state_dir)) as ledger:
        override_schedule(ledger, cron, wall_clock())
    _show_schedule(context, as_json=False)


def _show_schedule(context: typer.Context, as_json: bool) -> None:
    from triagebot.service.model_rows import next_training, table
    from triagebot.service.schedule import current_schedule
    from triagebot.storage.ledger import Ledger
    from triagebot.tasks.registry import load_config

    config, now = load_config(context.obj), wall_clock()
    with closing(Ledger(config.state_dir)) as ledger:
        current = current_schedule(config, ledger, now)
    rows = [("Schedule", str(current)), ("Next training", next_training(current.due, now))]
    print(to_json(current) if as_json else table(rows))
