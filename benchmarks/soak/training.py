"""Runs the product's training, and watches which of people's decisions reach the models."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from multiprocessing import get_context
from unittest.mock import patch

import structlog

from adapters.report import Report
from triagebot.config import Config
from triagebot.ml.training_set import TrainingSet
from triagebot.service.retraining import train


@dataclass
class Learnt:
    """What one training handed to the tasks."""

    reports: dict[str, Report] = field(default_factory=dict)
    corrected: set[tuple[str, str]] = field(default_factory=set)  # each as a report and a task


def train_here(config: Config, now: datetime) -> Learnt:
    """A model does not record what it was told, so this looks over the training's shoulder."""
    learnt, for_task = Learnt(), TrainingSet.for_task

    def watched(data: TrainingSet, name: str) -> TrainingSet:
        own = for_task(data, name)
        learnt.reports = {report.id: report for report in own.final}
        marks = zip(own.final, own.corrected, strict=True)
        learnt.corrected |= {(report.id, name) for report, marked in marks if marked}
        return own

    with patch.object(TrainingSet, "for_task", watched):
        train(config, now)
    return learnt


def train_in_child(config: Config, now: datetime) -> Learnt:
    """Train in a new process, as the daemon does, so that the poller's memory can be measured."""
    with ProcessPoolExecutor(1, get_context("spawn"), silence_logs) as child:
        return child.submit(train_here, config, now).result()


def silence_logs() -> None:
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
