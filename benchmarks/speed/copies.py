"""A tracker of any size, made by going through the corpora again and again.

Laps are counted back from the end, so a smaller tracker is like the newest part of a larger one.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from random import Random
from string import ascii_lowercase

from msgspec.structs import replace

from adapters.report import Change, Comment, Report

GAP = timedelta(minutes=30)  # between two reports: 360,000 span twenty years
_OPEN_SPAN = 130_000  # older reports are all closed, which leaves some 20,000 of Xamarin's open
_RESPELT = 3  # words of each report


class Copies:
    """A copy's id, modulo the number of originals, is its original's place among them."""

    def __init__(self, corpora: Sequence[Sequence[Report]]) -> None:
        # Evenly mixed, so that every stretch of time holds each corpus in the same share.
        order = sorted(
            (n / len(corpus), which, n)
            for which, corpus in enumerate(corpora)
            for n in range(len(corpus))
        )
        self.originals = [corpora[which][n] for _, which, n in order]
        self._corpus = [which for _, which, _ in order]
        self._places: list[dict[str, int]] = [{} for _ in corpora]
        for place, report in enumerate(self.originals):
            self._places[self._corpus[place]][report.id] = place

    def reports(self, count: int, end: datetime) -> Iterator[Report]:
        """Oldest first, and the last is filed at `end`."""
        size, random = len(self.originals), Random(1)
        last = (count // size + 2) * size - 1
        for id in range(last - count + 1, last + 1):
            lap, place = divmod(id, size)
            report = self.originals[place]
            original = self._places[self._corpus[place]].get(report.duplicate_of or "")
            report = replace(
                report,
                id=str(id),
                key=None,
                links=(),
                duplicate_of=None if original is None else str(lap * size + original),
            )
            if last - id > _OPEN_SPAN and not report.resolved:
                closed = report.created + timedelta(days=365)
                report = replace(report, status="CLOSED", resolution="EXPIRED", resolved=closed)
            shift = end - (last - id) * GAP - report.created
            yield varied(report, shift, f"{last // size - lap}.", _respellings(report, random))


def varied(report: Report, shift: timedelta, prefix: str, words: Mapping[str, str]) -> Report:
    """The report at another time, with `prefix` before each account, and these words replaced."""

    def person(name: str | None) -> str | None:
        return name and prefix + name

    def text(written: str | None) -> str | None:
        for old, new in words.items():
            written = written and written.replace(old, new)
        return written

    def change(c: Change) -> Change:
        old, new = c.old, c.new
        if c.field == "assignee":
            old, new = person(old), person(new)
        elif c.field in ("summary", "description"):
            old, new = text(old), text(new)
        return Change(time=c.time + shift, who=person(c.who), field=c.field, old=old, new=new)

    return replace(
        report,
        created=report.created + shift,
        resolved=report.resolved and report.resolved + shift,
        summary=text(report.summary),
        description=text(report.description),
        reporter=person(report.reporter),
        assignee=person(report.assignee),
        comments=tuple(
            Comment(author=person(c.author), time=c.time + shift) for c in report.comments
        ),
        history=report.history and tuple(map(change, report.history)),
    )


def _respellings(report: Report, random: Random) -> dict[str, str]:
    opening = f"{report.summary} {(report.description or '')[:200]}".split()
    words = [word for word in opening if len(word) > 3 and word.isalpha()]
    chosen = random.sample(words, min(_RESPELT, len(words)))
    return {word: word + random.choice(ascii_lowercase) for word in chosen}
