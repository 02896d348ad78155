"""A report's text as counts of hashed terms of several kinds.

A term is one integer: its kind, its hash and how often it occurs. Hashing needs no vocabulary
that a retraining could shift, and keeps the words themselves out of the models.
"""

import re
from collections import Counter
from enum import IntEnum
from zlib import crc32

import numpy as np

from triagebot.arrays import Array
from triagebot.features.text.tokens import tokens

HASH_BITS = 20
COUNT_BITS = 8
_MAX_CHARACTERS = 6000  # of a description; what follows is nearly always a log
_MAX_LINES = 150
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_MENTION = re.compile(r"(?i:bug |issue |\bid=|#) ?(\d{1,9})\b|\b([A-Z][A-Z0-9]{1,15}-\d{1,9})\b")


class Kind(IntEnum):
    """Says which part of the text a term comes from."""

    WORD = 0  # stems of the summary and the description
    TITLE = 1  # stems of the summary
    LINE = 2  # whole lines, numbers masked


SPACE = len(Kind) << HASH_BITS


def term(kind: Kind, text: str) -> int:
    return kind << HASH_BITS | crc32(text.encode()) % (1 << HASH_BITS)


def ids(term_counts: Array) -> Array:
    return (term_counts >> COUNT_BITS).astype(np.intp)


def counts(term_counts: Array) -> Array:
    return term_counts & ((1 << COUNT_BITS) - 1)


def kinds(term_counts: Array) -> Array:
    return term_counts >> (COUNT_BITS + HASH_BITS)


def lines_of(description: str | None) -> list[tuple[str, int]]:
    """Return the description's first lines, each with its term."""
    lines = filter(None, map(str.strip, (description or "")[: 4 * _MAX_CHARACTERS].splitlines()))
    return [
        (line, term(Kind.LINE, _NUMBER.sub("0", line.lower())))
        for line, _ in zip(lines, range(_MAX_LINES), strict=False)
    ]


def count_terms(summary: str, body: str) -> Array:
    """Return the sorted terms of a text. `body` is the description without its boilerplate."""
    title = tokens(summary[:_MAX_CHARACTERS])
    found: Counter[int] = Counter()
    for kind, stems in (Kind.TITLE, title), (Kind.WORD, title + tokens(body[:_MAX_CHARACTERS])):
        for stem, count in Counter(stems).items():
            found[term(kind, stem)] += count
    return packed(found)


def packed(found: Counter[int]) -> Array:
    most = (1 << COUNT_BITS) - 1
    return np.array(sorted(id << COUNT_BITS | min(n, most) for id, n in found.items()), np.uint32)


def mentions(text: str) -> tuple[str, ...]:
    """Return the first few reports that the text seems to name."""
    named = (number or key for number, key in _MENTION.findall(text[:_MAX_CHARACTERS]))
    return tuple(dict.fromkeys(named))[:8]
