"""The `[fixers]` table, and the task's keys under `[actions]`."""

from typing import Literal

from pydantic import PositiveInt

from adapters.settings import Section
from triagebot.config.learning import PeopleSettings, TaskSettings
from triagebot.config.values import Precision


class FixerSettings(PeopleSettings, TaskSettings):
    """When people are named, and which networks the model uses."""

    top_n: PositiveInt = 3
    precision: Precision = 0.8
    graph: Literal["nearest", "threshold", "off"] = "nearest"
    alpha: Precision = 0.95  # the threshold graph joins reports that are at least this alike
    weighted: bool = True  # its edges weigh that likeness; otherwise they are 0 or 1
    msdbt: Literal["off", "small", "published"] = "off"


class FixerActions(Section):
    """Assigning the report to the first choice."""

    assign: bool = False
    assign_precision: Precision = 0.9


WORTH_NAMING = 0.05  # the least probability of someone whom a comment names

TEMPLATE = """\
# enabled = true
# top_n = 3
# precision = 0.8
# inactive_after = "26w"
# exclude = []
"""
ACTIONS_TEMPLATE = """\
# assign = false
# assign_precision = 0.9
"""
