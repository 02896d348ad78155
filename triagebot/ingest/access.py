"""What the bot may still see. A report that is gone is purged; a product that is gone is hidden.

Trackers announce neither. A whole product that disappears is more often a mistake with the bot's
rights than a wish for privacy, so its reports are kept out of every reader's sight for a while,
and come back when it does.
"""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

import structlog
from msgspec.structs import replace

from adapters.tracker import ListsProducts, LoginFailed, Tracker
from triagebot.config import Config
from triagebot.storage.history import ACCOUNT, History
from triagebot.storage.ledger import Ledger
from triagebot.storage.visibility import HIDDEN_PRODUCTS, HiddenProduct

SAFE_CURSOR = "sync.safe_cursor"  # from when every product that is not hidden was last in sight
FRESH = timedelta(minutes=5)  # a check that is older does not do for showing a report to a person

_SAMPLE = 20  # reports that must all be gone for their product to count as hidden
_FEWEST = 5  # fewer may well have turned private one by one, so the tracker is asked
_PROBES = 5  # of the sample, asked for at each poll while the product is hidden

log = structlog.get_logger()


class Access:
    """Asks the tracker what is visible, and makes the stores follow."""

    def __init__(self, config: Config, tracker: Tracker, history: History, ledger: Ledger) -> None:
        self._config = config
        self._tracker = tracker
        self._history = history
        self._ledger = ledger
        self._newest: dict[str, str] = {}  # each product's newest id, as of `_revision`
        self._revision: int | None = None

    def hidden_products(self) -> dict[str, HiddenProduct]:
        return HIDDEN_PRODUCTS.read(self._history) or {}

    def verify(self, ids: Collection[str], now: datetime) -> set[str]:
        """Ask the tracker about these reports. Returns those that it no longer shows."""
        gone = set(ids) - self._tracker.visible(ids) if ids else set()
        self._remove(gone, now)
        return gone

    def verify_for_showing(self, ids: Collection[str], now: datetime) -> set[str]:
        """Do as `verify` does, for the reports that have no fresh check."""
        checks = self._history.checks
        stale = set(ids) - {id for id, time in checks.of(ids).items() if now - FRESH < time <= now}
        gone = self.verify(stale, now)
        checks.record(stale - gone, now)
        return gone

    def watch_products(self, now: datetime) -> list[str]:
        """Hide the products that have gone out of sight, and return those that are back."""
        if self._revision != (revision := self._history.revision):
            products = self._history.products()
            self._newest = {p: id for p in products for id in self._history.ids_in(p, most=1)}
            self._revision = revision
        for name, hidden in self.hidden_products().items():
            overdue = now - hidden.since >= self._config.privacy.purge_hidden_after
            if not self._is_wanted(name) or (overdue and not hidden.purged):
                self.purge_product(name)
        back = [
            name for name, hidden in self.hidden_products().items() if self._shows(name, hidden)
        ]
        self.verify(self._newest.values(), now)
        known = {name.casefold() for name in (*self._newest, *self.hidden_products())}
        empty = [name for name in self._config.tracker.products if name.casefold() not in known]
        for name in self._unreadable(empty):
            self._require_login()
            self._hide(name, (), now)
        return back

    def note_sightings(self, reports: Mapping[str, str]) -> None:
        """Take a report that a sync delivered, given by product, as a sign that it is back."""
        for name, hidden in self.hidden_products().items():
            if name in reports:
                sample = tuple(dict.fromkeys((reports[name], *hidden.sample)))[:_PROBES]
                self.update(name, replace(hidden, sample=sample))

    def update(self, name: str, hidden: HiddenProduct | None) -> None:
        """Change a hidden product's record. With None its reports are in sight again."""
        with self._history.transaction():
            others = {
                other: kept for other, kept in self.hidden_products().items() if other != name
            }
            HIDDEN_PRODUCTS.write(self._history, others | ({name: hidden} if hidden else {}))
            if hidden is None:
                self._history.unhide(name)

    def purge_product(self, name: str) -> int:
        """Purge a hidden product's reports, and return their number."""
        held = self._history.hidden(name)
        self._history.withheld.add(filter(None, held.values()))
        self.purge(held)
        # If it returns after all, the whole tracker is read again.
        hidden = replace(self.hidden_products()[name], cursor=None, purged=True)
        self.update(name, hidden if self._is_wanted(name) else None)
        return len(held)

    def purge(self, ids: Collection[str], *, vanished: bool = False) -> None:
        """Remove these reports' words from both stores, and keep imports from restoring them."""
        if not ids:
            return
        history = self._history
        self._ledger.forget(ids)
        with history.transaction():
            history.withheld.add(r.key for r in map(history.get, ids) if r and r.key)
            history.withheld.add(ids, vanished=vanished)
            purged = history.purge(ids)
        if purged:
            history.scrub()
            log.info("purged reports that are restricted or gone", reports=len(purged))

    def _remove(self, gone: Collection[str], now: datetime) -> None:
        if not gone:
            return
        self._require_login()
        history = self._history
        for name in {report.product or "" for report in map(history.get, gone) if report}:
            ids = history.ids_in(name)
            sample = ids[:: max(1, len(ids) // _SAMPLE)]
            if self._is_wanted(name) and self._is_out_of_sight(name, sample):
                self._hide(name, sample, now)
        self.purge([id for id in gone if id not in history.withheld], vanished=True)

    def _is_out_of_sight(self, name: str, sample: list[str]) -> bool:
        if self._tracker.visible(sample):
            return False
        return len(sample) >= _FEWEST or bool(self._unreadable([name]))

    def _shows(self, name: str, hidden: HiddenProduct) -> bool:
        if hidden.sample and self._tracker.visible(hidden.sample):
            return True
        return (
            len(hidden.sample) < _FEWEST and self._lists_products and not self._unreadable([name])
        )

    @property
    def _lists_products(self) -> bool:
        return isinstance(self._tracker, ListsProducts)

    def _unreadable(self, names: list[str]) -> set[str]:
        """An adapter that cannot tell is taken to read them all."""
        if names and isinstance(self._tracker, ListsProducts):
            return set(names) - self._tracker.readable_products(names)
        return set()

    def _hide(self, name: str, sample: Collection[str], now: datetime) -> None:
        cursor = self._history.notes.get(SAFE_CURSOR)
        probes = tuple(sample)[:: max(1, len(sample) // _PROBES)][:_PROBES]
        with self._history.transaction():
            self.update(name, HiddenProduct(now, cursor, probes))
            self._history.hide(name)
        log.error("a product has gone out of sight: its reports are hidden", product=name)

    def _is_wanted(self, name: str) -> bool:
        wanted = self._config.tracker.products
        return not wanted or name.casefold() in map(str.casefold, wanted)

    def _require_login(self) -> None:
        """To a key that has just expired, some trackers show every report as missing."""
        if self._tracker.account() != self._history.notes.get(ACCOUNT):
            raise LoginFailed("the tracker no longer knows the bot's account: check the API key")
