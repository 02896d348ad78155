"""Terminal output in which other people's words stay words."""

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from triagebot.terminal import printable


def show(*parts: RenderableType) -> None:
    """Markup and emoji codes are off, so that `[red]` or `:bug:` in a summary is printed as is."""
    console = Console(markup=False, emoji=False, highlight=False)
    with console.capture() as screen:
        console.print(Group(*parts))
    print("\n".join(row.rstrip() for row in screen.get().splitlines()), flush=True)


def line(words: str, style: str = "") -> Text:
    return Text(printable(" ".join(words.split())), style)


def stack(*lines: Text) -> Text:
    return Text("\n").join(filter(None, lines))


def table(*headers: str) -> Table:
    """Cells wrap, and are never cut: half an id or a login is of no use."""
    plain = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headers))
    for header in headers:
        plain.add_column(header, overflow="fold")
    return plain
