"""The `[severity]` table, and the task's keys under `[actions]`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from adapters.settings import Section
from triagebot.config.learning import TaskSettings
from triagebot.config.values import Precision

Band = Literal["severe", "normal", "minor"]


class SeveritySettings(TaskSettings):
    """When another level is suggested, and what the model's mistakes cost."""

    precision: Precision = 0.5
    suggest_lower: bool = False
    lift: Annotated[float, Field(gt=1)] = 3  # times the usual chance of being raised
    costs: dict[Band, dict[Band, PositiveFloat]] = {}  # true band -> the band it is taken for
    self_training: bool = False
    donor: Path | None = None  # another tracker's state folder, to borrow examples from


class SeverityActions(Section):
    """Setting the suggested level."""

    set_severity: bool = False
    severity_precision: Precision = 0.8


TEMPLATE = """\
# enabled = true
# precision = 0.5
# suggest_lower = false
# In a comment that is written anyway, point out a report that is this many times as likely
# as others to be raised.
# lift = 3
"""
ACTIONS_TEMPLATE = """\
# set_severity = false
# severity_precision = 0.8
"""
