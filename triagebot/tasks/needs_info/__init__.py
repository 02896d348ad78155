"""Will people have to ask the reporter for more?"""

from triagebot.tasks.needs_info.task import NeedsInfoTask

__all__ = ["NeedsInfoTask"]
