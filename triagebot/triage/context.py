"""What the commands work with. Each part is opened when it is first needed."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import structlog

from adapters.registry import open_tracker
from adapters.report import Report
from adapters.tracker import Tracker, TrackerError
from model_store import ModelStore
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.features.roster import Roster
from triagebot.formats import age, stamp
from triagebot.ingest import identity
from triagebot.ingest.access import Access
from triagebot.ingest.scale import with_tracker_scale
from triagebot.ingest.sync import SCOPE, SWEPT
from triagebot.logs import hide
from triagebot.ml.card import ModelCard
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage.precomputed import Precomputed, PrecomputedStore

if TYPE_CHECKING:
    from triagebot.tasks.engine import Engine


class AppContext:
    """The config, the stores, the tracker and the engine, for one command."""

    def __init__(self, config: Config, now: datetime) -> None:
        self._configured = config
        self.now = now
        self.unreachable: str | None = None  # why the tracker could not be asked what is public
        self._opened = ExitStack()

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def config(self) -> Config:
        return with_tracker_scale(self._configured, self.history)

    @cached_property
    def history(self) -> History:
        return self._opened.enter_context(closing(History(self._configured.state_dir)))

    @cached_property
    def ledger(self) -> Ledger:
        return self._opened.enter_context(closing(Ledger(self.config.state_dir)))

    @cached_property
    def tracker(self) -> Tracker:
        identity.require_ours(self.config, self.history, self.ledger)
        with suppress(OSError):  # under systemd the key file is the daemon's alone
            hide(self.config.tracker.api_key())
        return open_tracker(self.config.tracker)

    @cached_property
    def engine(self) -> "Engine":
        from triagebot.tasks.engine import (
            Engine,
        )  # seconds, which `explain` and `undo` can do without

        engine = Engine(self.config, self.history)
        engine.refresh()
        return engine

    @property
    def card(self) -> ModelCard:
        if self.engine.card is None:
            hint = "`triagebot train`"
            if not len(self.history):
                hint = f"`triagebot sync` or `triagebot import FILE`, then {hint}"
            folder = self.config.state_dir
            raise UserError(f"{folder} holds no model for this version and config: run {hint}")
        return self.engine.card

    def precomputed(self, reports: Sequence[Report]) -> tuple[ModelCard, dict[str, Precomputed]]:
        """Return the reports' suggestions. The model is loaded only if some are not stored."""
        found: dict[str, Precomputed] = {}
        if version := next(ModelStore(self.config.models_dir).sound(), None):
            with suppress(msgspec.ValidationError):  # an outdated model, of which `card` tells
                card = msgspec.convert(version.facts, ModelCard)
                store = PrecomputedStore(self.config, self.history, card)
                numbers = store.numbers(self.now)
                stored = ((r.id, store.read(numbers.get(r.id, 0))) for r in reports)
                found = {id: suggestion for id, suggestion in stored if suggestion}
                if found and len(found) == len(reports):
                    return card, found
        missing = [report for report in reports if report.id not in found]
        store = PrecomputedStore(self.config, self.history, self.card)
        return self.card, found | store.fill(self.engine, missing, self.now)

    def verify_people(self, names: Collection[str]) -> None:
        """Ask the tracker whether these accounts are still enabled, if it can be reached."""
        if names and not self.unreachable and identity.is_synced(self.history, self.ledger):
            with suppress(TrackerError, OSError):
                self.history.store_people(self.tracker.people(names))

    def verify(self, ids: Collection[str]) -> set[str]:
        """Check reports with the tracker before a person sees them. Returns those that must go.

        If the tracker cannot be reached they all stay, and `checked` tells how old their check is.
        """
        stored = self.history.stored(ids)
        synced = self.history.notes.get(SCOPE) and identity.is_synced(self.history, self.ledger)
        if not stored or self.unreachable or not synced:
            return set()
        try:
            access = Access(self.config, self.tracker, self.history, self.ledger)
            access.verify_for_showing(stored, self.now)
        except (TrackerError, OSError) as error:
            self.unreachable = str(error)
            structlog.get_logger().warning(self.stale_check(stored))
        return stored - self.history.stored(stored)

    def checked(self, ids: Collection[str]) -> datetime | None:
        """Return the time as of which all these reports are known to be public."""
        times = [*self.history.checks.of(ids).values()]
        oldest = min(times) if times and len(times) == len({*ids}) else None
        swept = self.history.notes.get(SWEPT) if ids else None
        return max(
            filter(None, (oldest, datetime.fromisoformat(swept) if swept else None)), default=None
        )

    def stale_check(self, ids: Collection[str]) -> str | None:
        """Say how old the check of these reports is, if the tracker could not be asked."""
        if not self.unreachable:
            return None
        time = self.checked(ids)
        last = f"{age(time, self.now)} ago, at {stamp(time)}" if time else "never"
        return (
            f"Some of these reports may have turned private. They were last checked {last},"
            f" and the tracker cannot be asked now: {self.unreachable}"
        )

    def url(self, report: Report) -> str | None:
        """Return where a person opens the report, if that is a web address."""
        url = self.tracker.url(report)
        return url if url and url.lower().startswith(("https://", "http://")) else None

    def roster(self, time: datetime | None = None) -> Roster:
        time = time or self.now
        return Roster.load(self.config, self.history, self.ledger, self.engine.accounts(time), time)

    def find(self, name: str) -> Report | None:
        """The stored report that a person means by 812, #812, WID-7 or wid-7."""
        bare = name.removeprefix("#")
        return next(filter(None, map(self.history.find, (name, bare, bare.upper()))), None)

    def id_of(self, name: str) -> str:
        """The id of the report that a person means. The ledger remembers one that was purged."""
        if report := self.find(name):
            return report.id
        name = name.removeprefix("#")
        if self.ledger.decisions.get(name) or self.ledger.writes.of(name):
            return name
        raise UserError(f"no stored report is called {name}: check it, or run `triagebot sync`")
