"""The benchmark's command line."""

import argparse
from pathlib import Path

STEPS = (
    *("help", "init", "import", "train", "retrain", "doctor", "suggest", "import-one", "sync"),
    *("run", "daemon", "page", "explain", "people", "status", "models", "schedule", "undo"),
    "evaluate",
)
_DESCRIPTION = f"""\
Times every command as a process of its own, and the daemon's answer to a new report.

  no corpus                 the demo's sample
  one corpus                its first three quarters
  with --vectors-from       --reports varied copies of the corpora, imported without encoding

Steps, in order: {" ".join(STEPS)}.
All after import need it, most need train, and explain and undo need daemon.
"""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("corpora", nargs="*", type=Path, metavar="CORPUS", help="JSON Lines, plain or gzipped")
    add("--reports", type=int, metavar="N", help="the size of the history")
    add("--arrivals", type=int, default=300, metavar="N", help="new reports (%(default)s)")
    add(
        "--vectors-from",
        nargs="+",
        type=Path,
        metavar="STATE_DIR",
        help="idle state folders that hold the corpora, encoded; they are only read",
    )
    add("--keep", type=Path, metavar="FOLDER", help="work here, or go on with what is here")
    add("--steps", nargs="+", choices=STEPS, metavar="STEP", help="only these")
    add("--skip", nargs="+", choices=STEPS, default=(), metavar="STEP", help="such as evaluate")
    options = parser.parse_args()
    if options.vectors_from and not (options.corpora and options.reports):
        parser.error("--vectors-from needs the corpora and --reports")
    if len(options.corpora) > 1 and not options.vectors_from:
        parser.error("several corpora need --vectors-from")
    if options.arrivals < 2 or (options.reports is not None and options.reports < 50):
        parser.error("give at least 2 arrivals and 50 reports")
    return options
