"""The `[severity]` table, and the task's keys under `[actions]`."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat

from adapters.settings import Section
from triagebot.config.learning import TaskSettings
from triagebot.config.values import Precision

Band = Literal["severe", "normal", "minor"]


class SeveritySettings(TaskSettings):
    """When another level is suggested, and what the model's mistakes cost."""

    precision: Precision = 0.5
    suggest_lower: bool = False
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
"""
ACTIONS_TEMPLATE = """\
# set_severity = false
# severity_precision = 0.8
"""
