"""The `import` command."""

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from triagebot.cli.options import fail_on
from triagebot.terminal import printable

if TYPE_CHECKING:
    from adapters.exports import Options
    from triagebot.config import Config

commands = typer.Typer()


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@commands.command("import")
def import_(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Plain or gzipped.", readable=False)
    ],
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out faulty rows, and store the rest.")
    ] = False,
    encoding: Annotated[str | None, _option("NAME", "Such as cp1252. Default: UTF-8.")] = None,
    date_order: Annotated[
        str | None, _option("dmy|mdy|ymd", "How to read a date such as 01/02/24.")
    ] = None,
    timezone: Annotated[
        str | None, _option("ZONE", "Of times that name none, such as Europe/Paris. Default: UTC.")
    ] = None,
    column: Annotated[
        list[str] | None,
        _option("HEADER=FIELD", "Read a CSV column as this field. May be repeated."),
    ] = None,
    created: Annotated[
        str | None, _option("DATE", "The filing time of new reports that have none.")
    ] = None,
) -> None:
    """Bring the history up to date from exports.

    It reads Bugzilla's and Jira's XML, CSV and JSON, and your own CSV or JSON Lines.
    """
    from adapters.exports.options import parse_options
    from triagebot.tasks.registry import load_config

    config = load_config(context.obj)
    options = parse_options(
        config.tracker,
        encoding=encoding,
        date_order=date_order,
        timezone=timezone,
        columns=column or (),
        created=created,
    )
    _import_all(config, files, options, skip_bad=skip_bad)


def _import_all(config: "Config", files: list[Path], options: "Options", *, skip_bad: bool) -> None:
    from adapters.exports import ExportError
    from triagebot.features.precompute import precompute
    from triagebot.ingest.importing import Importer
    from triagebot.ingest.scale import with_tracker_scale
    from triagebot.storage.database import unscrubbed
    from triagebot.storage.history import History
    from triagebot.storage.ledger import Ledger
    from triagebot.views.coverage import coverage

    with closing(History(config.state_dir)) as history:
        failures = []
        importer = Importer(history, options, skip_bad=skip_bad)
        for path in files:
            try:
                imported = importer.import_file(path)
            except ExportError as error:
                failures.append(str(error))
                continue
            for problem in imported.bad:
                print(printable(f"skipped {problem}"), file=sys.stderr)
            print(printable("\n  ".join([f"{path}: {imported}", *sorted(imported.notes)])))
            if imported.withdrawn:
                with closing(Ledger(config.state_dir)) as ledger:
                    ledger.forget(imported.withdrawn)
        config = with_tracker_scale(config, history)
        if len(failures) < len(files):
            print(printable(coverage(history, config.vocabulary)), flush=True)
        if not history.scrub():
            failures.append(unscrubbed(config.state_dir / "history.sqlite"))
        fail_on(failures)
        precompute(config, history)
