"""The command line. A command imports its heavy parts when it runs, so that `--help` is quick."""

import atexit
import gc


def main() -> None:
    # Imports and a loaded history are many objects and no garbage: seldom look for any.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from triagebot.cli.app import run

    run()
