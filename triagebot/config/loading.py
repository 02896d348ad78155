"""Finds and reads the config file. No message repeats a value, since it might be a secret."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar

from adapters.registry import DEFAULT_SETTINGS, kinds, settings_class
from adapters.settings import KEY_VARIABLE, Section, TrackerSettings
from adapters.tracker import TrackerError
from triagebot.config import Config
from triagebot.config.mistakes import Mistakes, Tables, nearest
from triagebot.errors import UserError

S = TypeVar("S", bound=Section)

_SECRET_NAME = re.compile(r"(^|[_-])((api_?)?key|token|secret|password|passwd|pat)$", re.I)
_SECRET_IN_URL = re.compile(r"^(\w+://)?[^/]*@|[?&][\w-]*(key|token|password)=", re.I)
_TOKEN = re.compile(r"[A-Za-z0-9+/]{40,}=*|[A-Za-z0-9]{24,}|ATATT[\w=-]+")


def find_config(given: Path | None) -> Path | None:
    """`--config`, else $TRIAGEBOT_CONFIG, else ./bot.toml if there is one."""
    if named := given or os.environ.get("TRIAGEBOT_CONFIG"):
        return Path(named).expanduser()
    return Path("bot.toml") if os.path.lexists("bot.toml") else None


def read_config(given: Path | None, tables: Tables) -> Config:
    """Read the config file, which may also hold these `tables` of the tasks'."""
    path = find_config(given)
    config = _read(path, tables) if path else Config()
    if state_dir := os.environ.get("TRIAGEBOT_STATE_DIR"):
        return config.model_copy(update={"state_dir": Path(state_dir).expanduser()})
    return config


def validate(written: Mapping[str, Any], tables: Tables, folder: Path | None = None) -> Config:
    """Give parsed TOML its types. With a `folder`, relative paths count from there."""
    own = {key: value for key, value in written.items() if key not in tables}
    tracker_class = _tracker_class(own.get("tracker"))
    mistakes = Mistakes({"tracker": [tracker_class], **tables})
    if "tracker" in own:
        own["tracker"] = mistakes.parse(tracker_class, own["tracker"], "tracker")
    config = mistakes.parse(Config, own)
    sections = [
        mistakes.parse(kind, part, name)
        for name, classes in tables.items()
        for kind, part in _parts(written.get(name, {}), classes)
    ]
    mistakes.raise_any()
    if folder:
        config, sections = _anchored(config, folder), [_anchored(s, folder) for s in sections]
    return config.with_settings(*sections)


def _parts(
    table: object, classes: Sequence[type[Section]]
) -> Iterator[tuple[type[Section], object]]:
    """Split a table that several tasks share. The first gets what is nobody's, and refuses it."""
    if not isinstance(table, dict):
        yield classes[0], table
        return
    owners = {key: kind for kind in classes for key in kind.model_fields}
    for kind in classes:
        yield kind, {key: v for key, v in table.items() if owners.get(key, classes[0]) is kind}


def _tracker_class(table: object) -> type[TrackerSettings]:
    if isinstance(table, TrackerSettings):
        return type(table)
    kind = table.get("kind") if isinstance(table, dict) else None
    if not isinstance(kind, str):
        return type(DEFAULT_SETTINGS)
    try:
        return settings_class(kind)
    except TrackerError:
        raise UserError(
            f"tracker.kind must be one of {', '.join(kinds())}: "
            f'the nearest is "{nearest(kind, kinds())}"'
        ) from None


def _read(path: Path, tables: Tables) -> Config:
    written = _parse(path)
    folder = path.absolute().parent
    try:
        _refuse_secrets(written, folder)
        _refuse_empty_paths(written)
        _check_answer_from(written.get("answer_from"))
        config = validate(written, tables, folder)
        _check_going_live(config)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return _with_encoder_folder(config, folder)


