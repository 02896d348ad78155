"""The `import` command."""

from pathlib import Path

import typer

commands = typer.Typer()


@commands.command("import")
def import_(context: typer.Context, files: list[Path]) -> None:
    """Bring the history up to date from exported files."""
    from adapters.exports import Options
    from triagebot.config.loading import load_config
    from triagebot.importing import import_file
    from triagebot.storage.history import History

    config = load_config(context.obj)
    history = History(config.state_dir)
    for path in files:
        counts = import_file(history, path, Options(tracker=config.tracker))
        print(f"{path}: {counts['added']} added, {counts['updated']} updated")
