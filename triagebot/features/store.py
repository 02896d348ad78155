"""The text and the events of all reports, kept in step, and the examples that models are given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from sys import intern

import numpy as np
from msgspec.structs import replace

from adapters.report import TRACKED_FIELDS, Report
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.own import without_own
from triagebot.features.places import ProductAndComponent
from triagebot.features.text.corpus_index import CorpusIndex, Text
from triagebot.features.text.neighbours import NeighbourList, Neighbours
from triagebot.features.timeline import Timeline, second
from triagebot.storage.history import History
from triagebot.storage.places import LISTING, Renames
from triagebot.storage.visibility import HIDDEN_PRODUCTS

_NAMES = TRACKED_FIELDS - {"summary", "description"} | {"reporter"}


@dataclass(frozen=True)
class Example:
    """Pairs a report before triage with the moment at which the rest of the tracker is seen."""

    report: Report
    text: Text
    near: NeighbourList
    scopes: list[int]  # its code in each `Scope`
    now: int  # in seconds since the epoch


class FeatureStore:
    """Holds all that features are computed from: the text index, the graph and the timeline."""

    def __init__(
        self, config: Config, history: History, heartbeat: Callable[[], None] = lambda: None
    ) -> None:
        self.config = config
        self.history = history
        self.index = CorpusIndex(config.encoder, history.text_cache, heartbeat)
        self.neighbours = Neighbours(self.index)
        self.timeline = Timeline(config)
        self.as_filed: dict[int, Report] = {}  # by row, as filed
        self.latest: dict[int, Report] = {}  # for labels: no feature may read these
        self.unstored: dict[str, Report] = {}  # taken in, though the history lacks them
        # As of today, so for answering alone. A backtest, which never catches up, has neither.
        self.open_places: Array | None = None  # their codes; None if the tracker does not tell
        self._renames = Renames()
        self._place_codes: dict[tuple[ProductAndComponent, ...], Array] = {}
        self._rows_by_name: dict[str, int] = {}
        self.revision = 0  # the history's, when it was last taken in

    def catch_up(self) -> None:
        """Take in what has changed in the history since the last call."""
        self._read_places()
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

    def take_in(self, reports: Iterable[Report]) -> None:
        """Add or replace these reports in memory. They are not stored in the history."""
        bot = self.history.own_accounts()
        pairs = [(r, r.as_filed()) for r in (without_own(report, bot) for report in reports)]
        rows = self.index.take_in([as_filed for _, as_filed in pairs])
        self.timeline.put(rows, pairs)
        for row, (report, as_filed) in zip(rows.tolist(), pairs, strict=True):
            self.as_filed[row], self.latest[row] = _slim(as_filed), _slim(report)
            self._rows_by_name[as_filed.name] = row

    def example(self, report: Report, now: float) -> Example:
        """Make the example of any report, held or not, as seen at `now`."""
        text = self.index.text_of(report)
        near = self.neighbours.near(text)
        return Example(report.untriaged(), text, near, self.timeline.scopes_of(report), second(now))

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
        rows = (self._rows_by_name.get(name) for name in example.text.mentions)
        return [r for r in rows if r is not None and self.index.filed[r] < example.text.filed]

    def _read_places(self) -> None:
        listing, hidden = LISTING.read(self.history), HIDDEN_PRODUCTS.read(self.history) or {}
        self._renames, self._place_codes, self.open_places = Renames.of(self.history), {}, None
        if listing and listing.places:
            code = self.timeline.places.code
            shown = (place for place in listing.places if place.product not in hidden)
            codes = [code(place.product, place.component, respell=True) for place in shown]
            self.open_places = np.array(codes, np.int64)

    def _remove(self, id: str) -> None:
        if (row := self.index.rows.get(id)) in self.as_filed:
            self.index.remove(id)
            self.timeline.drop(row, id)
            del self.as_filed[row], self.latest[row]


def _slim(report: Report) -> Report:
    """Drop the report's long parts, and share one copy of each name among all reports."""
    names = {field: intern(name) for field in _NAMES if (name := getattr(report, field))}
    return replace(
        report, description=None, comments=(), history=None, labels=(), links=(), **names
    )
