"""In which product and component will this report end up?"""

from triagebot.tasks.components.task import ComponentTask

__all__ = ["ComponentTask"]
