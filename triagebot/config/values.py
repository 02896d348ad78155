"""Kinds of value that several settings share."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, Field

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if found := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smhdw])", str(value).strip().lower()):
        return timedelta(**{_UNITS[found[2]]: float(found[1])})
    raise ValueError('give a number and a unit (s, m, h, d or w), such as "10m"')


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
Precision = Annotated[float, Field(gt=0, le=1)]


def one_word(label: str) -> str:
    if any(c.isspace() or c in "[]," for c in label):
        raise ValueError("a label is one word, without spaces, commas or brackets")
    return label


def web_address(url: str) -> str:
    if url and not re.fullmatch(r"https?://[!-~]+", url):
        raise ValueError("give an address that starts with https://, without spaces")
    return url
