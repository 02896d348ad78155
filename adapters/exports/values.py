"""Checks a record's values and gives them their types, the same way for every format."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeVar
from unicodedata import normalize

import msgspec

from adapters.exports.limits import MAX_NAME
from adapters.exports.record import shown
from adapters.exports.times import Times
from adapters.report import Change, Comment
from adapters.tracker import MAX_DESCRIPTION

Event = TypeVar("Event", Comment, Change)

# Events are checked by way of JSON, since a struct that is already made checks nothing.
_DECODERS: dict[type, msgspec.json.Decoder[Any]] = {
    Comment: msgspec.json.Decoder(list[Comment]),
    Change: msgspec.json.Decoder(list[Change]),
}
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "1", "x"), True),
    **dict.fromkeys(("false", "no", "n", "0", ""), False),
}
_NUMBER = re.compile(r"#?(\d+|\d{1,3}(?:[,.'\s]\d{3})+)(?:[.,]00?)?")
_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?E\+(\d\d?)", re.I)


def typed(fields: dict[str, Any], times: Times) -> dict[str, Any]:
    """Raises a ValueError that names the field."""
    return {name: _READERS.get(name, _name)(value, name, times) for name, value in fields.items()}


class IdSpellings:
    """Refuses a file's second spelling of an id, which may be meant as another report.

    Keeping both would be a guess, and would leave it unclear which of them a link names.
    """

    def __init__(self, file: str) -> None:
        self._prefix = f"{file}, "
        self._first: dict[str, tuple[str, str]] = {}  # id -> how it was written, and where

    def check(self, id: str | None, written: object, where: str) -> None:
        if id is None:
            return
        spelling = str(written)
        first, place = self._first.setdefault(id, (spelling, where.removeprefix(self._prefix)))
        if spelling != first:
            raise ValueError(
                f"id {shown(spelling)} and id {shown(first)} of {place} are both read as "
                f"{shown(id)}: write them alike if they are one report, or else change one"
            )


def _text(value: object, name: str) -> str:
    if isinstance(value, str):
        # Half of an emoji, left by a tool that cut the text, cannot be stored.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:  # NaN is how data frames write an empty cell
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"{name} must be text, not {shown(value)}")
    return str(value)


def _name(value: object, name: str, _: Times) -> str | None:
    if value is None:
        return None
    text = _text(value, name).strip().strip("\0")
    if len(text) > MAX_NAME:
        raise ValueError(f"{name} is over the limit of {MAX_NAME:,} characters")
    if not text.isascii():  # two spellings that look alike must not be two components
        text = normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    return text or None


def _summary(value: object, name: str, times: Times) -> str:
    return _name(value, name, times) or ""


def _description(value: object, name: str, _: Times) -> str | None:
    return _text(value, name)[:MAX_DESCRIPTION] or None


def _id(value: object, name: str, times: Times) -> str | None:
    """Spreadsheets dress a number up, and it must still name the same report."""
    text = _name(value, name, times)
    if text is None or (text := normalize("NFKC", text)).isdecimal():
        return text
    if found := _EXPONENT.fullmatch(text):
        if len(found[2] or "") == int(found[3]):
            return found[1] + (found[2] or "")
        raise ValueError(f"{name} {text} was rounded by a spreadsheet: format its column as text")
    if not text.isprintable() and not _NUMBER.fullmatch(text):
        raise ValueError(f"{name} {shown(text)} holds a line break or a control character")
    return re.sub(r"\D", "", found[1]) if (found := _NUMBER.fullmatch(text)) else text


def _original(value: object, name: str, times: Times) -> str | None:
    """Of several originals, the first is taken. "20,101" is one number."""
    if isinstance(value, str) and not any(
        form.fullmatch(normalize("NFKC", value).strip()) for form in (_NUMBER, _EXPONENT)
    ):
        value = re.split("[,;]", value)
    if isinstance(value, list):
        value = value[0] if value else None
    return _id(value, name, times)


def _time(value: object, name: str, times: Times) -> datetime | None:
    return times.parse_any(value, name)


def _flag(value: object, name: str, _: Times) -> bool:
    flag = _FLAGS.get("" if value is None else str(value).strip().lower())
    if flag is None:
        raise ValueError(f"{name} must be true or false, not {shown(value)}")
    return flag


def _several(read: Callable[[object, str, Times], str | None]) -> Callable[..., tuple[str, ...]]:
    def read_all(value: object, name: str, times: Times) -> tuple[str, ...]:
        items = value if isinstance(value, list | tuple) else re.split("[,;]", _text(value, name))
        return tuple(dict.fromkeys(filter(None, (read(item, name, times) for item in items))))

    return read_all


def _comments(value: object, name: str, times: Times) -> tuple[Comment, ...]:
    if isinstance(value, list):
        value = [comment for comment in value if not _is_private(comment)]
    return _events(value, name, times, Comment)


def _is_private(comment: object) -> bool:
    marks = ("restricted", "private", "is_private")
    return isinstance(comment, dict) and any(map(comment.get, marks))


def _history(value: object, name: str, times: Times) -> tuple[Change, ...] | None:
    return None if value is None else _events(value, name, times, Change)


def _events(value: object, name: str, times: Times, kind: type[Event]) -> tuple[Event, ...]:
    if not value:
        return ()
    if not isinstance(value, list | tuple):
        raise ValueError(f"{name} must be a list, not {shown(value)}")
    events: list[Event] = []
    with suppress(ValueError):  # the quick way, for what is already in order
        events = _DECODERS[kind].decode(msgspec.json.encode(value))
        if all(event.time.tzinfo and 1970 <= event.time.year < 2200 for event in events):
            return tuple(sorted(events, key=attrgetter("time")))
    events = [_event(item, f"{name}[{n}]", times, kind) for n, item in enumerate(value)]
    return tuple(sorted(events, key=attrgetter("time")))


def _event(item: object, name: str, times: Times, kind: type[Event]) -> Event:
    item = msgspec.structs.asdict(item) if isinstance(item, kind) else item
    if not isinstance(item, dict):
        raise ValueError(f"{name} must be an object, not {shown(item)}")
    parts: dict[str, Any] = {}
    for part in msgspec.structs.fields(kind):
        value, place = item.get(part.name), f"{name}.{part.name}"
        parts[part.name] = (_time if part.name == "time" else _description)(value, place, times)
        if part.required and parts[part.name] is None:
            raise ValueError(f"{place} is missing")
    return kind(**parts)


_READERS: dict[str, Callable[[object, str, Times], object]] = {
    "id": _id,
    "duplicate_of": _original,
    "summary": _summary,
    "description": _description,
    "created": _time,
    "resolved": _time,
    "restricted": _flag,
    "other_components": _several(_name),
    "labels": _several(_name),
    "links": _several(_id),
    "comments": _comments,
    "history": _history,
}
