"""Puts what pydantic found wrong with a config into one line, with the likely mend."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from adapters.settings import Section
from triagebot.config import Config

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "string": "text in quotes",
    "path": "a path in quotes",
    "tuple": 'a list, such as ["one", "two"]',
    "dict": "a table",
    "model": "a table, with its name in single square brackets",
}


def describe(error: ValidationError) -> str:
    return "; ".join(map(_describe, error.errors(include_input=False)))


def nearest(word: str, words: Iterable[str]) -> str:
    return max(words, key=lambda other: _likeness(word, other))


def _describe(problem: ErrorDetails) -> str:
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        return f"unknown key {name!r}: {_meant(name)}"
    if expected := _EXPECTED.get(problem["type"].partition("_")[0]):
        each = "each item of " if isinstance(problem["loc"][-1], int) else ""
        return f"{each}{name} must be {expected}"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    return f"{name}: {message}" if name else message


def _meant(name: str) -> str:
    table, _, key = name.rpartition(".")

    def closeness(valid: str) -> tuple[float, float]:
        valid_table, _, valid_key = valid.rpartition(".")
        bonus = 0.15 if valid_table == table else 0
        return _likeness(key, valid_key) + bonus, _likeness(name, valid)

    meant = max(_names(Config), key=closeness)
    meant_table, _, meant_key = meant.rpartition(".")
    if meant_table == table:
        return f"the nearest is {meant}"
    place = f"under [{meant_table}]" if meant_table else "at the top, above the first table"
    return f"the nearest is {meant_key}, which belongs {place}"


def _names(section: type[Section], prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        yield prefix + name
        if isinstance(field.default, Section):
            yield from _names(type(field.default), f"{prefix}{name}.")


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower().replace("-", "_"), other).ratio()
