"""Runs the steps. It imports little, since a child's peak memory starts from its parent's."""

import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import perf_counter

from benchmarks.speed.memory import megabytes
from benchmarks.speed.options import STEPS, parse
from benchmarks.speed.site import Site, write_reports

_SIMPLE = {
    "help": "--help",
    "doctor": "doctor",
    "people": "people",
    "status": "status",
    "models": "models list",
    "schedule": "schedule",
    "evaluate": "evaluate",
}


def measure(site: Site, label: str, *module: str | Path, shown: bool = False) -> str:
    """Runs `python -m`, and prints a row. Returns the last line of the output, or ends the run."""
    environment = os.environ | {
        "TRIAGEBOT_CONFIG": str(site.config),
        "TRIAGEBOT_STATE_DIR": str(site.state),
    }
    log = site.folder / "logs" / f"{label}.txt"
    log.parent.mkdir(exist_ok=True)
    with log.open("wb") as file:
        began = perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", *module],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=None if shown else file,
            stderr=file,
        )
        ended, together = Event(), [0.0]
        Thread(target=_watch, args=(child.pid, ended, together), daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = perf_counter() - began
        ended.set()
    child.returncode = os.waitstatus_to_exitcode(status)
    output = log.read_text(encoding="utf-8", errors="replace").strip()
    # `status` exits with 1 on any alarm, which does not spoil its time.
    if child.returncode and (label != "status" or "Traceback" in output):
        sys.exit(f"{output[-2000:]}\n{label} failed with status {child.returncode}")
    cpu = usage.ru_utime + usage.ru_stime
    peak = max(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), *together)
    print(f"{label:<46}{wall:>9.2f}{cpu:>9.2f}{peak:>9.0f}", flush=True)
    return output.rpartition("\n")[2]


def _watch(pid: int, ended: Event, samples: list[float]) -> None:
    """A process's own peak leaves out its forks."""
    while not ended.wait(2):
        samples.append(megabytes(pid))


def rewind(site: Site) -> None:
    """Rewinding is a purge, and the next step must not pay for the index that goes with it."""
    site.rewind()
    if not (site.state / "index.bin").exists():
        measure(site, "(making the index, as after a purge)", "triagebot", "people")


def first_import(site: Site) -> None:
    site.imported.unlink(missing_ok=True)
    shutil.rmtree(site.state, ignore_errors=True)
    if site.vectors.exists():
        measure(site, "import, which LEAVES ENCODING OUT", "benchmarks.speed.stand_in", site.folder)
    else:
        measure(site, "import", "triagebot", "import", site.past)
    site.imported.touch()


def run_step(site: Site, step: str) -> None:
    def command(label: str, *arguments: str | Path) -> str:
        return measure(site, label, "triagebot", *arguments)

    if step not in ("help", "init", "import") and not site.imported.exists():
        sys.exit(f"{step} needs the import step first")
    arrivals = site.arrivals()
    if step in ("suggest", "import-one", "sync", "run"):
        rewind(site)
        write_reports(site.tracker, arrivals[:1])
    match step:
        case "init":
            command("init", "--config", site.folder / "init.toml", "init", "--force")
        case "import":
            first_import(site)
        case "train":
            shutil.rmtree(site.state / "models", ignore_errors=True)
            command("train, first", "train")
        case "retrain":
            command("train, again", "train")
        case "suggest":
            command("suggest: start to first answer", "suggest", site.tracker)
        case "import-one":
            command("import, one new report", "import", site.tracker)
        case "sync":
            command("sync, one new report", "sync")
            command("sync, nothing new", "sync")
        case "run":
            command("run --dry-run --once, one new report", "run", "--dry-run", "--once")
        case "daemon":
            rewind(site)
            measure(site, "daemon, in all", "benchmarks.speed.daemon", site.folder, shown=True)
        case "page":
            measure(site, "page, in all", "benchmarks.speed.page", shown=True)
        case "explain":
            command("explain", "explain", arrivals[-1].id)
        case "undo":
            write_reports(site.tracker, arrivals)
            print(
                " ", command("undo, every comment", "undo", "--since", "52w", "--yes"), flush=True
            )
        case _:
            command(_SIMPLE[step], *_SIMPLE[step].split())


def run(site: Site, options: Namespace) -> None:
    prepared = site.about.exists()
    site.folder.mkdir(parents=True, exist_ok=True)
    if not prepared and any(site.folder.iterdir()):
        sys.exit(f"{site.folder} is neither empty nor fully prepared: give a new folder")
    print(f"{'':<46}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}", flush=True)
    if not prepared:
        arguments = (*sys.argv[1:], f"--keep={site.folder}")
        measure(site, "(making the reports)", "benchmarks.speed.prepare", *arguments)
    about = site.about.read_text(encoding="utf-8")
    print(f"  {about}{', as kept' if prepared else ''}; {os.cpu_count()} cores", flush=True)
    # A kept import is costly, so it is done again only when it is asked for by name.
    wanted = options.steps or [s for s in STEPS if s != "import" or not site.imported.exists()]
    for step in STEPS:
        if step in wanted and step not in options.skip:
            run_step(site, step)


if __name__ == "__main__":
    given = parse()
    with TemporaryDirectory(prefix="triagebot-speed-") as scratch:
        run(Site((given.keep or Path(scratch)).resolve()), given)
