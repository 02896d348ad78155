"""Runs the bot through a simulated year of a corpus, and exits with 1 if any check fails.

python -m benchmarks.soak CORPUS.jsonl.gz [--history 2000] [--days 365]
"""

import argparse
import os
import platform
import sys
from datetime import UTC, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.exports import read_reports
from benchmarks.soak.run import Result, Soak
from benchmarks.soak.training import silence_logs
from benchmarks.soak.world import Check, Odds

_SHOWN = 5  # of each check's faults
_STATES = {
    "answered": "were answered",
    "quiet": "had nothing worth saying",
    "skipped": "were reached by people first",
    "private": "turned private unanswered",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--history", type=int, default=2000, help="reports before the year begins")
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    silence_logs()
    reports = sorted(read_reports(options.corpus), key=lambda report: report.created)
    if len(reports) <= options.history:
        parser.error(f"--history must be below the corpus's {len(reports)} reports")
    start, span = reports[options.history].created.astimezone(UTC), timedelta(days=options.days)
    with TemporaryDirectory() as state:
        result = Soak(reports, start, span, Path(state), odds=Odds(), seed=options.seed).run()

    own, children = sum(os.times()[:2]), sum(os.times()[2:4])
    print(f"{options.days} days from {start:%Y-%m-%d}, with seed {options.seed}")
    print(f"CPU time on {platform.machine()}: {own:,.0f} s, and {children:,.0f} s in children\n")
    _print_figures(result)
    _print_faults(result)
    sys.exit(bool(result.faults))


def _print_figures(result: Result) -> None:
    events = result.events.copy()
    new, decisions = events.pop("new reports"), result.decisions.items()
    for name, count in events.items():
        print(f"{count:7,} {name}")
    fates = [f"{count:,} {_STATES.get(state, f'are {state}')}" for state, count in decisions]
    unseen = new - result.decisions.total()
    print(f"\nOf {new:,} new reports, {', '.join(fates)}, and {unseen:,} were never seen.\n")
    print("| Month | Reports | Memory | History | Ledger | Models | Other files |")
    print("|---|---|---|---|---|---|---|")
    for g in result.gauges:
        disk = " | ".join(f"{size:.1f} MB" for size in (g.history, g.ledger, g.models, g.other))
        print(f"| {g.month} | {g.reports:,} | {g.memory:.0f} MB | {disk} |")


def _print_faults(result: Result) -> None:
    print()
    for check in Check:
        faults = result.faults.get(check, {})
        print(f"{check}: {len(faults) or 'none'}")
        for what, time in list(faults.items())[:_SHOWN]:
            print(f"    {what} (found on {time:%Y-%m-%d %H:%M})")


if __name__ == "__main__":
    main()
