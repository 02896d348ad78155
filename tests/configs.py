"""Configs for tests, from tables as `bot.toml` would hold them."""

from triagebot.config.loading import validate
from triagebot.tasks.registry import config_tables


def make_config(**tables):
    return validate(tables, config_tables())
