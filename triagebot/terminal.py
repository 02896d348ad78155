"""Progress bars, and other people's words made safe to print."""

import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import msgspec

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

# Control characters start terminal escapes; the rest reorder or break the line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WORTH_A_BAR = 200


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def to_json(value: object) -> str:
    """In ASCII, so that no character of it can act on a terminal."""
    return json.dumps(msgspec.to_builtins(value))


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on stderr while `items` are consumed, if they are many and someone is watching."""
    if not sys.stderr.isatty() or (total is not None and total < _WORTH_A_BAR):
        return items
    from rich.progress import track

    return track(items, label, total=total, console=_bar_console(), transient=True)


@cache
def _bar_console() -> "Console":
    """Bars that are shown together must share a console, or each draws over the other."""
    from rich.console import Console

    return Console(stderr=True)
