"""The daemon's rounds, with the real cycle and the local tracker, timed from the inside."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from msgspec.structs import replace

from adapters.registry import open_tracker
from adapters.report import Comment, Report
from benchmarks.speed.site import Site, write_reports
from triagebot.clock import wall_clock
from triagebot.logs import configure_logging
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.engine import Engine
from triagebot.tasks.registry import load_config
from triagebot.triage.cycle import Cycle

_IDLE_POLLS = 50
_CHANGES = 30


class TimedEngine(Engine):
    """Adds up the time spent on taking in stored reports and on answering them."""

    seconds = 0.0

    def refresh(self) -> None:
        began = perf_counter()
        super().refresh()
        self.seconds += perf_counter() - began

    def suggest(self, report: Report, **options: Any) -> Suggestion:
        began = perf_counter()
        suggestion = super().suggest(report, **options)
        self.seconds += perf_counter() - began
        return suggestion


class Rounds:
    def __init__(self, site: Site, history: History, ledger: Ledger) -> None:
        config = load_config(site.config)
        self._site, self._history = site, history
        self._engine = TimedEngine(config, history)
        tracker = open_tracker(config.tracker)
        self._cycle = Cycle(config, tracker, history, ledger, self._engine, wall_clock)
        self._decided: Counter[str] = Counter()

    def start(self) -> None:
        _show("the first poll, which loads the state", [self._poll()[1]])

    def arrivals(self) -> None:
        answers, polls = zip(*map(self._poll, self._site.arrivals()), strict=True)
        commented, quiet = self._decided["answered"], self._decided["quiet"]
        if commented + quiet != len(answers):
            sys.exit(f"not every arrival was answered: {dict(self._decided)}")
        _show("a new report: taken in, read, encoded, answered", answers)
        _show(f"a new report: the whole poll ({commented} commented on)", polls)

    def idle(self) -> None:
        self._poll()  # it sees the last comment
        _show("a poll with nothing new", [self._poll()[1] for _ in range(_IDLE_POLLS)])

    def changes(self) -> None:
        """A new comment on reports of all ages."""
        ids = self._history.ids()
        reports = [r for id in ids[:: len(ids) // _CHANGES] if (r := self._history.get(id))]
        comment = Comment(author="someone@example.org", time=wall_clock())
        try:
            times = [self._poll(replace(r, comments=(*r.comments, comment))) for r in reports]
        finally:
            self._history.store(reports)
        _show("a changed report: taken in", [engine for engine, _ in times])
        _show("a changed report: the whole poll", [whole for _, whole in times])

    def _poll(self, report: Report | None = None) -> tuple[float, float]:
        """The engine's seconds, and the whole poll's."""
        if report:  # alone in the file, since the local tracker reads all of it after any change
            write_reports(self._site.tracker, [report])
        self._engine.seconds, began = 0, perf_counter()
        self._decided += self._cycle.poll()
        return self._engine.seconds, perf_counter() - began


def _show(what: str, seconds: Sequence[float]) -> None:
    median, p95, most = 1000 * np.percentile(seconds, [50, 95, 100])
    spread = f" median, {p95:,.1f} p95, {most:,.1f} at most, of {len(seconds)}"
    print(f"  {what}: {median:,.1f} ms{spread if len(seconds) > 1 else ''}", flush=True)


def main(site: Site) -> None:
    configure_logging()
    with closing(History(site.state)) as history, closing(Ledger(site.state)) as ledger:
        rounds = Rounds(site, history, ledger)
        rounds.start()
        rounds.arrivals()
        rounds.idle()
        rounds.changes()


if __name__ == "__main__":
    main(Site(Path(sys.argv[1])))
