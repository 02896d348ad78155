"""Brings the history up to date from the tracker."""

import json
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta

import structlog
from msgspec.structs import replace

from adapters.period import Period, ReadsPeriods
from adapters.report import Report
from adapters.tracker import ListsPlaces, LoginFailed, Page, Refused, Tracker
from triagebot.config import Config
from triagebot.ingest import identity
from triagebot.ingest.access import SAFE_CURSOR, Access
from triagebot.ingest.backfill import Backfill
from triagebot.ingest.places import store_places
from triagebot.ingest.progress import Progress
from triagebot.ingest.scale import read_scale
from triagebot.ingest.since import require_past, start_of, to_keep
from triagebot.storage.history import ACCOUNT, History
from triagebot.storage.ledger import Ledger
from triagebot.storage.notes import Record
from triagebot.storage.places import LISTING, Renames
from triagebot.storage.visibility import description_of
from triagebot.terminal import progress

# Notes in the history, so that they go with it when it is deleted.
SWEPT = "sync.swept"
UNFINISHED = "sync.unfinished"  # set while the first sync has stored only a part of the tracker
_CURSOR = "sync.cursor"
SCOPE = "sync.scope"
_SWEPT_UP_TO = "sync.swept_up_to"
_PEOPLE_READ = "sync.people_read"
# While the whole tracker is being read: from which filing time on, and how many reports are done.
_READ: Record[tuple[datetime | None, int]] = Record("sync.read", tuple[datetime | None, int])

_DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_WATCH_SECONDS = 60  # between two looks at the products, during a long sync
# Reports between two heartbeats. On Jira each hidden one takes two requests.
_SWEEP_STEP = 300
_PEOPLE_STEP = 50
_RECHECKED = 50  # of the reports that vanished, at each sweep

log = structlog.get_logger()


