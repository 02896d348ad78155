"""Who is likely to fix this report?"""

from triagebot.tasks.fixers.task import FixerTask

__all__ = ["FixerTask"]
