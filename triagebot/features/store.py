"""The text and the events of all reports, kept in step, and the examples that models are given."""

import dataclasses
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import structlog
from msgspec import Struct, field

from adapters.report import Report
from triagebot import mapped
from triagebot.arrays import Array, Ragged, ragged
from triagebot.config import Config
from triagebot.features import snapshot
from triagebot.features.events import EventType
from triagebot.features.own import without_own
from triagebot.features.places import ProductAndComponent
from triagebot.features.report_rows import ReportRows
from triagebot.features.text.corpus_index import CorpusIndex, IndexData, Text
from triagebot.features.text.neighbours import NeighbourList, Neighbours
from triagebot.features.timeline import Timeline, TimelineData, second
from triagebot.storage.history import History
from triagebot.storage.places import LISTING, Renames
from triagebot.storage.snapshots import Snapshot
from triagebot.storage.visibility import HIDDEN_PRODUCTS

_SEARCHED_TOGETHER = 32  # one pass over all the vectors serves so many reports
_TRIAGE = EventType.JOINED, EventType.ASSIGNED, EventType.ENDED

log = structlog.get_logger()


@dataclass(frozen=True)
class Example:
    """Pairs a report before triage with the moment at which the rest of the tracker is seen."""

    report: Report
    text: Text
    near: NeighbourList
    scopes: list[int]  # its code in each `Scope`
    now: int  # in seconds since the epoch


class FeatureData(Struct):
    """Holds all that a `FeatureStore` knows, in a form that can be stored."""

    index: IndexData = field(default_factory=IndexData)
    timeline: TimelineData = field(default_factory=TimelineData)
    as_filed: Ragged = ragged(np.uint8)
    latest: Ragged = ragged(np.uint8)
    rows_by_key: dict[str, int] = {}
    revision: int = 0


