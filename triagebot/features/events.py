"""Turns a report into dated events. Each holds only what could be seen on its date."""

from collections.abc import Iterator
from datetime import datetime
from enum import IntEnum
from functools import cache
from itertools import groupby

from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.outcomes import first_needed_info
from triagebot.features.places import ProductAndComponent


class EventType(IntEnum):
    """Says what happened. Up to `FOLLOWED_UP`, the event's subject is a person."""

    FIXED = 0  # held the report when it was closed as fixed
    ASSIGNED = 1
    DEFAULTED = 2  # held the report when it was filed
    JOINED = 3  # commented on or edited someone else's report
    RESOLVED = 4  # closed it as fixed
    FILED = 5
    FOLLOWED_UP = 6  # commented on or edited their own report
    ENDED = 7  # the subject is an `Ending`
    NEEDED_INFO = 8  # people first asked for more, or gave up for want of it; it has no subject
    RATED = 9  # the subject is a severity level
    UNRATED = 10  # the level that the report no longer has
    PLACED = 11  # it was filed; the subject is its place
    MOVED = 12  # the subject is the place that it went to


class Ending(IntEnum):
    """Says how a report was closed, or that it was reopened."""

    REOPENED = 0
    FIXED = 1
    DUPLICATE = 2
    OTHER = 3


# When, what, its subject, and the place that the report was then in.
Event = tuple[datetime, EventType, str | int | ProductAndComponent, ProductAndComponent]


class EventExtractor:
    """Reads a report's comments and changes as events, in the tracker's own vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._is_unset = cache(vocabulary.is_unset)
        self._is_fixed = cache(vocabulary.is_fixed)
        self._is_duplicate = cache(vocabulary.is_duplicate)
        self._means_needs_info = cache(vocabulary.means_needs_info)

    def events(self, report: Report, as_filed: Report) -> Iterator[Event]:
        """Yield the report's events, oldest first."""
        state = {
            "product": as_filed.product,
            "component": as_filed.component,
            "assignee": as_filed.assignee,
            "severity": as_filed.severity,
            "resolution": None,
        }
        place = as_filed.product, as_filed.component
        yield as_filed.created, EventType.PLACED, place, place
        if as_filed.reporter:
            yield as_filed.created, EventType.FILED, as_filed.reporter, place
        if as_filed.assignee:
            yield as_filed.created, EventType.DEFAULTED, as_filed.assignee, place
        if as_filed.severity and not self._is_unset(as_filed.severity):
            yield as_filed.created, EventType.RATED, as_filed.severity, place
        needed_info = first_needed_info(report, self._means_needs_info)
        for time, steps in groupby(_steps(report), key=lambda step: step[0]):
            before = dict(state)
            actors: dict[str, None] = {}
            for _, who, field, new in steps:
                if field in state:
                    state[field] = new or None
                if who:
                    actors[who] = None
            left, place = place, (state["product"], state["component"])
            if place != left:
                yield time, EventType.MOVED, place, place
            for who in actors:
                yield (
                    time,
                    EventType.FOLLOWED_UP if who == as_filed.reporter else EventType.JOINED,
                    who,
                    place,
                )
            if time == needed_info:
                yield time, EventType.NEEDED_INFO, 0, place
            if state != before:
                for event_type, subject in self._differences(before, state, list(actors)):
                    yield time, event_type, subject, place

    def _differences(
        self, before: dict[str, str | None], after: dict[str, str | None], actors: list[str]
    ) -> Iterator[tuple[EventType, str | Ending]]:
        changed = {field for field in after if after[field] != before[field]}
        assignee, resolution = after["assignee"], after["resolution"]
        if "assignee" in changed and assignee:
            yield EventType.ASSIGNED, assignee
        if changed & {"assignee", "resolution"} and assignee and self._is_fixed(resolution):
            yield EventType.FIXED, assignee
        if "resolution" in changed:
            yield EventType.ENDED, self._ending(resolution)
            if actors and self._is_fixed(resolution):
                yield EventType.RESOLVED, actors[-1]
        if "severity" in changed:
            for event_type, level in (
                (EventType.UNRATED, before["severity"]),
                (EventType.RATED, after["severity"]),
            ):
                if level and not self._is_unset(level):
                    yield event_type, level

    def _ending(self, resolution: str | None) -> Ending:
        if resolution is None:
            return Ending.REOPENED
        if self._is_fixed(resolution):
            return Ending.FIXED
        return Ending.DUPLICATE if self._is_duplicate(resolution) else Ending.OTHER


def _steps(report: Report) -> list[tuple[datetime, str | None, str, str | None]]:
    """List when, who, which field and its new value. A comment changes no field."""
    steps: list[tuple[datetime, str | None, str, str | None]]
    steps = [(c.time, c.author, "", None) for c in report.comments]
    steps += [(c.time, c.who, c.field, c.new) for c in report.history or ()]
    if report.resolved and not any(field == "resolution" for _, _, field, _ in steps):
        steps.append((report.resolved, None, "resolution", report.resolution or "closed"))
        if report.history is None:
            steps.append((report.resolved, None, "assignee", report.assignee))
    return sorted(steps, key=lambda step: step[0])
