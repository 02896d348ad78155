"""The commands that run the bot and keep it current: `run`, `sync`, `train` and `status`."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from triagebot.cli.desk import desk_of
from triagebot.cli.options import AsJson, fail_on
from triagebot.clock import wall_clock
from triagebot.terminal import to_json

if TYPE_CHECKING:
    from triagebot.config import Config
    from triagebot.desk.desk import Desk

commands = typer.Typer()


@commands.command()
def sync(
    context: typer.Context,
    sweep: Annotated[
        bool, typer.Option(help="Also ask whether every stored report is still public.")
    ] = True,
) -> None:
    """Bring the history up to date from the tracker, and purge what has turned private."""
    from triagebot.ingest.sync import Sync
    from triagebot.text.ahead import read_ahead

    with desk_of(context) as desk:
        config, history = desk.config, desk.history
        counts = Sync(config, desk.tracker, history, desk.ledger).run(desk.now, sweep=sweep)
        print(
            f"{counts['added']:,} added, {counts['updated']:,} updated, "
            f"{counts['restricted']:,} restricted and left out; {len(history):,} reports stored"
        )
        read_ahead(config, history)
        finish_purge(context, desk)


def finish_purge(context: typer.Context, desk: "Desk") -> None:
    """Take purged words out of the bot's comments, and fail if any are left anywhere."""
    from triagebot.config.loading import load_config
    from triagebot.service.alarms import store_problems
    from triagebot.triage.cleanup import Cleanup
    from triagebot.triage.outbox import Outbox
    from triagebot.triage.stops import while_config_is_live

    parts = desk.config, desk.tracker, desk.history, desk.ledger
    outbox = Outbox(
        *parts, wall_clock, guard=while_config_is_live(lambda: load_config(context.obj))
    )
    problems = store_problems(desk.config, desk.history, desk.ledger, desk.now)
    fail_on([*Cleanup(*parts, outbox).run(), *problems])


@commands.command()
def train(context: typer.Context) -> None:
    """Train a model, check it against the active one, and promote it."""
    from triagebot.config.loading import load_config
    from triagebot.service import retraining, versions, wording

    config = load_config(context.obj)
    training = retraining.train(config, wall_clock())
    rows = wording.model_rows(versions.inspect(config, training.version), config, wall_clock())
    print(wording.table([*rows, ("Result", wording.verdict(training))]))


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

    from triagebot.config.loading import load_config
    from triagebot.service.daemon import run_once, serve
    from triagebot.service.health import check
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
    with desk_of(context) as desk:
        waiting = desk.ledger.decisions.in_state("waiting")
        alarms = check(config, desk.history, desk.ledger, desk.now).alarms
    if young := sum(bool(d.retry and d.retry > wall_clock()) for d in waiting):
        log.info("some reports are newer than schedule.wait: run again later", waiting=young)
    fail_on(alarms)


@commands.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the bot's health. Exits with 1 if something needs attention."""
    from triagebot.config.loading import load_config
    from triagebot.service.health import check
    from triagebot.service.status import status_rows
    from triagebot.service.wording import table
    from triagebot.storage.history import History
    from triagebot.storage.ledger import Ledger

    config, now = load_config(context.obj), wall_clock()
    with closing(History(config.state_dir)) as history, closing(Ledger(config.state_dir)) as ledger:
        health = check(config, history, ledger, now)
    print(to_json(health) if as_json else table(status_rows(health, now)))
    raise typer.Exit(1 if health.alarms else 0)
