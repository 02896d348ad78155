"""The memory of several processes, in which a page that they share counts once. It needs Linux."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def megabytes(*pids: int, kind: str = "Pss") -> float:
    """Add up the proportional set sizes of these processes and their descendants.

    The `kind` "Pss_Anon" leaves out mapped files, whose pages Linux drops when it needs the room.
    """
    return sum(kilobytes for pid in pids for kilobytes in _sizes(Path(f"/proc/{pid}"), kind)) / 1024


def _sizes(process: Path, kind: str) -> Iterator[int]:
    with suppress(OSError):  # it may end at any moment
        yield from map(
            int, re.findall(rf"\n{kind}: +(\d+)", (process / "smaps_rollup").read_text())
        )
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                yield from _sizes(process.with_name(child), kind)
