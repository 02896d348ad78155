"""The tasks, in the order in which they are trained, asked and shown."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from triagebot.config import Config
from triagebot.config.loading import read_config
from triagebot.config.mistakes import Tables
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Suggestion
from triagebot.tasks import components, duplicates, fixers, needs_info, severity
from triagebot.tasks.interface import CommentSection, Task
from triagebot.tasks.selection import Line

TASKS: dict[str, Task] = {}


def register(task: Task) -> None:
    """Add a task. Do it before the config is loaded."""
    if missing := [name for name in task.reads if name not in TASKS]:
        raise ValueError(f"the task {task.name} reads {missing[0]}, which must come before it")
    TASKS[task.name] = task


register(duplicates.DuplicateTask())
register(severity.SeverityTask())
register(components.ComponentTask())
register(fixers.FixerTask())
register(needs_info.NeedsInfoTask())


def enabled_tasks(config: Config) -> list[Task]:
    return [task for task in TASKS.values() if task.is_enabled(config)]


def comment_sections(config: Config) -> Iterator[tuple[Task, CommentSection]]:
    """Yield every section that a comment can have, also those of disabled tasks."""
    return ((task, section) for task in TASKS.values() for section in task.sections(config))


def edited_fields(config: Config) -> list[str]:
    """Name the fields that the config lets the bot change."""
    return [action.field for task in TASKS.values() for action in task.actions(config)]


def sections_off(card: ModelCard, config: Config) -> dict[str, str]:
    """Map the enabled tasks that this model can never put in a comment to the reason."""
    tasks = enabled_tasks(config)
    return {task.name: why for task in tasks if (why := task.why_never_shown(card, config))}


def suggestion_json(
    suggestion: Suggestion, lines: Mapping[str, Sequence[Line]]
) -> dict[str, object]:
    """Return one line of `suggest --json`, given each task's `lines` in the comment."""
    by_task = {
        name: task.to_json(suggestion.of(name), lines.get(name, ())) for name, task in TASKS.items()
    }
    return {"id": suggestion.id, **by_task, "model": suggestion.model}


def config_tables() -> Tables:
    own = {name: [task.Settings] for name, task in TASKS.items()}
    return {**own, "actions": [task.Actions for task in TASKS.values()]}


def load_config(given: Path | None) -> Config:
    """Load `--config`, else $TRIAGEBOT_CONFIG, else ./bot.toml, with every task's settings."""
    return read_config(given, config_tables())
