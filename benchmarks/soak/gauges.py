"""Measures what a long run could let grow without bound."""

import gc
import os
from dataclasses import dataclass
from pathlib import Path

_PARTS = ("history.sqlite", "ledger.sqlite", "models")


@dataclass(frozen=True)
class Gauge:
    """Sizes are in MB. `other` is whatever else the state folder holds."""

    month: int
    reports: int
    memory: float
    history: float
    ledger: float
    models: float
    other: float


def measure(month: int, reports: int, state_dir: Path) -> Gauge:
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    sizes = dict.fromkeys((*_PARTS, ""), 0.0)
    for file in filter(Path.is_file, state_dir.rglob("*")):
        part = next(part for part in sizes if str(file.relative_to(state_dir)).startswith(part))
        sizes[part] += file.stat().st_size / 1e6
    return Gauge(month, reports, pages * os.sysconf("SC_PAGE_SIZE") / 1e6, *sizes.values())
