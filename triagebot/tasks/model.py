"""All tasks' models as one: trained together, stored together, asked together."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

from adapters.report import Report
from triagebot.arrays import pack, unpack
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.card import ModelCard, features_of
from triagebot.ml.fork import run_in_fork
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.ledger.feedback import Rejected
from triagebot.storage.predictions import Prediction, Suggestion
from triagebot.tasks.interface import READ_DEPTH, Query, Task, TaskModel
from triagebot.tasks.registry import TASKS, enabled_tasks

_WORTH_TWO_CORES = 3000  # examples


@dataclass(frozen=True)
class Model:
    """Holds the trained model of each task that had something to learn from."""

    by_task: Mapping[str, TaskModel]

    @classmethod
    def fit(
        cls,
        features: FeatureStore,
        now: datetime,
        tasks: Sequence[Task] | None = None,
        rejected: Mapping[str, Rejected] | None = None,
    ) -> tuple["Model", ModelCard]:
        """Train these tasks, by default the enabled ones, on the tracker as it stood at `now`."""
        import torch  # once, before the fork

        torch.set_num_threads(1)  # in case it was loaded before the engine set its limit
        config = features.config
        tasks = enabled_tasks(config) if tasks is None else tasks
        data = TrainingSet(features, now.timestamp(), rejected)
        results = _fit_all(tasks, data)
        rows = features.index.order.rows.tolist()
        filed = [features.as_filed[row].created for row in (*rows[:1], *rows[-1:])]
        settings = {"encoder": config.encoder, **{t.name: config.get(t.Settings) for t in tasks}}
        card = ModelCard(
            features=features_of(features.index.encoder_digest),
            trained=now,
            reports=len(rows),
            first_report=min(filed, default=None),
            last_report=max(filed, default=None),
            settings={name: table.model_dump(mode="json") for name, table in settings.items()},
            scores={name: result.score for name, result in results.items() if result.score},
            cutoffs={kind: c for result in results.values() for kind, c in result.cutoffs.items()},
            limits={name: result.limit for name, result in results.items() if result.limit},
            not_people=data.not_people,
            base_rates={k: rate for r in results.values() for k, rate in r.base_rates.items()},
            tasks=tuple(results),
        )
        return cls({name: r.model for name, r in results.items() if r.model is not None}), card

    def suggest(
        self, features: FeatureStore, report: Report, example: Example, now: datetime, top: int
    ) -> Suggestion:
        """Answer from the example as seen at the filing, which is all that training sees."""
        # One may have been disabled since the training.
        asked = [task.name for task in enabled_tasks(features.config) if task.name in self.by_task]

        @cache
        def answer(name: str, top: int) -> tuple[Prediction, ...]:
            """What a task reads must not depend on how few candidates are wanted."""
            read = {
                other: answer(other, max(top, READ_DEPTH)) if other in asked else ()
                for other in TASKS[name].reads
            }
            query = Query(report, now, top, read)
            return tuple(self.by_task[name].predict(features, example, query))

        return Suggestion(report.id, {name: answer(name, top) for name in asked})

    def files(self) -> dict[str, bytes]:
        return {_file(name): pack(model) for name, model in self.by_task.items()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], config: Config) -> "Model":
        """Load what `files` gave. Raises `ValueError` if a model does not fit this code."""
        stored = (task for task in TASKS.values() if _file(task.name) in files)
        by_task = {t.name: unpack(files[_file(t.name)], t.model_class()) for t in stored}
        if len(by_task) < len(files):
            raise ValueError("it holds a file that belongs to no task")
        for model in by_task.values():
            model.check_features(config)
        return cls(by_task)


def _fit_all(tasks: Sequence[Task], data: TrainingSet) -> dict[str, FitResult[Any]]:
    """Fit the tasks. One that neither reads another nor is read can take the second core."""
    entangled = {name for task in tasks if task.reads for name in (task.name, *task.reads)}
    free = (t for t in tasks if t.name not in entangled and t.can_fork(data.config))
    forked = next(free, None) if len(data.examples) > _WORTH_TWO_CORES else None
    with ExitStack() as stack:
        if forked:
            work = partial(forked.model_class().fit, data.for_task(forked.name))
            result = stack.enter_context(run_in_fork(work, worthwhile=True))
        for task in tasks:
            if task is not forked:
                data.results[task.name] = task.model_class().fit(data.for_task(task.name))
        if forked:
            data.results[forked.name] = result()
    return {task.name: data.results[task.name] for task in tasks}


def _file(task: str) -> str:
    return f"{task}.msgpack"
