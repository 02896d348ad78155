"""The `[needs_info]` table."""

from triagebot.config.learning import TaskSettings
from triagebot.config.values import Precision


class NeedsInfoSettings(TaskSettings):
    """When the queue marks a report as lacking information, and when the comment asks for it."""

    precision: Precision = 0.3  # in the queue, where a wrong mark costs a glance
    ask_if_empty: bool = True
    ask_precision: Precision | None = None  # for a report that says more, but has a gap


TEMPLATE = """\
# enabled = true
# The queue marks reports on which people will probably have to ask for more.
# precision = 0.3
# The comment asks the reporter of a report that says next to nothing.
# ask_if_empty = true
"""
