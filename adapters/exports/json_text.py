"""Streams the values of a JSON file: one a line, several in a row, or the items of a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from adapters.exports.limits import MAX_DEPTH, MAX_RECORD, check_size, too_big
from adapters.exports.record import BadRecord, ExportError
from adapters.exports.source import Source

_SEPARATORS = ",[{"
_CHUNK = 2**18
_GAP = re.compile(r"[\s,\ufeff]*")
_decoder = json.JSONDecoder(strict=False)


def lines(source: Source) -> Iterator[tuple[str, Any]]:
    """Each line's place and value, or a BadRecord in place of the value."""
    for number, line in enumerate(source.lines(_SEPARATORS), 1):
        where = source.at(number)
        if line.isspace():
            continue
        try:
            value = _decode_line(line)
        except RecursionError:
            raise too_big(where, MAX_DEPTH, "levels of nesting") from None
        except ValueError as error:
            value = BadRecord(where, _not_json(error))
        _check_depth(where, value, line)
        yield where, value


def _decode_line(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:  # json is slower, but takes NaN and half an emoji, as tools write
        return _decoder.decode(line.lstrip("\ufeff").rstrip().removesuffix(","))


def document(source: Source) -> Iterator[tuple[str, Any]]:
    """Each value at the top of the file, or in a list there, with the line that it starts on."""
    with source.open_text() as file:
        text, start, line, in_list = "", 0, 1, False
        while True:
            gap = _GAP.match(text, start)
            assert gap
            line, start = line + gap[0].count("\n"), gap.end()
            if text.startswith("]" if in_list else "[", start):
                start, in_list = start + 1, not in_list
                continue
            where = source.at(line)
            try:
                value, end = _decoder.raw_decode(text, start)
            except RecursionError:
                raise too_big(where, MAX_DEPTH, "levels of nesting") from None
            except ValueError as error:
                # Either the value goes on beyond what has been read, or the file is faulty.
                held = len(text) - start
                if more := file.read(min(max(held, _CHUNK), MAX_RECORD + 1 - held)):
                    text, start = text[start:] + more, 0
                    check_size(where, text, _SEPARATORS)
                    continue
                if not held and not in_list:
                    return
                line += text.count("\n", start, getattr(error, "pos", start))
                problem = (
                    _not_json(error) if held else "the list is not closed: the file is cut off"
                )
                raise ExportError(f"{source.at(line)}: {problem}") from None
            _check_depth(where, value, text[start:end])
            yield where, value
            line, start = line + text.count("\n", start, end), end


def _not_json(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return "not valid JSON: a number is too long"


def _check_depth(where: str, value: object, text: str) -> None:
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise too_big(where, MAX_DEPTH, "levels of nesting")
