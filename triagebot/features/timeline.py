"""Everything that ever happened on the tracker. Every query names a moment."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import accumulate

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array, Ragged, grown
from triagebot.config import Config
from triagebot.features.event_logs import ROW, SUBJECT, TIME, Codes, Logs
from triagebot.features.events import Ending, EventExtractor, EventType
from triagebot.features.links import DuplicateLinks
from triagebot.features.place_index import NOWHERE, PlaceIndex

TYPE, PLACE = 3, 4  # an event's columns after those of a log


class Scope(IntEnum):
    """Names a set of reports. All but the last two go by how a report was filed."""

    ALL = 0
    PRODUCT = 1
    COMPONENT = 2
    REPORTER = 3
    VERSION = 4
    MOVED_TO = 5  # those that were in the component when the event happened
    PERSON = 6  # not reports: all that one person did


def second(moment: float) -> int:
    return int(min(max(moment, 0), 2**32 - 1))


def _is_placing(events: Array) -> Array:
    mask: Array = (events[:, TYPE] == EventType.PLACED) | (events[:, TYPE] == EventType.MOVED)
    return mask


class Timeline:
    """Indexes every event by its report, and by each scope that it falls in."""

    def __init__(self, config: Config) -> None:
        self.people: Codes[str | None] = Codes()
        self.levels: Codes[str] = Codes()
        self.links = DuplicateLinks()
        self.places = PlaceIndex()
        self._places: Codes[tuple[str | None, ...]] = Codes()
        self._place = cache(self._place_code)
        self._main_account = config.people.main_accounts()
        self._extractor = EventExtractor(config.vocabulary)
        self._events = Ragged(np.uint32, 5)
        self._scopes: Array = np.zeros((0, Scope.PERSON), np.int64)
        self._filed_places: Array = np.zeros(0, np.int64)
        self._last_placed: Array = np.zeros((0, 2), np.int64)  # by row: when, and where
        self._held: set[int] = set()
        self._logs = Logs()

    def person(self, account: str | None) -> int:
        return self.people[account and self._main_account.get(account, account)]

    def scopes_of(self, report: Report) -> list[int]:
        """Return the code of each `Scope` that the report is filed in."""
        component = self._place(report.product, report.component)
        return [
            0,
            self._place(report.product),
            component,
            self.person(report.reporter),
            self._place(report.product, None, report.version),
            component,
        ]

    def component_scope(self, product: str | None, component: str | None) -> int:
        """Return the place's code in `Scope.COMPONENT` and `Scope.MOVED_TO`."""
        return self._place(product, component)

    def scopes(self, rows: Array) -> Array:
        """Return these reports' scope codes, of shape (rows, scopes)."""
        return self._scopes[rows]

    def log(self, scope: Scope, code: int, event_type: EventType, now: int) -> Array:
        """Return the (time, row, subject) of each such event before `now`, oldest first."""
        return self._logs.before(code << 8 | scope << 4 | event_type, now)

    def events(self, rows: Array, now: int) -> tuple[Array, Array]:
        """Return these reports' events before `now`, and each one's position in `rows`.

        The events have the shape (events, 5), with the columns `TIME`, `ROW`, `SUBJECT`, `TYPE` and
        `PLACE`. Those of one report come oldest first.
        """
        events, owners = self._events.gather(rows)
        past = events[:, TIME] < now
        return events[past], owners[past]

    def are_open(self, rows: Array, now: int) -> Array:
        """Return a mask of the reports that were open at `now`."""
        events, owners = self.events(rows, now)
        ended = events[:, TYPE] == EventType.ENDED
        is_open = np.ones(len(rows), bool)
        is_open[owners[ended]] = events[ended, SUBJECT] == Ending.REOPENED
        return is_open

    def filed_places(self, rows: Array) -> Array:
        """Return the code in `places` of where each report was filed."""
        return self._filed_places[rows]

    def places_at(self, rows: Array, now: int) -> Array:
        """Return the code in `places` of where each report was just before `now`."""
        times, places = self._last_placed[rows].T
        if (later := np.flatnonzero(times >= now)).size:
            events, owners = self.events(rows[later], now)
            placing = _is_placing(events)
            places[later] = NOWHERE
            places[later[owners[placing]]] = events[placing, SUBJECT]
        found: Array = places
        return found

    def put(self, rows: Array, reports: Sequence[tuple[Report, Report]]) -> None:
        """Add or replace reports, each given as it stands and as it was filed."""
        scopes = np.array([self.scopes_of(as_filed) for _, as_filed in reports]).reshape(
            -1, Scope.PERSON
        )
        events, lengths = self._extract(rows, reports)
        is_new, rewritten = np.ones(len(events), bool), []
        for n, (row, end) in enumerate(zip(rows.tolist(), accumulate(lengths), strict=True)):
            if row in self._held:
                # Most changes only add events, and taking an old one out of a long log is slow.
                known, start = self._events[row], end - lengths[n]
                same = np.array_equal(known, events[start:end][: len(known)])
                if same and np.array_equal(scopes[n], self._scopes[row]):
                    is_new[start : start + len(known)] = False
                else:
                    rewritten.append(row)
        self._unlog(np.array(rewritten, np.int64))
        self._scopes = grown(self._scopes, rows.max(initial=-1) + 1)
        self._scopes[rows] = scopes
        self._events.put(rows, events, lengths)
        self._filed_places = grown(self._filed_places, len(self._scopes))
        self._filed_places[rows] = [self.places.code(r.product, r.component) for _, r in reports]
        self._last_placed = grown(self._last_placed, len(self._scopes))
        placings = events[_is_placing(events)]
        self._last_placed[placings[:, ROW]] = placings[:, [TIME, SUBJECT]]
        self._held.update(rows.tolist())
        for keys, entries in self._entries(events[is_new]):
            self._logs.add(keys, entries)
        for report, _ in reports:
            self.places.code(report.product, report.component, respell=True)
            closed, original = report.resolved, report.duplicate_of
            link = (closed.timestamp(), original) if closed and original else None
            self.links.set(report.id, link)

    def drop(self, row: int, id: str) -> None:
        rows = np.array([row])
        self._unlog(rows)
        self._events.put(rows, self._events[row][:0], [0])
        self._last_placed[row] = 0, NOWHERE
        self.links.set(id, None)

    def _extract(
        self, rows: Array, reports: Sequence[tuple[Report, Report]]
    ) -> tuple[Array, list[int]]:
        """Return the reports' events end to end, (events, 5), and how many each report has."""
        cells: list[float] = []
        lengths = []
        for row, (report, as_filed) in zip(rows.tolist(), reports, strict=True):
            start = len(cells)
            for time, event_type, subject, place in self._extractor.events(report, as_filed):
                if isinstance(subject, str):
                    code = (
                        self.levels[subject]
                        if event_type >= EventType.RATED
                        else self.person(subject)
                    )
                elif isinstance(subject, tuple):
                    code = self.places.code(*subject)
                else:
                    code = subject
                cells += time.timestamp(), row, code, event_type, self._place(*place)
            lengths.append((len(cells) - start) // 5)
        return np.array(cells).reshape(-1, 5).clip(0, 2**32 - 1).astype(np.uint32), lengths

    def _unlog(self, rows: Array) -> None:
        events, _ = self._events.gather(rows)
        for keys, _ in self._entries(events):
            self._logs.drop(keys, rows, events[:, TIME].min())

    def _place_code(self, *names: str | None) -> int:
        return self._places[tuple(name and name.casefold() for name in names)]

    def _entries(self, events: Array) -> Iterator[tuple[Array, Array]]:
        """Yield, for each scope, the keys of the logs that the events go in, and the entries."""
        for scope in Scope if len(events) else ():
            chosen = events
            if scope == Scope.PERSON:
                chosen = events[events[:, TYPE] <= EventType.FOLLOWED_UP]
                codes = chosen[:, SUBJECT]
            elif scope == Scope.MOVED_TO:
                codes = events[:, PLACE]
            else:
                codes = self._scopes[events[:, ROW], scope]
            yield codes.astype(np.int64) << 8 | scope << 4 | chosen[:, TYPE], chosen[:, :TYPE]
