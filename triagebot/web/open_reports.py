"""The open reports with their suggestions, held in memory so that a list is quick to make."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from adapters.report import Report
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.features.roster import Roster
from triagebot.ml.card import ModelCard
from triagebot.storage.history import History
from triagebot.storage.predictions import Prediction
from triagebot.tasks.engine import Engine
from triagebot.triage import rules
from triagebot.triage.advice import Advice, Adviser, advise
from triagebot.triage.awaiting import awaits_triage, snoozed_until
from triagebot.triage.groups import ties_of
from triagebot.triage.precomputed import RENEWED_AFTER, Precomputed, PrecomputedStore, precompute
from triagebot.triage.stale import why_stale
from triagebot.web.stores import Stores

_BATCH = 50  # reports that are answered before the lists show them
_REBUILT_AFTER = timedelta(hours=1)  # since time alone makes a report stale


@dataclass(frozen=True)
class Item:
    """One open report, as it stands for someone who may see everything."""

    report: Report
    awaits_triage: bool
    snoozed_until: datetime | None
    is_answered: bool = False
    advice: Advice | None = None  # without the best three, which differ from person to person
    ties: tuple[Prediction, ...] = ()
    stale: str | None = None  # why its assignee is not going to work on it


@dataclass(frozen=True)
class _Newer:
    """A report as a person's request has just read it, until a sync changes the stored one."""

    stored: Report
    report: Report
    found: Precomputed | None


class OpenReports:
    """Follows the stores, and answers the reports that no other process has."""

    def __init__(self, config: Config, stores: Stores, clock: Clock) -> None:
        self._config, self._stores, self._clock = config, stores, clock
        self._engine = Engine(config, History(config.state_dir))
        self._engine.refresh()
        self.card: ModelCard | None = self._engine.card
        self._items: dict[str, Item] = {}
        self._newer: dict[str, _Newer] = {}
        self._numbers: dict[str, int] = {}  # of the stored suggestions that the items hold
        self._asking, self._catching_up, self._building = (threading.Lock() for _ in range(3))
        self._revision, self._built_for = stores.history.revision, self._circumstances()
        self._catch_up(stores.history.unresolved_ids())

    def items(self) -> list[Item]:
        if self._stores.history.revision != self._revision:
            self._catch_up()
        return list(self._items.values())

    def report(self, id: str) -> Report | None:
        """Return any stored report, in the newest form that is known."""
        stored, newer = self._stores.history.get(id), self._newer.get(id)
        return newer.report if newer and newer.stored == stored else stored

    def found(self, report: Report) -> Precomputed | None:
        """Return the report's suggestion, which is worked out now if it has not been yet."""
        item, store = self._items.get(report.id), self._store()
        return (item and item.report == report and self._known(report, store)) or self._ask(report)

    def adviser(self, card: ModelCard) -> Adviser:
        return Adviser(self._config, self._stores.history, self._stores.ledger, card, self._clock())

    def update(self, ids: Iterable[str], fresh: Iterable[Report] = ()) -> None:
        """Show a decision at once. What the tracker gave a person is never stored."""
        for report in fresh:
            if stored := self._stores.history.get(report.id):
                self._newer[report.id] = _Newer(stored, report, self._ask(report))
        self._build(ids)

    def keep_up(self) -> bool:
        """Answer some of the reports that lack a suggestion. Returns whether it did."""
        now, answered = self._clock(), {}
        with self._asking:
            self._engine.refresh()
            self.card = card = self._engine.card
            if card:
                store = PrecomputedStore(self._config, self._engine.features.history, card)
                done = store.numbers(now, RENEWED_AFTER).keys() | self._newer.keys()
                missing = [item for id, item in self._items.copy().items() if id not in done]
                missing.sort(key=lambda item: (item.awaits_triage, item.report.created))
                answered = store.fill(self._engine, [i.report for i in missing[-_BATCH:]], now)
        self._catch_up()
        return bool(answered)

    def _store(self) -> PrecomputedStore | None:
        card = self.card
        return PrecomputedStore(self._config, self._stores.history, card) if card else None

    def _known(self, report: Report, store: PrecomputedStore | None) -> Precomputed | None:
        """Suggestions are read when they are needed, since all together would fill the memory."""
        if (newer := self._newer.get(report.id)) and newer.report == report:
            return newer.found
        return store.read(self._numbers.get(report.id, 0)) if store else None

    def _ask(self, report: Report) -> Precomputed | None:
        with self._asking:
            self._engine.refresh()
            if self._engine.card is None:
                return None
            return next(precompute(self._engine, self._config, [report], self._clock()))

    def _circumstances(self) -> object:
        """Return what bears on every item."""
        now = self._clock()
        hour = now.timestamp() // _REBUILT_AFTER.total_seconds()
        return self.card and self.card.trained, self._stores.ledger.absences.at(now), hour

    def _catch_up(self, ids: Iterable[str] = ()) -> None:
        """A request does not wait while another thread is at it."""
        if not self._catching_up.acquire(blocking=False):
            return
        try:
            history, store = self._stores.history, self._store()
            revision, due = history.revision, {*ids}
            due.update(id for id, _ in history.changed_since(self._revision))
            if (circumstances := self._circumstances()) != self._built_for:
                due.update(self._items)
            numbers = store.numbers(self._clock()) if store else {}
            due.update(id for id, _ in numbers.items() ^ self._numbers.items())
            self._numbers = numbers
            self._build(due)
            self._revision, self._built_for = revision, circumstances
        finally:
            self._catching_up.release()

    def _build(self, ids: Iterable[str]) -> None:
        config, history, card = self._config, self._stores.history, self.card
        store = self._store()
        adviser, participants = (
            self.adviser(card) if card else None,
            rules.Participants.remembered(history),
        )
        for id in ids:
            with self._building:  # or this could overwrite an item with a decision in it
                report, newer = self.report(id), self._newer.get(id)
                if newer and report is not newer.report:
                    del self._newer[id]
                if report is None or not config.vocabulary.is_open(report):
                    self._items.pop(id, None)
                    continue
                found = self._known(report, store)
                self._items[id] = self._item(report, found, adviser, participants)

    def _item(
        self,
        report: Report,
        found: Precomputed | None,
        adviser: Adviser | None,
        participants: rules.Participants,
    ) -> Item:
        log, config = self._stores.ledger.feedback, self._config
        feedback = log.of(report.id)
        awaits = awaits_triage(report, feedback, config, participants)
        if not found or not adviser:
            stores = self._stores.history, self._stores.ledger
            roster = None if adviser else Roster.load(config, *stores, {}, self._clock())
            stale = why_stale(report, roster, feedback) if roster else None
            return Item(report, awaits, snoozed_until(feedback), stale=stale)
        rejected = log.rejected(report.id) if feedback else frozenset()
        context = adviser.context(report, found, rejected, self.report)
        return Item(
            *(report, awaits, snoozed_until(feedback), True),
            advice=advise(context, best=0) if awaits else None,
            ties=tuple(ties_of(context.suggestion, config)),
            stale=why_stale(report, context.roster, feedback),
        )
