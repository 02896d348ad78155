"""The baselines of a backtest: simple methods, and the other values of each task's settings."""

import json
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

from triagebot.config import Config
from triagebot.evaluation.contest import Baseline
from triagebot.features.store import FeatureStore
from triagebot.ml.card import ModelCard
from triagebot.tasks.evaluation import Answerer
from triagebot.tasks.interface import Task
from triagebot.tasks.model import Model
from triagebot.tasks.registry import enabled_tasks
from triagebot.triage.policy import depth

CONFIGURED = "as configured"


def simple_baselines(config: Config) -> Iterator[Baseline]:
    for task in enabled_tasks(config):
        for name, train in task.evaluation_class().baselines().items():
            yield Baseline(name, task.name, train)


def variants(config: Config) -> Iterator[Baseline]:
    """For each enabled task, yield the config as it is, then with one thing changed at a time."""
    for task in enabled_tasks(config):
        settings, options = config.get(task.Settings), task.evaluation_class().methods(config)
        if options:
            yield variant(config, task, {})
        for option in options:
            if settings.model_copy(update=option) != settings:
                yield variant(config, task, option)


def variant(config: Config, task: Task, option: dict[str, Any]) -> Baseline:
    changed = config.with_settings(config.get(task.Settings).model_copy(update=option))
    return Baseline(_as_toml(option) or CONFIGURED, task.name, partial(_train, changed, task))


def _as_toml(option: dict[str, Any]) -> str:
    return ", ".join(
        f"no {key}" if value is None else f"{key} = {json.dumps(value)}"
        for key, value in option.items()
    )


def _train(config: Config, task: Task, features: FeatureStore, card: ModelCard) -> Answerer:
    features = copy(features)  # it shares the index and the timeline, which no method alters
    features.config = config
    needed = [t for t in enabled_tasks(config) if t is task or t.name in task.reads]
    model, _ = Model.fit(features, card.trained, needed)
    return lambda reports: [
        model.suggest(features, report, example, report.created, depth(config)).of(task.name)
        for report, example in zip(reports, features.examples(reports), strict=True)
    ]
