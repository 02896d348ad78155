"""Keeps the list of open components, and makes a renamed component stay one component.

No report changes when a component is renamed, so a sync would never bring the new name in.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

import structlog
from msgspec.structs import replace

from adapters.report import Report
from adapters.tracker import Place
from triagebot.storage.history import History
from triagebot.storage.places import LISTING, RENAMES, Listing, Rename, Renames, products_around

_WITNESSES = 3  # reports of an export that must show a renaming; one or two may be a slip

log = structlog.get_logger()


def store_places(history: History, places: Sequence[Place], now: datetime) -> None:
    """Store the tracker's open places, and follow each id that has another name than before."""
    earlier = LISTING.read(history)
    names = {(p.product, p.id): p.component for p in (earlier.places if earlier else ()) if p.id}
    found = [
        Rename(place.product, old, place.component, now)
        for place in places
        if place.id and place.component and (old := names.get((place.product, place.id)))
        if old != place.component
    ]
    with history.transaction():
        _rename(history, found)
        _forget(history, {(place.product, place.component) for place in places})
        if earlier is None or not set(earlier.places) <= set(places):
            history.suggestions.clear()  # some may name a component that is closed
        LISTING.write(history, Listing(now, tuple(places)))


class ImportedRenames:
    """Finds the renamings that one export shows.

    A report shows one if its component has changed, and its own change history says otherwise.
    Without such a history a renaming looks like a move, and is taken for one.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self._renames = Renames.of(history)
        self._times = {(r.product, r.old): r.time for r in RENAMES.read(history) or ()}
        self._witnesses: dict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
        self._in_use: set[tuple[str | None, str | None]] = set()
        self._newest = datetime.min.replace(tzinfo=UTC)

    def note(self, report: Report, stored: Report | None, *, has_history: bool) -> Report:
        """Take note of one of the export's reports, and return it with today's names."""
        place = report.product, report.component or ""
        if report.created > self._times.get(place, report.created):  # the name is in use again
            _forget(self._history, {place})
            self._renames = Renames.of(self._history)
            del self._times[place]
        report = self._renames.apply(report)
        self._in_use.add((report.product, report.component))
        self._newest = max(self._newest, report.created)
        old = _last_known_name(report, stored) if has_history else None
        if old and report.component and old != report.component and not report.other_components:
            self._witnesses[report.product, old][report.component] += 1
        return report

    def finish(self) -> list[Rename]:
        """Follow the renamings on which all witnesses agree, unless the old name lives on."""
        in_use = set(self._in_use)
        if listing := LISTING.read(self._history):
            in_use.update((place.product, place.component) for place in listing.places)
        agreed = {
            place: next(iter(names))
            for place, names in self._witnesses.items()
            if len(names) == 1 and names.total() >= _WITNESSES and place not in in_use
        }
        # The export may be the older of the two.
        later = self._history.reports(since=self._newest) if agreed else ()
        alive = {(report.product, report.component) for report in later}
        found = [Rename(*old, new, self._newest) for old, new in agreed.items() if old not in alive]
        _rename(self._history, found)
        return found


def _last_known_name(report: Report, stored: Report | None) -> str | None:
    """Return what the component would be called if only the report's history had changed it."""
    if last := next((c for c in reversed(report.history or ()) if c.field == "component"), None):
        return last.new if products_around(report, last)[1] == report.product else None
    return stored.component if stored and stored.product == report.product else None


def _rename(history: History, found: Sequence[Rename]) -> None:
    if not found:
        return
    history.suggestions.clear()
    renames = Renames(tuple(found))
    earlier = [
        replace(old, new=renames.name(old.product, old.new)) for old in RENAMES.read(history) or ()
    ]
    RENAMES.write(
        history, tuple(rename for rename in (*earlier, *found) if rename.old != rename.new)
    )
    history.store(new for old in history.each() if (new := renames.apply(old)) != old)
    for rename in found:
        log.info("a component was renamed", product=rename.product, old=rename.old, new=rename.new)


def _forget(history: History, in_use: set[tuple[str | None, str | None]]) -> None:
    """An old name that is in use again belongs to another component."""
    known = RENAMES.read(history) or ()
    if len(kept := tuple(r for r in known if (r.product, r.old) not in in_use)) < len(known):
        RENAMES.write(history, kept)
