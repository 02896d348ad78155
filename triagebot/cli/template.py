"""Writes a commented config. The repository's own `bot.toml` is made this way, too."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from triagebot.errors import UserError
from triagebot.tasks.registry import TASKS, load_config

TrackerTable = Mapping[str, str | Sequence[str] | date]


def config_text(tracker: TrackerTable) -> str:
    """The template, with these settings of `[tracker]` filled in."""
    text = files(__package__).joinpath("template.toml").read_text(encoding="utf-8")
    text = text.format(
        tasks="\n".join(f"[{name}]\n{task.template}" for name, task in TASKS.items()),
        actions="".join(task.actions_template for task in TASKS.values()),
    )
    for name, value in tracker.items():
        line = re.search(rf"^(# )?{name} = .*", text, re.MULTILINE)
        assert line
        setting = f"{name} = {_as_toml(value)}"
        text = text[: line.start()] + setting + text[line.end() :]
    return text


def _as_toml(value: str | Sequence[str] | date) -> str:
    return value.isoformat() if isinstance(value, date) else json.dumps(value, ensure_ascii=False)


def write_config(path: Path, tracker: TrackerTable, *, force: bool) -> None:
    """Only a config that nobody has edited is replaced unasked, and only by one that loads."""
    if path.exists() and not force and path.read_bytes() != config_text({}).encode():
        raise UserError(f"{path} already exists: edit it, or pass --force to replace it")
    text = config_text(tracker)
    with TemporaryDirectory() as folder:
        draft = Path(folder) / path.name
        draft.write_text(text, encoding="utf-8")
        try:
            load_config(draft)
        except UserError as error:
            raise UserError(str(error).removeprefix(f"{draft}: ")) from None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
