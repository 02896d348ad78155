"""The queue as a terminal table, a spreadsheet and a web page."""

import csv
import io
from collections.abc import Sequence
from datetime import UTC, datetime

from rich.style import Style
from rich.table import Table
from rich.text import Text

from adapters.markup import one_line
from triagebot.desk.desk import Desk
from triagebot.desk.queue import Duplicate, Entry, Order, urgency
from triagebot.desk.screen import line, show, stack, table
from triagebot.desk.times import age
from triagebot.pages import render
from triagebot.triage.comment import percent

_FORMULA_STARTS = "=+-@\uff1d\uff0b\uff0d\uff20"  # some spreadsheets take the wide forms too
_CSV_COLUMNS = (
    *("report", "url", "created_utc", "product", "component", "summary", "severity"),
    *("suggested_severity", "severity_probability", "severity_reason"),
    *("duplicates", "duplicate_probability", "duplicate_reason"),
    *("fixers", "fixer_probability", "fixer_reason"),
    "checked_utc",
)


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
    lines = []
    if hint := entry.suggested_severity:
        verb, style = ("Raise", "bold red") if hint.upwards else ("Lower", "")
        lines.append(line(f"{verb} to {hint.level} {percent(hint.probability)}", style))
    lines += [line(_duplicate(d), "yellow" if d.likely else "") for d in entry.duplicates]
    fixers = (f"{fixer.display_name} {percent(fixer.probability)}" for fixer in entry.fixers)
    return stack(*lines, line(", ".join(fixers)))


def _duplicate(other: Duplicate) -> str:
    figure = "" if other.probability is None else percent(other.probability)
    return f"{'Duplicate of' if other.likely else 'Similar to'} {other.name} {figure}"


def as_csv(entries: Sequence[Entry]) -> str:
    """A probability and a reason are those of the first in their list."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(_CSV_COLUMNS)
    for entry in entries:
        cells = [entry.name, entry.url, _utc(entry.created)]
        cells += [entry.product, entry.component, entry.summary, entry.severity]
        hint = entry.suggested_severity
        for names, first in (
            ([hint.level] if hint else [], hint),
            ([other.name for other in entry.duplicates], next(iter(entry.duplicates), None)),
            ([fixer.display_name for fixer in entry.fixers], next(iter(entry.fixers), None)),
        ):
            chance = f"{first.probability:.3f}" if first and first.probability is not None else ""
            cells += [", ".join(names), chance, first.why if first else ""]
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


def as_html(entries: Sequence[Entry], desk: Desk, order: Order) -> str:
    urgencies = {entry.id: urgency(entry, desk.config.vocabulary) for entry in entries}
    places = {key: n for n, key in enumerate(sorted(set(urgencies.values()), reverse=True))}
    return render(
        "desk/queue.html",
        entries=entries,
        gravity={id: places[key] for id, key in urgencies.items()},
        order=order,
        now=desk.now,
        model=desk.engine.version,
        warning=desk.stale_check([entry.id for entry in entries]),
    )
