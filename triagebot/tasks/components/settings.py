"""The `[components]` table, and the task's keys under `[actions]`."""

from adapters.settings import Section
from triagebot.config.learning import TaskSettings
from triagebot.config.values import Precision


class ComponentSettings(TaskSettings):
    """When a comment suggests a move, or a component for a report that has none."""

    precision: Precision = 0.7


class ComponentActions(Section):
    """Moving the report within its product."""

    move: bool = False
    move_precision: Precision = 0.9


TEMPLATE = """\
# enabled = true
# precision = 0.7
"""
ACTIONS_TEMPLATE = """\
# move = false
# move_precision = 0.9
"""
