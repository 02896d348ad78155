"""Marks the words that two reports share."""

import re
from itertools import groupby

from adapters.report import Report
from triagebot.features.text.tokens import spellings

Parts = list[tuple[str, bool]]  # a text in pieces, each with whether it is marked

_PIECES = re.compile(r"(\w+)")
_MOST_MARKED = 20_000  # characters


def shared_stems(ours: Report, theirs: Report) -> set[str]:
    texts = (f"{r.summary}\n{(r.description or '')[:_MOST_MARKED]}" for r in (ours, theirs))
    return {stem for stem in set.intersection(*(set(spellings(t)) for t in texts)) if len(stem) > 1}


def marked(text: str, stems: set[str]) -> Parts:
    """Split a text into pieces. Neighbouring words on one line become one mark."""
    pieces = _PIECES.split(text[:_MOST_MARKED])  # the words are at the odd places
    shared = {word for word in set(pieces[1::2]) if stems & spellings(word).keys()}
    marks = [n % 2 == 1 and piece in shared for n, piece in enumerate(pieces)]
    for n in range(2, len(pieces) - 1, 2):
        marks[n] = marks[n - 1] and marks[n + 1] and "\n" not in pieces[n]
    runs = groupby(zip(pieces, marks, strict=True), key=lambda pair: pair[1])
    parts = [("".join(piece for piece, _ in run), mark) for mark, run in runs]
    return [*parts, (text[_MOST_MARKED:], False)]
