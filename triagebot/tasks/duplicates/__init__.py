"""Is this report a duplicate of an older one?"""

from triagebot.tasks.duplicates.task import DuplicateTask

__all__ = ["DuplicateTask"]
