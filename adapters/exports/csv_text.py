"""Streams the rows of a CSV file, each with the header that it stands under."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from adapters.exports.jira_words import in_english
from adapters.exports.limits import MAX_FIELD, MAX_PARTS, MAX_RECORD, too_big
from adapters.exports.names import meaning, plain
from adapters.exports.record import BadRecord, ExportError, shown
from adapters.exports.source import Source

Header = tuple[str, ...]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines; above it there may be a title
_LONGEST_HEADER = 1_000_000


def rows(source: Source) -> Iterator[tuple[str, Header, list[str]] | BadRecord]:
    csv.field_size_limit(MAX_FIELD)
    lines = source.lines(_DELIMITERS)
    above, first, delimiter = _find_header(lines, source)
    where, size, cells = "", 0, 0

    def measured() -> Iterator[str]:
        nonlocal size, cells
        for line in chain([first], lines):
            size, cells = size + len(line), cells + line.count(delimiter)
            if size > MAX_RECORD:
                raise too_big(where, MAX_RECORD, "characters in one row")
            if cells > MAX_PARTS:
                raise too_big(where, MAX_PARTS, "cells in one row")
            yield line

    reader = csv.reader(measured(), delimiter=delimiter, skipinitialspace=True, strict=True)
    header: Header = ()
    while True:
        start = above + reader.line_num + 1
        where, size, cells = source.at(start), 0, 0
        try:
            row = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_big(where, MAX_FIELD, "characters in one cell") from None
            problem = 'a quotation mark is not closed, or not doubled ("") inside a cell'
            if not header or above + reader.line_num > start:  # other rows may have gone with it
                raise ExportError(f"{where}: {problem}") from None
            yield BadRecord(where, problem)
            continue
        # Exports that were joined end to end each bring a header.
        if not header or (plain(row[0] if row else "") == plain(header[0]) and _fit(row, source)):
            header = tuple(row)
        elif any(row[len(header) :]):
            problem = f"{len(row)} cells under {len(header)} headers"
            yield BadRecord(where, f"{problem}: put text that holds {delimiter!r} in quotes")
        elif any(row):
            yield where, header, row


def _find_header(lines: Iterator[str], source: Source) -> tuple[int, str, str]:
    """The number of lines above the header, the header, and the delimiter."""
    top = ""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN)):
        fits = {}
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                split = csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter)
                fits[delimiter] = _fit(next(split), source)
        if any(fits.values()):
            return number, line, max(fits, key=fits.__getitem__)
        if not top and meaning(top := line.strip()) == "summary":
            return number, line, "\t"
    raise ExportError(
        f"{source.name}: neither JSON, XML, nor CSV with a header that names columns such as id, "
        f"created and summary. It starts with {shown(top)}: if that is a header, name its columns "
        "with `import --column HEADER=FIELD`; if not, add the header"
    )


def _fit(cells: Sequence[str], source: Source) -> int:
    """How many columns these cells name, if they can be a header at all."""
    named = {source.column(cell) or meaning(in_english(cell)) for cell in cells} - {None}
    return len(named) if len(named) > 1 and named & {"id", "key", "summary"} else 0
