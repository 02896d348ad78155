"""The triage page's views and the triager's commands, beside a running daemon."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from time import perf_counter, sleep

import requests

from benchmarks.speed.memory import megabytes

_COMMAND = sys.executable, "-m", "triagebot"
_VIEWS = "/", "/?q=crash", "/groups", "/stale", "/report"
_RUNS = 15


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


@contextmanager
def running(*words: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([*_COMMAND, *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def time_views(link: str) -> None:
    browser, url, began = requests.Session(), link.partition("/sign-in")[0], perf_counter()

    def get(path: str) -> str:
        response = browser.get(url + path)
        response.raise_for_status()
        return response.text

    browser.get(link)
    while "still being worked out" in get("/"):
        sleep(5)
    print(f"  all suggestions worked out: after {perf_counter() - began:.0f} s")
    ids = re.findall(r'data-kind="id" data-id="(.*?)"', get("/"))
    views = {path: [path] * _RUNS for path in _VIEWS}
    for name, paths in {**views, "next report": [f"/panel?id={id}" for id in ids]}.items():
        times = [1000 * seconds(partial(get, path)) for path in paths]
        print(f"  {name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms", flush=True)


def main() -> None:
    began = perf_counter()
    with running("serve", "--port", "0") as page, running("run") as daemon:
        assert page.stdout
        link = page.stdout.readline().split()[-1]
        print(f"  the page's start: {perf_counter() - began:.1f} s", flush=True)
        time_views(link)
        whole, own = (megabytes(page.pid, daemon.pid, kind=kind) for kind in ("Pss", "Pss_Anon"))
        print(f"  daemon and page together: {whole:,.0f} MB, or {own:,.0f} without mapped files")
        for words in ["queue"], ["queue", "--limit", "50"], ["groups"], ["report"]:
            run = partial(subprocess.run, [*_COMMAND, *words], capture_output=True, check=True)
            print(f"  {' '.join(words)}: {median(seconds(run) for _ in range(3)):.1f} s")
        if daemon.poll() is not None:
            sys.exit("the daemon has stopped")


if __name__ == "__main__":
    main()
