"""The text of every report as it was filed, in memory, one row to a report."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from zlib import crc32

import msgspec
import numpy as np

from adapters.report import Report
from triagebot.arrays import Array, grown
from triagebot.config.questions import EncoderSettings
from triagebot.storage.readings import Readings
from triagebot.terminal import progress
from triagebot.text import terms
from triagebot.text.bags import Bags
from triagebot.text.encoder import open_encoder
from triagebot.text.postings import Postings
from triagebot.text.reading import Reading, line_bag, read, source_of

_BOILERPLATE_FROM = 30  # a line that this many earlier reports hold is part of a template
_SAVE_EVERY = 512  # readings; an interrupted import loses no more
_decode = msgspec.msgpack.Decoder(Reading).decode


@dataclass(frozen=True)
class Text:
    """One report's text, and its place in time."""

    row: int  # one past the last, for a report that the library does not hold
    filed: float
    place: Array  # hashes of its product and its component
    bag: Array
    lines: Array
    title_vector: Array
    vector: Array
    mentions: tuple[str, ...]


class Library:
    def __init__(
        self, encoder: EncoderSettings, store: Readings, heartbeat: Callable[[], None]
    ) -> None:
        self.heartbeat = heartbeat  # called during long work, to show that it is not stuck
        self.encoder = encoder
        self.store = store
        self.saving = True  # until it holds reports that the history does not
        self.ids: list[str] = []
        self.rows: dict[str, int] = {}
        self.bags, self.lines = Bags(), Bags()
        self.postings = Postings(self.bags.rows)
        self.places: Array = np.zeros((0, 2), np.uint32)
        self._filed: Array = np.zeros(0)
        self._title_vectors: Array = np.zeros((0, 0), np.float16)
        self._vectors: Array = np.zeros((0, 0), np.float32)
        self._sources: dict[int, bytes] = {}
        self._mentions: dict[int, tuple[str, ...]] = {}

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def filed(self) -> Array:
        """When each report was filed. A purged one is infinitely late, so older than none."""
        return self._filed[: len(self)]

    @property
    def vectors(self) -> Array:
        return self._vectors[: len(self)]

    @property
    def title_vectors(self) -> Array:
        return self._title_vectors[: len(self)]

    def older_than(self, filed: float, row: int) -> Array:
        """A mask of rows. Of two reports filed in the same instant, the first seen is the older."""
        older: Array = self.filed < filed
        older[:row] = self.filed[:row] <= filed
        older[row : row + 1] = False
        return older

    def take_in(self, reports: Sequence[Report]) -> Array:
        """Add or replace these reports, given as filed and in filing order. Returns their rows."""
        for report in reports:
            if self.rows.setdefault(report.id, len(self)) == len(self):
                self.ids.append(report.id)
        rows = np.array([self.rows[report.id] for report in reports], np.int64)
        self._filed = grown(self._filed, len(self))
        self._filed[rows] = [report.created.timestamp() for report in reports]
        self.places = grown(self.places, len(self))
        self.places[rows] = np.reshape([_place(report) for report in reports], (-1, 2))

        stored: dict[int, Reading] = {}
        unread: dict[int, Report] = {}
        for row, report in zip(rows.tolist(), reports, strict=True):
            source = source_of(report, self.encoder)
            if source == self._sources.get(row):
                continue
            if body := self.store.get(report.id, source):
                stored[row] = _decode(body)
            else:
                unread[row] = report
        self._shelve(stored, reports=dict(zip(rows.tolist(), reports, strict=True)))
        if unread:
            self._read_all(unread)
        return rows

    def remove(self, id: str) -> None:
        if (row := self.rows.get(id)) is not None:
            self._filed[row] = np.inf
            self._sources.pop(row, None)

    def text(self, row: int) -> Text:
        return Text(
            row,
            self._filed[row],
            self.places[row],
            self.bags.rows[row],
            self.lines.rows[row],
            self._title_vectors[row].astype(np.float32),
            self._vectors[row],
            self._mentions.get(row, ()),
        )

    def text_of(self, report: Report) -> Text:
        """The report's present text, which is read now if it is not the one held."""
        row = self.rows.get(report.id, len(self))
        filed = report.created.timestamp()
        if self._sources.get(row) == source_of(report, self.encoder) and self._filed[row] == filed:
            return self.text(row)
        reading = read(report, self._boilerplate(line_bag(report), filed, row), self.encoder)
        title_vector, vector = _vectors_of([reading])[0].astype(np.float32)
        bag, lines = (np.frombuffer(part, np.uint32) for part in (reading.bag, reading.lines))
        place = np.array(_place(report))
        return Text(row, filed, place, bag, lines, title_vector, vector, reading.mentions)

    def _boilerplate(self, lines: Array, filed: float, row: int) -> set[int]:
        """Judged by older reports alone, so that it never shifts under a stored reading."""
        self.lines.count_only(self.older_than(filed, row))
        ids = terms.ids(lines)
        return set(ids[self.lines.holders(ids) >= _BOILERPLATE_FROM].tolist())

    def _read_all(self, unread: dict[int, Report]) -> None:
        rows = list(unread)
        self.lines.put(np.array(rows), [line_bag(report).tobytes() for report in unread.values()])
        if self.encoder.enabled:
            open_encoder(self.encoder)

        def readings() -> Iterator[None]:
            with ThreadPoolExecutor(os.cpu_count() if self.encoder.enabled else 1) as threads:
                for start in range(0, len(rows), _SAVE_EVERY):
                    jobs = {}
                    for row in rows[start : start + _SAVE_EVERY]:
                        skip = self._boilerplate(self.lines.rows[row], self._filed[row], row)
                        jobs[row] = threads.submit(read, unread[row], skip, self.encoder)
                    done = {}
                    for row, job in jobs.items():
                        done[row] = job.result()
                        yield
                    self._shelve(done, unread)
                    self.heartbeat()
                    if self.saving:
                        self.store.store(
                            (self.ids[row], self._sources[row], msgspec.msgpack.encode(reading))
                            for row, reading in done.items()
                        )

        for _ in progress(readings(), "Reading reports", len(rows)):
            pass

    def _shelve(self, readings: dict[int, Reading], reports: dict[int, Report]) -> None:
        if not readings:
            return
        rows = np.fromiter(readings, np.int64)
        self.bags.put(rows, [reading.bag for reading in readings.values()])
        self.lines.put(rows, [reading.lines for reading in readings.values()])
        self.postings.note(rows)
        vectors = _vectors_of(list(readings.values()))
        if not len(self._vectors):
            self._title_vectors = self._title_vectors.reshape(0, vectors.shape[2])
            self._vectors = self._vectors.reshape(0, vectors.shape[2])
        self._title_vectors = grown(self._title_vectors, len(self))
        self._vectors = grown(self._vectors, len(self))
        self._title_vectors[rows], self._vectors[rows] = vectors[:, 0], vectors[:, 1]
        for row, reading in readings.items():
            self._sources[row] = source_of(reports[row], self.encoder)
            self._mentions[row] = reading.mentions


def _place(report: Report) -> tuple[int, int]:
    product = crc32(f"{report.product}".casefold().encode())
    return product, crc32(f"{report.component}".casefold().encode(), product)


def _vectors_of(readings: Sequence[Reading]) -> Array:
    flat = np.frombuffer(b"".join(reading.vectors for reading in readings), np.float16)
    return flat.reshape(len(readings), 2, len(flat) // len(readings) // 2)
