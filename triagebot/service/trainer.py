"""Runs a training beside the daemon, in a process that gives way to everything else."""

import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import structlog

from triagebot.config import Config
from triagebot.errors import EXPECTED
from triagebot.logs import configure_logging
from triagebot.ml.fork import end_with_parent
from triagebot.service.retraining import train

log = structlog.get_logger()


def start_training(config: Config, now: datetime) -> multiprocessing.process.BaseProcess:
    # The child is handed the daemon's config: the file may hold an edit that was never loaded.
    child = multiprocessing.get_context("spawn").Process(target=_in_child, args=(config, now))
    child.start()
    return child


def train_and_log(config: Config, now: datetime) -> None:
    log.info("training started")
    training = train(config, now)
    if training.deleted:
        log.info("deleted damaged models", versions=training.deleted)
    event = f"new model {training.outcome}"
    if training.objections:
        log.warning(event, version=training.version, objections=training.objections)
    else:
        log.info(event, version=training.version)


def _in_child(config: Config, now: datetime) -> None:
    for from_terminal in (signal.SIGINT, signal.SIGHUP):  # the daemon decides what these mean
        signal.signal(from_terminal, signal.SIG_IGN)
    end_with_parent()
    os.nice(19)
    with suppress(OSError):  # if memory runs out, Linux should pick this process, not the daemon
        Path("/proc/self/oom_score_adj").write_text("1000")
    configure_logging()
    try:
        train_and_log(config, now)
    except Exception as error:
        log.error("training failed", error=error, exc_info=not isinstance(error, EXPECTED))
        sys.exit(1)
