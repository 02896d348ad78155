"""The commands that run the bot and keep it current: `run`, `sync`, `train` and `status`."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from triagebot.cli.options import AsJson, fail_on
from triagebot.cli.triage import app_context
from triagebot.clock import wall_clock
from triagebot.terminal import to_json

if TYPE_CHECKING:
    from triagebot.config import Config
    from triagebot.triage.context import AppContext

commands = typer.Typer()


@commands.command()
def sync(
    context: typer.Context,
    sweep: Annotated[
        bool, typer.Option(help="Also ask whether every stored report is still public.")
    ] = True,
) -> None:
    """Bring the history up to date from the tracker, and purge what has turned private."""
    from triagebot.features.precompute import precompute
    from triagebot.ingest.scale import with_tracker_scale
    from triagebot.ingest.sync import Sync

    with app_context(context) as app:
        config, history = app.config, app.history
        counts = Sync(config, app.tracker, history, app.ledger).run(app.now, sweep=sweep)
        print(
            f"{counts['added']:,} added, {counts['updated']:,} updated, "
            f"{counts['restricted']:,} restricted and left out; {len(history):,} reports stored"
        )
        finish_purge(context, app)
        precompute(with_tracker_scale(config, history), history)  # the sync may have read it


def finish_purge(context: typer.Context, app: "AppContext") -> None:
    """Take purged words out of the bot's comments, and fail if any are left anywhere."""
    from triagebot.service.alarms import store_problems
    from triagebot.tasks.registry import load_config
    from triagebot.triage.cleanup import Cleanup
    from triagebot.triage.outbox import Outbox
    from triagebot.triage.stops import while_config_is_live

    parts = app.config, app.tracker, app.history, app.ledger
    outbox = Outbox(
        *parts, wall_clock, guard=while_config_is_live(lambda: load_config(context.obj))
    )
    problems = store_problems(app.config, app.history, app.ledger, app.now)
    fail_on([*Cleanup(*parts, outbox).run(), *problems])


@commands.command()
def train(context: typer.Context) -> None:
    """Train a model, check it against the active one, and promote it."""
    from triagebot.service import model_rows, retraining, versions
    from triagebot.tasks.registry import load_config

    config = load_config(context.obj)
    training = retraining.train(config, wall_clock())
    rows = model_rows.model_rows(versions.inspect(config, training.version), config, wall_clock())
    print(model_rows.table([*rows, ("Result", model_rows.verdict(training))]))


@commands.command()
def run(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Write nothing, whatever the config says.")
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Poll once, and exit.")] = False,
) -> None:
    """Answer new reports. On first start it syncs and trains by itself."""
    import structlog

    from triagebot.service.daemon import run_once, serve
    from triagebot.service.health import check
    from triagebot.tasks.registry import load_config
    from triagebot.triage.stops import while_config_is_live

    def load() -> "Config":
        config = load_config(context.obj)
        return config.model_copy(update={"dry_run": True}) if dry_run else config

    if not once:
        serve(load, wall_clock)
        return
    config, log = load(), structlog.get_logger()
    decided = run_once(config, wall_clock, guard=while_config_is_live(load))
    log.info("polled" if decided else "polled; nothing was due", **decided)
    with app_context(context) as app:
        waiting = app.ledger.decisions.in_state("waiting")
        alarms = check(config, app.history, app.ledger, app.now).alarms
    if young := sum(bool(d.retry and d.retry > wall_clock()) for d in waiting):
        log.info("some reports are newer than schedule.wait: run again later", waiting=young)
    fail_on(alarms)


@commands.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the bot's health. Exits with 1 if something needs attention."""
    from triagebot.service.health import check
    from triagebot.service.model_rows import table
    from triagebot.service.status_rows import status_rows
    from triagebot.storage.history import History
    from triagebot.storage.ledger import Ledger
    from triagebot.tasks.registry import load_config

    config, now = load_config(context.obj), wall_clock()
    with closing(History(config.state_dir)) as history, closing(Ledger(config.state_dir)) as ledger:
        health = check(config, history, ledger, now)
    print(to_json(health) if as_json else table(status_rows(health, now)))
    raise typer.Exit(1 if health.alarms else 0)
