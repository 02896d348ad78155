"""The findings on a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from triagebot.desk.screen import line, show, table
from triagebot.evaluation import wording
from triagebot.evaluation.findings import Findings
from triagebot.evaluation.wording import Cell, Sheet


def print_findings(found: Findings) -> None:
    show(*_parts(found))


def _parts(found: Findings) -> Iterator[RenderableType]:
    yield line(wording.span(found))
    for title, tally in wording.groups(found).items():
        rows = table("", "")
        rows.columns[0].no_wrap = True
        for label, sentence in wording.sentences(tally):
            rows.add_row(line(label), line(sentence))
        yield from ("", line(title, "bold"), rows)
    for note in found.notes:
        yield from ("", line(f"Note: {note}", "yellow"))
    questions = found.questions.items()
    yield from _sheets([wording.ranking(*pair) for pair in questions], wording.RANKING_KEY)
    compared = (wording.comparison(*pair) for pair in questions)
    yield from _sheets([sheet for sheet in compared if sheet.rows], wording.COMPARISON_KEY)


def _sheets(sheets: Sequence[Sheet], key: str) -> Iterator[RenderableType]:
    for sheet in sheets:
        yield from ("", line(sheet.title, "bold"))
        if sheet.rows:
            rows = table(*sheet.headers)
            for cells in sheet.rows:
                rows.add_row(*map(_text, cells))
            yield rows
    if sheets:
        yield from ("", line(key, "dim"))


def _text(cell: Cell) -> Text:
    parts = line(cell.text, "bold" if cell.best else ""), line(cell.aside, "dim")
    return Text(" ").join(filter(None, parts))
