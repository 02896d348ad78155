"""Does one piece of a training on another core."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def run_in_fork(work: Callable[[], T], *, worthwhile: bool) -> Iterator[Callable[[], T]]:
    """Start `work`, and give a function that waits for its result.

    It runs in a fork, which shares the features without loading it again, and so it must not
    touch SQLite. If the fork fails in any way, the work is done here, where its error can be seen.
    """
    if not worthwhile or sys.platform != "linux":
        yield work
        return
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    child = forking.Process(target=_in_child, args=(work, sender))
    child.start()
    sender.close()

    def result() -> T:
        try:
            done: T = receiver.recv()
        except (EOFError, OSError):
            return work()
        return done

    try:
        yield result
    finally:
        child.kill()
        child.join()
        receiver.close()


def _in_child(work: Callable[[], object], sender: Connection) -> None:
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115  # the parent draws the progress bar
    end_with_parent()
    sender.send(work())


def end_with_parent() -> None:
    """Make this child process exit when its parent does. An orphan would hold the training lock."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
