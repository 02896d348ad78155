"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

import typer

from triagebot.cli.options import AsJson, check_folders, write_private
from triagebot.cli.triage import app_context
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.terminal import to_json

commands = typer.Typer()


@commands.command()
def evaluate(
    context: typer.Context,
    last: Annotated[
        float,
        typer.Option(metavar="SHARE|N", help="Replay the newest reports: a share, or a count."),
    ] = 0.25,
    history: Annotated[
        int | None,
        typer.Option(metavar="N", help="Know only N reports before them, as a young tracker does."),
    ] = None,
    trainings: Annotated[
        int, typer.Option(min=1, metavar="N", help="Train this often along the way.")
    ] = 2,
    methods: Annotated[
        bool, typer.Option("--methods", help="Also try the other method settings. Slow.")
    ] = False,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a web page.")
    ] = None,
    answers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Save the answers, as `suggest --json`."),
    ] = None,
) -> None:
    """Tell how often the bot would have been right on your history.

    It replays the stored reports, and does not use the stored models.
    """
    if not (0 < last < 1 or (last > 1 and last.is_integer())):
        raise UserError(f"--last {last:g} is neither a share nor a count: write it as 0.25 or 500")
    check_folders(html, answers)

    from triagebot.evaluation.backtest import backtest
    from triagebot.evaluation.findings import findings_of
    from triagebot.evaluation.page import page
    from triagebot.evaluation.screen import print_findings
    from triagebot.tasks.registry import load_config, suggestion_json

    config, now = load_config(context.obj), wall_clock()
    run = backtest(config, now, last=last, trainings=trainings, before=history, methods=methods)
    found = findings_of(run)
    if as_json:
        print(to_json(found.as_json()))
    else:
        print_findings(run, found)
    if answers:
        lines = map(suggestion_json, run.answers, (turn.plan.by_task for turn in run.turns))
        write_private(answers, "".join(f"{to_json(line)}\n" for line in lines))
        typer.echo(f"Wrote {len(run.answers):,} answers to {answers}", err=True)
    if html:
        with app_context(context) as app:
            write_private(html, page(run, found, now, app.verify))
        typer.echo(f"Wrote the page to {html}", err=True)
