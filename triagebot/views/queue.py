"""The queue as a terminal table, a spreadsheet and a web page."""

import csv
import io
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from rich.style import Style
from rich.table import Table
from rich.text import Text

from adapters.markup import one_line
from triagebot.formats import age, percent
from triagebot.tasks.registry import TASKS
from triagebot.triage.context import AppContext
from triagebot.triage.queue import Entry, Hint, Order
from triagebot.views.pages import render
from triagebot.views.screen import line, show, stack, table

_FORMULA_STARTS = "=+-@\uff1d\uff0b\uff0d\uff20"  # some spreadsheets take the wide forms too
_CSV_COLUMNS = ("report", "url", "created_utc", "product", "component", "summary", "severity")


def print_table(entries: Sequence[Entry], total: int, now: datetime) -> None:
    """Print the first `entries` of a queue of `total`."""
    if entries:
        show(_table(entries, now))
    count = f"{len(entries):,} of {total:,}" if len(entries) < total else f"{total:,}"
    show(line(f"Open and untriaged: {count}.", "dim"))


def _table(entries: Sequence[Entry], now: datetime) -> Table:
    rows = table("Report", "Age", "Summary", "Suggestions")
    rows.columns[0].no_wrap = rows.columns[1].no_wrap = True
    rows.columns[1].justify = "right"
    for entry in entries:
        name = line(entry.name, "cyan")
        name.stylize(Style(link=entry.url and one_line(entry.url)))
        facts = ", ".join(filter(None, (entry.place, entry.severity)))
        summary = stack(line(entry.summary), line(facts, "dim"))
        rows.add_row(name, age(entry.created, now), summary, _suggestions(entry))
    return rows


def _suggestions(entry: Entry) -> Text:
    hints = (hint for task in entry.hints.values() for hint in task)
    return stack(*(line(_brief(hint), "bold yellow" if hint.urgent else "") for hint in hints))


def _brief(hint: Hint) -> str:
    figure = "" if hint.probability is None else percent(hint.probability)
    return f"{hint.label} {'' if hint.summary is None else hint.name} {figure}"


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
    writer.writerow([*_CSV_COLUMNS, *of_tasks, "checked_utc"])
    for entry in entries:
        cells = [entry.name, entry.url, _utc(entry.created)]
        cells += [entry.product, entry.component, entry.summary, entry.severity]
        for hints in (entry.hints.get(name, ()) for name in TASKS):
            chance = hints[0].probability if hints else None
            cells.append(", ".join(dict.fromkeys(hint.display_name for hint in hints)))
            cells += ["" if chance is None else f"{chance:.3f}", hints[0].why if hints else ""]
        cells.append(_utc(entry.checked) if entry.checked else "")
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
    return render(
        "views/queue.html",
        entries=entries,
        sort_keys={name: _sort_keys(entries, name) for name in TASKS},
        order=order,
        now=app.now,
        model=app.engine.version,
        warning=app.stale_check([entry.id for entry in entries]),
    )


def _sort_keys(entries: Sequence[Entry], task: str) -> dict[str, int]:
    """Rank the entries for a task's column: by its urgency, then by its first probability."""
    keys = {
        e.id: (*e.urgency[task], next((-(h.probability or 0) for h in e.hints[task]), 1))
        for e in entries
    }
    places = {key: n for n, key in enumerate(sorted(set(keys.values()), reverse=True))}
    return {id: places[key] for id, key in keys.items()}
