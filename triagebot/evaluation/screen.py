"""The findings on a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from triagebot.evaluation import tables
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.findings import Findings
from triagebot.evaluation.tables import Cell, Sheet
from triagebot.views.screen import line, show, table

_CELL_WIDTH = 16  # a header wraps, so that the tables fit 80 columns


def print_findings(run: Backtest, found: Findings) -> None:
    show(*_parts(run, found))


def _parts(run: Backtest, found: Findings) -> Iterator[RenderableType]:
    yield line(tables.span(found))
    for title, tally in tables.groups(found).items():
        rows = table("", "")
        rows.columns[0].no_wrap = True
        for label, sentence in tables.sentences(tally, run.evaluations.values()):
            rows.add_row(line(label), line(sentence))
        yield from ("", line(title, "bold"), rows)
    for note in found.notes:
        yield from ("", line(f"Note: {note}", "yellow"))
    yield from _sheets(tables.rankings(run, found), tables.RANKING_KEY, " ")
    yield from _sheets(tables.comparisons(run, found), tables.COMPARISON_KEY, "\n")


def _sheets(sheets: Sequence[Sheet], key: str, gap: str) -> Iterator[RenderableType]:
    """`gap` parts a cell's text from its aside."""
    for sheet in sheets:
        yield from ("", line(sheet.title, "bold"))
        if sheet.rows:
            rows = table(*sheet.headers)
            for column in rows.columns[1:]:
                column.max_width = _CELL_WIDTH
            for cells in sheet.rows:
                rows.add_row(*(_text(cell, gap) for cell in cells))
            yield rows
    if sheets:
        yield from ("", line(key, "dim"))


def _text(cell: Cell, gap: str) -> Text:
    parts = line(cell.text, "bold" if cell.best else ""), line(cell.aside, "dim")
    return Text(gap).join(filter(None, parts))
