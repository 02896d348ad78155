"""Everything that ever happened on the tracker. Every query names a moment."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache, partial
from itertools import accumulate

import numpy as np
from msgspec import Struct, field

from adapters.report import Report
from triagebot.arrays import Array, Growing, Ragged, growing, ragged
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


def _place_code(codes: Codes[tuple[str | None, ...]], *names: str | None) -> int:
    return codes[tuple(name and name.casefold() for name in names)]


class TimelineData(Struct):
    """Holds all that a `Timeline` knows, in a form that can be stored."""

    people: Codes[str | None] = field(default_factory=Codes)
    levels: Codes[str] = field(default_factory=Codes)
    links: DuplicateLinks = field(default_factory=DuplicateLinks)
    places: PlaceIndex = field(default_factory=PlaceIndex)
    scope_codes: Codes[tuple[str | None, ...]] = field(default_factory=Codes)
    logs: Logs = field(default_factory=Logs)
    events: Ragged = ragged(np.uint32, 5)  # this and the rest are by row
    scopes: Growing = growing(np.int64, Scope.PERSON)
    filed_places: Growing = growing(np.int64)
    last_placed: Growing = growing(np.int64, 2)  # when, and where


class Timeline:
    """Indexes every event by its report, and by each scope that it falls in."""

    def __init__(self, config: Config, data: TimelineData) -> None:
        self._data = data
        self.people, self.levels = data.people, data.levels
        self.links, self.places = data.links, data.places
        self._events, self._logs = data.events, data.logs
        self._place = cache(partial(_place_code, data.scope_codes))
        self._main_account = config.people.main_accounts()
        self._extractor = EventExtractor(config.vocabulary)

    def data(self) -> TimelineData:
        self._logs.pack()
        return self._data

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
        return self._data.scopes.values[rows]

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

    def last_event(self, event_types: Iterable[EventType]) -> int:
        """Return the time of the latest event of these types, or 0."""
        logs = (self.log(Scope.ALL, 0, event_type, second(np.inf)) for event_type in event_types)
        return max((log.item(-1, TIME) for log in logs if len(log)), default=0)

    def are_open(self, rows: Array, now: int) -> Array:
        """Return a mask of the reports that were open at `now`."""
        events, owners = self.events(rows, now)
        ended = events[:, TYPE] == EventType.ENDED
        is_open = np.ones(len(rows), bool)
        is_open[owners[ended]] = events[ended, SUBJECT] == Ending.REOPENED
        return is_open

    def filed_places(self, rows: Array) -> Array:
        """Return the code in `places` of where each report was filed."""
        return self._data.filed_places.values[rows]

    def places_at(self, rows: Array, now: int) -> Array:
        """Return the code in `places` of where each report was just before `now`."""
        times, places = self._data.last_placed.values[rows].T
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
        data, is_new, rewritten = self._data, np.ones(len(events), bool), []
        for n, (row, end) in enumerate(zip(rows.tolist(), accumulate(lengths), strict=True)):
            if row < len(data.scopes.values):
                # Most changes only add events, and taking an old one out of a long log is slow.
                known, start = self._events[row], end - lengths[n]
                same = np.array_equal(known, events[start:end][: len(known)])
                if same and np.array_equal(scopes[n], data.scopes.values[row]):
                    is_new[start : start + len(known)] = False
                else:
                    rewritten.append(row)
        self._unlog(np.array(rewritten, np.int64))
        data.scopes.put(rows, scopes)
        self._events.put(rows, events, lengths)
        data.filed_places.put(rows, [self.places.code(r.product, r.component) for _, r in reports])
        placings = events[_is_placing(events)]
        data.last_placed.put(placings[:, ROW].astype(np.int64), placings[:, [TIME, SUBJECT]])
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
        self._data.last_placed.values[row] = 0, NOWHERE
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
                codes = self._data.scopes.values[events[:, ROW], scope]
            yield codes.astype(np.int64) << 8 | scope << 4 | chosen[:, TYPE], chosen[:, :TYPE]
