"""Puts what pydantic found wrong with a config into one line, with the likely correction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from adapters.registry import kinds, settings_class
from adapters.settings import Section
from triagebot.config import Config, S
from triagebot.errors import UserError

Tables = Mapping[str, Sequence[type[Section]]]  # a table's name, and the classes that hold its keys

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


class Mistakes:
    """Collects what is wrong with a config's tables, so that one message can tell it all."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._found: list[str] = []

    def parse(self, kind: type[S], table: object, *where: str) -> S:
        """Return the table as a `kind`, or after a mistake, the defaults."""
        try:
            return kind.model_validate(table)
        except ValidationError as error:
            problems = error.errors(include_input=False)
            self._found += [self._describe(problem, where) for problem in problems]
            return kind.model_construct()

    def raise_any(self) -> None:
        if self._found:
            raise UserError("; ".join(self._found))

    def _describe(self, problem: ErrorDetails, where: tuple[str, ...]) -> str:
        place = (*where, *problem["loc"])
        name = ".".join(part for part in place if isinstance(part, str))
        if problem["type"] == "extra_forbidden":
            return f"unknown key {name!r}: {self._meant(name)}"
        if expected := _EXPECTED.get(problem["type"].partition("_")[0]):
            each = "each item of " if isinstance(place[-1], int) else ""
            return f"{each}{name} must be {expected}"
        message = problem["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
        return f"{name}: {message}" if name else message

    def _meant(self, name: str) -> str:
        table, _, key = name.rpartition(".")
        for kind in kinds() if table == "tracker" else ():
            if key in settings_class(kind).model_fields:
                return f'it is only for kind = "{kind}"'

        def closeness(valid: str) -> tuple[float, float]:
            valid_table, _, valid_key = valid.rpartition(".")
            bonus = 0.15 if valid_table == table else 0
            return _likeness(key, valid_key) + bonus, _likeness(name, valid)

        meant = max(key_names(self._tables), key=closeness)
        meant_table, _, meant_key = meant.rpartition(".")
        if meant_table == table:
            return f"the nearest is {meant}"
        place = f"under [{meant_table}]" if meant_table else "at the top, above the first table"
        return f"the nearest is {meant_key}, which belongs {place}"


def nearest(word: str, words: Iterable[str]) -> str:
    return max(words, key=lambda other: _likeness(word, other))


def key_names(tables: Tables) -> Iterator[str]:
    """Yield the dotted name of every table and key, given the `tables` that `Config` lacks."""
    own = {
        name: [type(field.default)] if isinstance(field.default, Section) else []
        for name, field in Config.model_fields.items()
    }
    for name, classes in {**own, **tables}.items():
        yield name
        yield from (f"{name}.{key}" for kind in classes for key in kind.model_fields)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower().replace("-", "_"), other).ratio()