class FeatureStore:
    """Holds all that features are computed from: the text index, the graph and the timeline.

    It starts from the stored index, which processes share, and takes in what has changed since.
    """

    def __init__(
        self, config: Config, history: History, heartbeat: Callable[[], None] = lambda: None
    ) -> None:
        self.config = config
        self.history = history
        self.index = CorpusIndex(config.encoder, history.text_cache, heartbeat)
        self.neighbours = Neighbours(self.index)
        self.unstored: dict[str, Report] = {}  # taken in, though the history lacks them
        self.known_until = np.inf  # of what people did later, nothing is known
        self._load(FeatureData())

    def catch_up(self) -> None:
        """Take in what has changed in the history since the last call."""
        if self.index.saving and self.history.revision:
            if not self.revision and not self.history.snapshots.current(self._key):
                self.renew_snapshot()
            self._open_snapshot()
        self._take_in_changes()
        self._read_places()

    def renew_snapshot(self) -> bool:
        """Store the index if that is due, and return whether it tried. Call `catch_up` after it.

        It is made from the history alone, so that nothing of a purged report can linger in it.
        """
        key, snapshots = self._key, self.history.snapshots
        if not snapshot.is_due(self.history, key):
            return False
        try:
            with snapshots.draft(snapshot.expected_size(self.history)) as draft:
                if draft is None:
                    return False
                self._load(FeatureData())
                self._take_in_changes()
                mapped.dump(self._data(), draft)
                snapshots.publish(draft, key, self.revision)
        except (OSError, sqlite3.Error) as error:
            log.warning("the index could not be stored, so commands start slowly", cause=error)
        return True

    def take_in(self, reports: Iterable[Report]) -> None:
        """Add or replace these reports in memory. They are not stored in the history."""
        bot = self.history.own_accounts()
        latest = [without_own(report, bot) for report in reports]
        as_filed = [report.as_filed() for report in latest]
        rows = self.index.take_in(as_filed)
        self.timeline.put(rows, [*zip(latest, as_filed, strict=True)])
        self.as_filed.put(rows, as_filed)
        self.latest.put(rows, latest)
        keys = zip((report.key for report in latest), rows.tolist(), strict=True)
        self._rows_by_key.update((key, row) for key, row in keys if key)

    def add_unstored(self, reports: Sequence[Report]) -> None:
        """Treat these as filed, without storing them or anything that follows from them.

        They may be weeks newer than the history, and its silence since then says nothing.
        """
        if not reports:
            return
        stored_until = self.timeline.last_event(EventType)
        self.index.saving = False
        self.unstored.update((report.id, report) for report in reports)
        self.take_in(reports)
        self.known_until = max(stored_until, self.timeline.last_event(_TRIAGE)) + 1

    def examples(self, reports: Iterable[Report]) -> Iterator[Example]:
        """Make the examples of any reports, held or not, each as seen at its filing."""
        waiting = iter(reports)
        while batch := [*islice(waiting, _SEARCHED_TOGETHER)]:
            texts = [*map(self.index.text_of, batch)]
            for report, text, near in zip(batch, texts, self.neighbours.near(texts), strict=True):
                scopes = self.timeline.scopes_of(report)
                yield Example(report.untriaged(), text, near, scopes, second(text.filed))

    def example(self, report: Report, now: float) -> Example:
        """Make the example of any report, held or not, as seen at `now`."""
        return dataclasses.replace(next(self.examples([report])), now=second(now))

    def examples_at_filing(self, rows: Sequence[int]) -> list[Example]:
        """Make the examples of held reports, each as seen at its filing."""
        return [
            Example(
                self.as_filed[row].untriaged(),
                self.index.text(row),
                near,
                self.timeline.scopes_of(self.as_filed[row]),
                second(self.index.filed[row]),
            )
            for row, near in zip(rows, self.neighbours.edges(rows), strict=True)
        ]

    def with_description(self, row: int) -> Report:
        """Return the report before triage with its description, which `as_filed` lacks."""
        id = self.index.ids[row]
        report = self.unstored.get(id) or self.history.get(id) or self.as_filed[row]
        return report.as_filed().untriaged()

    def place_codes(self, names: tuple[ProductAndComponent, ...]) -> Array:
        """Return the codes of the places that a model names, which may have been renamed since."""
        if (codes := self._place_codes.get(names)) is None:
            code, name = self.timeline.places.code, self._renames.name
            codes = np.array([code(product, name(product, old)) for product, old in names], int)
            self._place_codes[names] = codes
        return codes

    def mentioned(self, example: Example) -> list[int]:
        """Return the rows of the older reports that the text names."""
        rows = map(self._row_named, example.text.mentions)
        return [r for r in rows if r is not None and self.index.filed[r] < example.text.filed]

    @property
    def _key(self) -> str:
        return snapshot.key_of(self.config, self.history, self.index.encoder_digest)

    def _load(self, data: FeatureData, source: Snapshot | None = None) -> None:
        self._source = source
        self.index.load(data.index)
        self.timeline = Timeline(self.config, data.timeline)
        self.as_filed = ReportRows(data.as_filed)
        self.latest = ReportRows(data.latest)  # for labels: no feature may read these
        self._rows_by_key = data.rows_by_key
        self.revision = data.revision  # the history's, when it was last taken in
        # As of today, so for answering alone. A backtest, which never catches up, has neither.
        self.open_places: Array | None = None  # their codes; None if the tracker does not tell
        self._renames = Renames()
        self._place_codes: dict[tuple[ProductAndComponent, ...], Array] = {}

    def _data(self) -> FeatureData:
        reports = self.as_filed.encoded, self.latest.encoded, self._rows_by_key
        return FeatureData(self.index.data(), self.timeline.data(), *reports, self.revision)

    def _open_snapshot(self) -> None:
        """Move to a new one, also from a whole index in memory, so that its pages are shared."""
        with self.history.snapshots.opened(self._key) as found:
            if found and found[0] != self._source:
                self._load(mapped.load(found[1], FeatureData), found[0])

    def _take_in_changes(self) -> None:
        revision = self.history.revision
        if revision == self.revision:
            return
        for chunk in self.history.changes_in_batches(self.revision):
            for id, report in chunk:
                if report is None:
                    self._remove(id)
            self.take_in(report for _, report in chunk if report)
            self.index.heartbeat()
        self.revision = revision

    def _row_named(self, name: str) -> int | None:
        """People know a report by its key where it has one, and else by its id."""
        row = self._rows_by_key.get(name, self.index.rows.get(name))
        report = None if row is None else self.as_filed.get(row)
        return row if report and report.name == name else None

    def _read_places(self) -> None:
        listing, hidden = LISTING.read(self.history), HIDDEN_PRODUCTS.read(self.history) or {}
        self._renames, self._place_codes, self.open_places = Renames.of(self.history), {}, None
        if listing and listing.places:
            code = self.timeline.places.code
            shown = (place for place in listing.places if place.product not in hidden)
            codes = [code(place.product, place.component, respell=True) for place in shown]
            self.open_places = np.array(codes, np.int64)

    def _remove(self, id: str) -> None:
        if (row := self.index.rows.get(id)) is not None and row in self.as_filed:
            self.index.remove(id)
            self.timeline.drop(row, id)
            for reports in self.as_filed, self.latest:
                reports.put(np.array([row]), [None])
