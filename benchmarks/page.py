"""Times the triage page and `queue` on the configured state, whose tracker must be the local one.

    python -m benchmarks.page

It decides nothing. The suggestions that it works out stay stored, as the daemon's would.
"""

import re
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter

import requests

from triagebot.clock import wall_clock
from triagebot.tasks.registry import load_config
from triagebot.web.server import Server

_RUNS = 15


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def main() -> None:
    began = perf_counter()
    server = Server(lambda: load_config(None), wall_clock, 0)
    print(f"start: {perf_counter() - began:.1f} s")
    began = perf_counter()
    while server.site.reports.keep_up():
        pass
    items = server.site.reports.items()
    waiting = sum(item.awaits_triage for item in items)
    print(f"{len(items):,} open, {waiting:,} untriaged; answered in {perf_counter() - began:.0f} s")

    threading.Thread(target=server.answer).start()
    browser = requests.Session()

    def get(path: str) -> None:
        browser.get(server.url + path).raise_for_status()

    try:
        ids = re.findall(r'data-kind="id" data-id="(.*?)"', browser.get(server.link).text)
        views = {
            path: [path] * _RUNS for path in ("/", "/?q=crash", "/groups", "/stale", "/report")
        }
        for name, paths in {**views, "next report": [f"/panel?id={id}" for id in ids]}.items():
            times = [1000 * seconds(partial(get, path)) for path in paths]
            print(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")
        for words in ["queue"], ["queue", "--limit", "50"], ["groups"], ["report"]:
            command = [sys.executable, "-m", "triagebot", *words]
            run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
            print(f"{' '.join(words)}: {min(seconds(run) for _ in range(2)):.1f} s")
    finally:
        server.stop()


if __name__ == "__main__":
    main()
