"""How severe is this report?"""

from triagebot.tasks.severity.task import SeverityTask

__all__ = ["SeverityTask"]