class Sync:
    """Reads what has changed on the tracker. It can be stopped, and resumes where it was."""

    def __init__(
        self,
        config: Config,
        tracker: Tracker,
        history: History,
        ledger: Ledger,
        *,
        stopping: Callable[[], bool] = lambda: False,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self.access = Access(config, tracker, history, ledger)
        self._config = config
        self._tracker = tracker
        self._history = history
        self._ledger = ledger
        self._stopping = stopping
        self._heartbeat = heartbeat
        self._start = start_of(config)
        self._backfill = Backfill(history)
        self._progress: dict[Period, Progress] = {}  # a backfill goes on over many calls

    def run(
        self, now: datetime, *, sweep: bool = False, sweep_limit: int | None = None
    ) -> Counter[str]:
        """Count the reports added, updated, unchanged and restricted.

        A sweep is made once a day, or now if `sweep` is set. It asks for at most `sweep_limit`
        reports, and leaves the rest to the next calls. So does a backfill of older reports.
        """
        history, notes = self._history, self._history.notes
        identity.require_ours(self._config, history, self._ledger)
        require_past(self._config.tracker.since, now)
        self._check_scope(self._tracker.account(), now)
        self._follow_since()
        read_scale(self._config, self._tracker, history, now)
        if sweep and notes.get(SWEPT) != now.isoformat():
            self._sweep_soon()
        counts = self._read_changes(now)
        if self._going_on():
            for product in self._watch(now):
                counts += self._catch_up(product)
            self._fetch_damaged(now)
        if self._going_on():
            counts += self._read_older(now, sweep_limit)
        if self._going_on():
            self._read_places(now, timedelta() if sweep else _HOUR if counts.total() else _DAY)
        if self._going_on() and _a_day_since(notes.get(SWEPT), now):
            counts += Counter(restricted=self._sweep(now, sweep_limit))
        if self._going_on() and _a_day_since(notes.get(_PEOPLE_READ), now):
            self._read_people(now)
        return counts

    def _going_on(self) -> bool:
        self._heartbeat()
        return not self._stopping()

    def _follow_since(self) -> None:
        backfill = self._backfill
        backfill.follow(self._start)
        if self._history.notes.get(_CURSOR) is None:
            backfill.drop_widening()  # the whole reading takes its place
        if not isinstance(self._tracker, ReadsPeriods) and backfill.next_job(self._start):
            with self._history.transaction():  # such an adapter gives older reports only with all
                self._history.notes.set(_CURSOR, None)
                self._reread_hidden_products()
                backfill.clear()

    def _changes(self, cursor: str | None, period: Period | None = None) -> Iterator[Page]:
        period = period or Period(self._start)
        if period != Period() and isinstance(self._tracker, ReadsPeriods):
            return self._tracker.changes_in(period, cursor)
        return self._tracker.changes(cursor)

    def _read_changes(self, now: datetime) -> Counter[str]:
        notes = self._history.notes
        counts: Counter[str] = Counter()
        cursor, watched = notes.get(_CURSOR), time.monotonic()
        if cursor and notes.get(SAFE_CURSOR) is None:
            notes.set(SAFE_CURSOR, cursor)
        first = not self._history.revision
        read = read_so_far(self._history, self._start)
        start = self._start if isinstance(self._tracker, ReadsPeriods) else None
        whole = None if read is None else Period(start)
        shown = Progress("reading the tracker", self._tracker, whole, read or 0)
        for page in self._changes(cursor):
            if first:
                notes.set(UNFINISHED, "yes")
            counts += self._store(page)
            shown.add(_size(page))
            with self._history.transaction():
                notes.set(_CURSOR, page.cursor)
                if whole:
                    _READ.write(self._history, (self._start, shown.read))
            if not self._going_on():
                return counts
            if time.monotonic() - watched >= _WATCH_SECONDS:
                self._watch(now)
                watched = time.monotonic()
        if notes.get(UNFINISHED):
            notes.set(UNFINISHED, None)
        if whole:
            _READ.write(self._history, None)
        return counts

    def _read_older(self, now: datetime, limit: int | None) -> Counter[str]:
        """Work on the backfill, until it is done or `limit` reports are read."""
        counts: Counter[str] = Counter()
        read, watched = 0, time.monotonic()
        while job := self._backfill.next_job(self._start):
            self._reread_hidden_products()
            event = "reading older reports" if job.widens else "updating older reports"
            fresh = Progress(event, self._tracker, job.period, job.read)
            shown = self._progress.setdefault(job.period, fresh)
            for page in self._changes(job.cursor, job.period):
                counts += self._store(page)
                shown.add(_size(page))
                read += _size(page)
                done, job = job, replace(job, cursor=page.cursor, read=shown.read)
                self._backfill.update(done, job)
                if not self._going_on() or (limit and read >= limit):
                    return counts
                if time.monotonic() - watched >= _WATCH_SECONDS:
                    self._watch_backfill(now)
                    watched = time.monotonic()
            self._watch_backfill(now)
            self._backfill.update(job, None)
            del self._progress[job.period]
        return counts

    def _watch_backfill(self, now: datetime) -> None:
        self._watch(now)
        self._reread_hidden_products()

    def _reread_hidden_products(self) -> None:
        """They miss what is read now, so each is read from the start when it is back."""
        for name, hidden in self.access.hidden_products().items():
            if hidden.cursor:
                self.access.update(name, replace(hidden, cursor=None))

    def _watch(self, now: datetime) -> list[str]:
        """Return the products that are back. Up to here, nothing of the others was missed."""
        notes = self._history.notes
        cursor = notes.get(_CURSOR)
        back = self.access.watch_products(now)
        if notes.get(SAFE_CURSOR) != cursor:
            notes.set(SAFE_CURSOR, cursor)
        return back

    def _catch_up(self, product: str) -> Counter[str]:
        """Read what happened while the product was hidden, and only then show its reports."""
        counts: Counter[str] = Counter()
        cursor = self.access.hidden_products()[product].cursor
        if cursor is None:
            self._mark_stale()
        for page in self._changes(cursor):
            counts += self._store(page)
            hidden = self.access.hidden_products()[product]
            self.access.update(product, replace(hidden, cursor=page.cursor))
            if not self._going_on():
                return counts
        self._sweep_soon()  # some of its reports may have turned private meanwhile
        self.access.update(product, None)
        log.info("a hidden product is in sight again", product=product)
        return counts

    def _mark_stale(self, changed_from: datetime | None = None) -> None:
        """Precede a reading of the whole tracker, which may skip what is older than `since`."""
        if isinstance(self._tracker, ReadsPeriods):
            self._backfill.mark_stale(changed_from)

    def _store(self, page: Page) -> Counter[str]:
        history = self._history
        renames = Renames.of(history)  # a tracker's change history keeps the old names
        public = [report for report in page.reports if not report.restricted]
        reports = [renames.apply(report) for report in to_keep(public, self._start, history)]
        restricted = [*page.restricted, *(r.id for r in page.reports if r.restricted)]
        if reports:
            identity.bind(self._config, history, self._ledger)
        self.access.purge(restricted)
        self.access.note_sightings({report.product or "": report.id for report in reports})
        for report in reports:
            self._mind_privacy(report)
        with history.transaction():
            # An export that knew a report only by its key has stored it under that.
            history.purge(r.key for r in reports if r.key and r.key != r.id)
            counts = history.store(reports)
            history.withheld.remove(name for r in public for name in (r.id, r.name))
            history.withheld.remove(description_of(r.id) for r in reports if r.description)
        return counts + Counter(restricted=len(restricted))

    def _mind_privacy(self, report: Report) -> None:
        """Notice a description that has turned private, and a move to other readers."""
        history, quotations = self._history, self._ledger.quotations
        if report.description is None and (old := history.get(report.id)) and old.description:
            if self._ledger.writes.of(report.id):  # the comment may quote its own report
                quotations.add(report.id, {report.id: None})
            self.access.purge([report.id])  # it is stored again, without the description
            history.withheld.add([description_of(report.id)])
        for quoting in filter(None, map(history.get, quotations.quoting(report.id))):
            if not self._tracker.may_cite(quoting, report):
                quotations.mark_due(report.id, quoting.id)

    def _fetch_damaged(self, now: datetime) -> None:
        for id in self._history.damaged():
            if report := self._tracker.fetch(id):
                # `fetch` also tells of private comments. They return with the report's next change.
                self._history.store([replace(report, comments=())])
                log.warning("a damaged report was fetched again", report=report.name)
            else:
                self.access.verify([id], now)

    def _read_places(self, now: datetime, interval: timedelta) -> None:
        """Ask which components are open, unless that was done within the `interval`."""
        listing = LISTING.read(self._history)
        if not isinstance(self._tracker, ListsPlaces) or (
            listing and abs(now - listing.time) < interval
        ):
            return
        try:
            places = self._tracker.places()
        except Refused as error:  # reports can be answered without them
            log.warning("the components could not be listed", cause=str(error))
            places = list(listing.places) if listing else []
        store_places(self._history, places, now)

    def _check_scope(self, account: str | None, now: datetime) -> None:
        """A cursor holds only for the account and settings that it was made with."""
        history, settings = self._history, self._config.tracker
        # Without a key, the config still names the bot. Anonymous readers may see no domain.
        names = [account] if account else [settings.user, settings.user.partition("@")[0]]
        history.add_own_accounts(filter(None, names))
        scope: dict[str, object] = {
            "site": [settings.kind, settings.url],
            "account": account,
            "reads": [sorted(settings.products), sorted(settings.readable_groups)],
            "severity_field": settings.severity_field,
        }
        if settings.reader_version:
            scope["reader"] = settings.reader_version
        before = json.loads(history.notes.get(SCOPE) or "{}")
        if identity.is_synced(history, self._ledger):
            identity.bind(self._config, history, self._ledger)
        if scope == before:
            return
        if account is None and before.get("account") and before["site"] == scope["site"]:
            raise LoginFailed(
                f"the history was read as {before['account']}, and there is no API key now: "
                "set $TRIAGEBOT_API_KEY or tracker.api_key_file"
            )
        if before and before.get("reader") != scope.get("reader"):
            log.info("this version learns more from each report: reading the tracker again, once")
        elif before:
            log.info("the account or the tracker settings changed: reading the tracker again")
        with history.transaction():
            for note in (_CURSOR, SAFE_CURSOR, _SWEPT_UP_TO, _PEOPLE_READ):
                history.notes.set(note, None)
            if listing := LISTING.read(history):  # due again, and its ids still tell of renamings
                LISTING.write(history, replace(listing, time=now - _DAY))
            self._reread_hidden_products()
            # Before the first sync, imports have noted how old they are.
            if len(history) and (before or not self._backfill.is_stale):
                self._mark_stale()
            # What is about to be read for the first time needs no sweep today.
            history.notes.set(SWEPT, None if len(history) else now.isoformat())
            history.notes.set(ACCOUNT, account)
            history.notes.set(SCOPE, json.dumps(scope))

    def _sweep_soon(self) -> None:
        for note in (SWEPT, _SWEPT_UP_TO):
            self._history.notes.set(note, None)

    def _sweep(self, now: datetime, limit: int | None) -> int:
        """Ask for every stored report, since one that turns private just stops appearing."""
        history = self._history
        held = set(history.ids())
        up_to = history.notes.get(_SWEPT_UP_TO) or ""
        if not up_to:
            kept = held.union(*map(history.hidden, self.access.hidden_products()))
            self._ledger.forget(self._ledger.predictions.cited_ids() - kept)
            self._look_for_vanished(now)
        ids = sorted(id for id in held if id > up_to)
        gone = 0
        for start in progress(range(0, len(ids), _SWEEP_STEP), "Checking what is still public"):
            if not self._going_on() or (limit and start >= limit):
                return gone
            step = ids[start : start + _SWEEP_STEP]
            gone += len(self.access.verify([id for id in step if id not in history.withheld], now))
            history.notes.set(_SWEPT_UP_TO, step[-1])
        with history.transaction():
            history.notes.set(_SWEPT_UP_TO, None)
            history.notes.set(SWEPT, now.isoformat())
        return gone

    def _look_for_vanished(self, now: datetime) -> None:
        """Rights that are given back change no report, so no poll would bring these in again."""
        vanished = self._history.withheld.vanished(_RECHECKED)
        if vanished and (back := self._tracker.visible(vanished)):
            log.info("purged reports are visible again: the next sync reads the whole tracker")
            with self._history.transaction():
                self._history.notes.set(_CURSOR, None)
                self._mark_stale(now)
                self._history.withheld.add(back)

    def _read_people(self, now: datetime) -> None:
        """Read those who may be suggested. Whoever a comment names is read again before it goes."""
        recent = self._history.reports(since=now - 2 * self._config.people.inactive_after)
        assignees = {report.assignee for report in recent}
        closers = {c.who for r in recent for c in r.history or () if c.field == "resolution"}
        names = {name for name in assignees | closers if name}
        for _ in read_people(names, self._tracker, self._history):
            if not self._going_on():
                return
        self._history.notes.set(_PEOPLE_READ, now.isoformat())


def read_so_far(history: History, start: datetime | None) -> int | None:
    """Count what a reading of the whole tracker has done, or return None if none is due."""
    if history.notes.get(_CURSOR) is None:
        return 0
    if noted := _READ.read(history):
        return noted[1] if noted[0] == start else 0  # what it read may be outside the period now
    return 0 if history.notes.get(UNFINISHED) else None


def read_people(names: Collection[str], tracker: Tracker, history: History) -> Iterator[None]:
    """Store these accounts, yielding before each step: some trackers take a request for each."""
    ordered = sorted(names)
    for start in range(0, len(ordered), _PEOPLE_STEP):
        yield
        history.store_people(tracker.people(ordered[start : start + _PEOPLE_STEP]))


def _size(page: Page) -> int:
    return len(page.reports) + len(page.restricted)


def _a_day_since(note: str | None, now: datetime) -> bool:
    return note is None or abs(now - datetime.fromisoformat(note)) >= _DAY