def _parse(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except FileNotFoundError:
        problem = "no such config file: check --config and $TRIAGEBOT_CONFIG, or run triagebot init"
    except OSError as error:
        problem = f"cannot read the config file: {error.strerror}"
    except UnicodeDecodeError:
        problem = "not UTF-8 text: save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        problem = f"not valid TOML: {error}"
        if "\N{NO-BREAK SPACE}" in text:
            problem += "; the file holds no-break spaces, so retype the spaces on that line"
        elif re.match("Invalid value|Expected newline", str(error)):
            problem += (
                '; write text in straight quotes, as in "10m", and true or false in lowercase'
            )
        elif re.match("Unescaped|Invalid hex", str(error)):
            problem += "; write text with backslashes in single quotes"
    except RecursionError:
        problem = "not valid TOML: nested too deeply"
    raise UserError(f"{path}: {problem}")


def _refuse_secrets(table: dict[str, Any], folder: Path) -> None:
    for name, value in _strings(table):
        if name == "tracker.url":
            secret = bool(_SECRET_IN_URL.search(value))
        elif name == "tracker.api_key_file":
            secret = _looks_like_token(value) and not os.path.lexists(folder / value)
        else:
            keyed_by_user = name.count(".") > 1 and not name.startswith("tracker.options.")
            secret = not keyed_by_user and bool(_SECRET_NAME.search(name.rpartition(".")[2]))
        if secret:
            raise UserError(
                f"{name} seems to hold a secret, which does not belong in the config: put it in "
                f"${KEY_VARIABLE}, or in a file that tracker.api_key_file names"
            )


def _refuse_empty_paths(table: dict[str, Any]) -> None:
    for name, value in _strings(table):
        if name.endswith(("_dir", "_file", ".path")) and not value.strip():
            raise UserError(f"{name} is empty: give a path, or remove the line")


def _looks_like_token(value: str) -> bool:
    mixed = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return mixed and not value.startswith("/") and bool(_TOKEN.fullmatch(value))


def _strings(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _strings(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value


def _check_answer_from(value: object) -> None:
    """A wrong guess here would answer old reports, and pydantic takes 2027 for a time in 1970."""
    if isinstance(value, str) and "-" in value:
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            value = ""
    if value is None or (isinstance(value, datetime) and value.tzinfo):
        return
    if not isinstance(value, date):
        raise UserError("answer_from must be a time with its zone, such as 2027-01-04T00:00:00Z")
    time = f"{value:%Y-%m-%dT%H:%M:%S}"
    raise UserError(f"answer_from has no time zone: write {time}Z for UTC, or as {time}+01:00")


def _check_going_live(config: Config) -> None:
    if not config.bot_is_dry and config.answer_from is None:
        raise UserError(
            "dry_run = false needs answer_from, so that old reports are left alone: add a line "
            "such as answer_from = 2027-01-04T00:00:00Z above the first table"
        )


def _anchored(section: S, folder: Path) -> S:
    """The section with every path, the default ones too, taken from the config's folder."""
    changes: dict[str, object] = {}
    for name, value in section:
        if isinstance(value, Section):
            changes[name] = _anchored(value, folder)
        elif isinstance(value, Path):
            changes[name] = _located(str(value), folder)
    return section.model_copy(update=changes)


def _located(written: str, folder: Path) -> Path:
    # An unset variable stays as it is written: $CREDENTIALS_DIRECTORY exists only under systemd,
    # and most commands work without the key.
    expanded = os.path.expandvars(os.path.expanduser(written))  # noqa: PTH111 (Path's may raise)
    return Path(expanded) if expanded.startswith("$") else folder / expanded


def _with_encoder_folder(config: Config, folder: Path) -> Config:
    model = config.encoder.model
    located = _located(model, folder)
    if not model.startswith((".", "~", "$")) and not os.path.isdir(located):  # noqa: PTH112
        return config
    encoder = config.encoder.model_copy(update={"model": str(located)})
    return config.model_copy(update={"encoder": encoder})
