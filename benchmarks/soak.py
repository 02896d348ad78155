"""Runs the bot through a simulated year of a corpus, with retrainings, kills and outages.

python -m benchmarks.soak CORPUS.jsonl.gz [--history 2000]
"""

import argparse
import gc
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import structlog

from adapters.exports import read_reports
from adapters.report import Report
from adapters.tracker import Unavailable
from benchmarks.replay import ReplayTracker
from triagebot.config import Config
from triagebot.service.trainer import start_training
from triagebot.service.worker import Worker
from triagebot.storage.history import History
from triagebot.triage.rules import Participants, why_no_comment

IDLE_POLL = timedelta(hours=6)  # between reports; each report also gets a poll of its own
MONTH = timedelta(days=30)
NEVER = datetime.max.replace(tzinfo=UTC)
CALM_DAYS = 3  # at the end, for the bot to catch up


class Killed(BaseException):
    """Passes every handler of the bot's, as the end of its process would."""


@dataclass(frozen=True)
class Odds:
    """The chances of each mishap at each request."""

    kill: float = 0.002
    outage: float = 0.002  # for up to two days
    dropped: float = 0.02  # this request alone; a write may have been stored


@dataclass(frozen=True)
class Gauge:
    time: datetime
    reports: int
    memory_mb: float
    history_mb: float
    ledger_mb: float
    models_mb: float


@dataclass
class Result:
    events: Counter[str] = field(default_factory=Counter)
    decisions: Counter[str] = field(default_factory=Counter)
    lost: list[str] = field(default_factory=list)
    commented_twice: list[str] = field(default_factory=list)
    gauges: list[Gauge] = field(default_factory=list)


def train_in_child(config: Config, now: datetime) -> None:
    child = start_training(config, now)
    child.join()
    if child.exitcode:
        raise RuntimeError(f"the training ended with {child.exitcode}")


class Soak:
    """Kills end after two thirds of the span, so that restarts cannot hide a leak of memory."""

    def __init__(
        self,
        reports: Sequence[Report],
        start: datetime,
        span: timedelta,
        state_dir: Path,
        *,
        odds: Odds,
        seed: int = 1,
        train: Callable[[Config, datetime], object] = train_in_child,
    ) -> None:
        self._end = start + span
        self._kills_end = start + span * 2 / 3
        self._now = self._outage_ends = self._start = start
        self._reports = [report for report in reports if report.created < self._end]
        self._owed = {r.id: r.created for r in self._reports if r.created >= start}
        self._odds, self._random, self._train = odds, Random(seed), train
        self._tracker = ReplayTracker(self._reports, lambda: self._now, self._hazard)
        self._result = Result()
        self._config = Config.model_validate(
            {
                "state_dir": state_dir,
                "dry_run": False,
                "answer_from": start,
                "schedule": {"retrain": "@monthly"},
                "encoder": {"enabled": False},
            }
        )
        self._worker = self._start_worker()
        self._history = History(state_dir)
        self._participants = Participants.of(self._history)

    def run(self) -> Result:
        gauges = self._result.gauges
        for time in self._poll_times():
            self._now = time
            self._step()
            self._settle_turns()
            if self._worker.has_model and (not gauges or self._now - gauges[-1].time >= MONTH):
                gauges.append(self._gauge())
        self._audit()
        self._worker.close()
        self._history.close()
        return self._result

    def _poll_times(self) -> list[datetime]:
        span = self._end + timedelta(days=CALM_DAYS) - self._start
        idle = (self._start + n * IDLE_POLL for n in range(span // IDLE_POLL + 1))
        delay = self._config.schedule.wait + self._config.schedule.poll
        return sorted({*idle, *(filed + delay for filed in self._owed.values())})

    def _step(self) -> None:
        events = self._result.events
        events["polls"] += 1
        try:
            self._worker.poll()
        except Unavailable:
            events["failed polls"] += 1
        except Killed:
            events["kills"] += 1
            self._worker.close()
            self._worker = self._start_worker()
        else:
            if self._worker.training_is_due():
                events["trainings"] += 1
                self._train(self._config, self._now)

    def _start_worker(self) -> Worker:
        return Worker(
            self._config,
            lambda: self._now,
            tracker=self._tracker,
            monotonic=lambda: self._now.timestamp(),
        )

    def _hazard(self) -> None:
        if self._now < self._outage_ends:
            raise Unavailable("the tracker is down")
        if self._now >= self._end:
            return
        chance = self._random.random
        if self._now < self._kills_end and chance() < self._odds.kill:
            raise Killed
        if chance() < self._odds.outage:
            self._result.events["outages"] += 1
            self._outage_ends = self._now + timedelta(days=2) * chance()
            raise Unavailable("the tracker went down")
        if chance() < self._odds.dropped:
            raise Unavailable("the connection broke")

    def _audit(self) -> None:
        decisions, comments = self._worker.ledger.decisions, self._tracker.bot_comments
        self._result.decisions = decisions.counts()
        self._result.commented_twice = [id for id, times in comments.items() if len(times) > 1]
        with closing(History(self._config.state_dir)) as history:
            unsynced = {report.id for report in self._reports} - set(history.ids())
        self._result.lost = sorted(unsynced | self._owed.keys())

    def _settle_turns(self) -> None:
        """Strike off what the ledger calls finished, where the tracker bears it out."""
        for id in [id for id, filed in self._owed.items() if filed <= self._now]:
            decision = self._worker.ledger.decisions.get(id)
            if self._tracker.bot_comments.get(id):
                rightful = {"answered"}
            elif why_no_comment(self._tracker.present(id), self._config, self._participants):
                # People came first.
                rightful = {"skipped", "quiet"}
            else:
                rightful = {"quiet"}
            if decision and decision.state in rightful:
                del self._owed[id]
            elif decision and decision.state == "skipped":
                self._owed[id] = NEVER  # it must not pass later, once people have come

    def _gauge(self) -> Gauge:
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        memory = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
        disk = (
            sum(file.stat().st_size for file in self._config.state_dir.glob(pattern)) / 1e6
            for pattern in ("history.*", "ledger.*", "models/*/*")
        )
        reports = sum(report.created <= self._now for report in self._reports)
        return Gauge(self._now, reports, memory, *disk)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--history", type=int, default=2000, help="reports before the year begins")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    reports = sorted(read_reports(options.corpus), key=lambda report: report.created)
    if len(reports) <= options.history:
        parser.error(f"--history must be below the corpus's {len(reports)} reports")
    start, year = reports[options.history].created.astimezone(UTC), timedelta(days=365)
    with TemporaryDirectory() as state:
        result = Soak(reports, start, year, Path(state), odds=Odds(), seed=options.seed).run()

    print("date        reports  memory MB  history MB  ledger MB  models MB")
    for g in result.gauges:
        sizes = f"{g.memory_mb:10.0f} {g.history_mb:11.1f} {g.ledger_mb:10.1f} {g.models_mb:10.1f}"
        print(f"{g.time:%Y-%m-%d} {g.reports:8} {sizes}")
    for counts in (result.events, result.decisions):
        print(", ".join(f"{count} {name}" for name, count in counts.items()))
    print(f"lost: {result.lost or 'none'}; second comments: {result.commented_twice or 'none'}")
    sys.exit(bool(result.lost or result.commented_twice))


if __name__ == "__main__":
    main()
