"""Finds and reads the config file."""

import os
import tomllib
from pathlib import Path

from triagebot.config import Config


def find_config(given: Path | None) -> Path | None:
    """`--config`, else $TRIAGEBOT_CONFIG, else ./bot.toml if there is one."""
    if named := given or os.environ.get("TRIAGEBOT_CONFIG"):
        return Path(named)
    return Path("bot.toml") if Path("bot.toml").exists() else None


def load_config(given: Path | None) -> Config:
    path = find_config(given)
    table = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    if state_dir := os.environ.get("TRIAGEBOT_STATE_DIR"):
        table["state_dir"] = state_dir
    return Config.model_validate(table)
