"""The queue as a terminal table, a spreadsheet and a web page."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

import msgspec
from rich.console import Console
from rich.style import Style

from adapters.markup import one_line
from model_store import ModelStore
from triagebot.formats import age, percent
from triagebot.tasks.registry import TASKS
from triagebot.terminal import printable
from triagebot.triage.context import AppContext
from triagebot.triage.queue import Entry, Hint, Order
from triagebot.views.screen import line, show

_PLAIN, _BOLD, _DIM, _URGENT = map(Style.parse, ("none", "bold", "dim", "bold yellow"))
_FORMULA_STARTS = "=+-@\uff1d\uff0b\uff0d\uff20"  # some spreadsheets take the wide forms too
_CSV_COLUMNS = ("report", "url", "created_utc", "product", "component", "summary", "severity")
_PEOPLE = ("status", "assignee", "reporter")


def print_table(entries: Sequence[Entry], total: int, now: datetime) -> None:
    """Print the first `entries` of a queue of `total`. A table of thousands would take minutes."""
    console = Console()
    in_colour = console.is_terminal and not console.no_color
    for entry in entries:
        print("\n".join(_lines(entry, now, _styled if in_colour else lambda t, _: t)), end="\n\n")
    count = f"{len(entries):,} of {total:,}" if len(entries) < total else f"{total:,}"
    show(line(f"Open and untriaged: {count}.", "dim"))


def _styled(text: str, style: Style) -> str:
    return style.render(text)


def _lines(entry: Entry, now: datetime, styled: Callable[[str, Style], str]) -> Iterator[str]:
    def text(words: str, style: Style = _PLAIN) -> str:
        return styled(printable(one_line(words)), style)

    link = Style(color="cyan", link=entry.url and one_line(entry.url))
    yield f"{text(entry.name, link)}  {text(entry.summary, _BOLD)}"
    facts = (
        *(f"{age(entry.created, now)} old", entry.place, entry.severity, entry.status),
        *(entry.reporter and f"by {entry.reporter}", entry.assignee and f"with {entry.assignee}"),
    )
    yield f"  {text(', '.join(filter(None, facts)), _DIM)}"
    for task, hints in entry.best.items():
        # What stands out without being a candidate, such as a burst, comes last.
        labels = {hint.label for hint in hints}
        hints += tuple(h for h in entry.hints[task] if h.urgent and h.label not in labels)
        if parts := [text(_brief(hint), _URGENT if hint.urgent else _PLAIN) for hint in hints]:
            yield f"  {TASKS[task].title:<11} {', '.join(parts)}"


def _brief(hint: Hint) -> str:
    figure = "" if hint.probability is None else percent(hint.probability)
    return " ".join(filter(None, (hint.label, None if hint.summary is None else hint.name, figure)))


def as_json(entries: Sequence[Entry]) -> list[dict[str, object]]:
    rows = []
    for entry in entries:
        row = msgspec.to_builtins(entry)
        del row["urgency"]
        for name, hints in row.pop("hints").items():
            row |= TASKS[name].queue_json(list(hints))
        rows.append(row)
    return rows


def as_csv(entries: Sequence[Entry]) -> str:
    """A probability and a reason are those of the first in their list."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    of_tasks = (column for task in TASKS.values() for column in task.csv_columns)
    writer.writerow(
        [*_CSV_COLUMNS, *of_tasks, "checked_utc", *_PEOPLE, *(f"best_{t}" for t in TASKS)]
    )
    for entry in entries:
        cells = [entry.name, entry.url, _utc(entry.created)]
        cells += [entry.product, entry.component, entry.summary, entry.severity]
        for hints in (entry.hints.get(name, ()) for name in TASKS):
            chance = hints[0].probability if hints else None
            cells.append(", ".join(dict.fromkeys(hint.display_name for hint in hints)))
            cells += ["" if chance is None else f"{chance:.3f}", hints[0].why if hints else ""]
        cells.append(_utc(entry.checked) if entry.checked else "")
        cells += [getattr(entry, column) for column in _PEOPLE]
        cells += [", ".join(map(_brief, entry.best.get(name, ()))) for name in TASKS]
        writer.writerow(map(_inert, cells))
    return sheet.getvalue()


def _utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _inert(cell: str | None) -> str:
    """A leading apostrophe makes a formula text. Some locales start a new cell at a semicolon."""
    parts = one_line(cell or "").split(";")
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(tuple(_FORMULA_STARTS)) else part
        for part in parts
    )


def as_html(entries: Sequence[Entry], app: AppContext, order: Order) -> str:
    from triagebot.views.pages import render

    return render(
        "views/queue.html",
        entries=entries,
        sort_keys={name: _sort_keys(entries, name) for name in TASKS},
        order=order,
        now=app.now,
        model=ModelStore(app.config.models_dir).active(),
        warning=app.stale_check([entry.id for entry in entries]),
    )


def _sort_keys(entries: Sequence[Entry], task: str) -> dict[str, int]:
    """Rank the entries for a task's column: by its urgency, or else by its first probability."""
    keys = {
        e.id: e.urgency[task] or (next((-(h.probability or 0) for h in e.best[task]), 1),)
        for e in entries
    }
    places = {key: n for n, key in enumerate(sorted(set(keys.values()), reverse=True))}
    return {id: places[key] for id, key in keys.items()}
