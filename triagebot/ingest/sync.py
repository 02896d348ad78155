"""Brings the history up to date from the tracker, and purges what has turned private."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta

import structlog

from adapters.tracker import LoginFailed, Page, Tracker
from triagebot.config import Config
from triagebot.storage.history import OWN_ACCOUNT, History
from triagebot.storage.ledger import Ledger
from triagebot.terminal import progress

# Notes in the history, so that they go with it when it is deleted.
_CURSOR = "sync.cursor"
_SCOPE = "sync.scope"
_SWEPT = "sync.swept"
_SWEPT_UP_TO = "sync.swept_up_to"
_PEOPLE_READ = "sync.people_read"

_DAY = timedelta(days=1)
# Reports between two heartbeats. On Jira each hidden one takes two requests.
_SWEEP_STEP = 300
_PEOPLE_STEP = 50

log = structlog.get_logger()


def sync(
    config: Config,
    tracker: Tracker,
    history: History,
    ledger: Ledger,
    now: datetime,
    *,
    sweep_limit: int | None = None,
    stopping: Callable[[], bool] = lambda: False,
    heartbeat: Callable[[], None] = lambda: None,
) -> Counter[str]:
    """Counts the reports added, updated, unchanged and restricted. It resumes where it stopped.

    A sweep asks for at most `sweep_limit` reports, and leaves the rest to the next calls.
    """

    def going_on() -> bool:
        heartbeat()
        return not stopping()

    _check_scope(config, tracker.account(), history, now)
    counts: Counter[str] = Counter()
    cursor = history.notes.get(_CURSOR)
    pages = tracker.changes(cursor)
    for page in pages if cursor else progress(pages, "Reading the tracker"):
        counts += _store(page, history, ledger)
        if not going_on():
            return counts
    if _a_day_since(history.notes.get(_SWEPT), now):
        counts += Counter(restricted=_sweep(tracker, history, ledger, now, sweep_limit, going_on))
    if _a_day_since(history.notes.get(_PEOPLE_READ), now):
        _read_people(config, tracker, history, now, going_on)
    return counts


def purge_hidden(
    ids: Collection[str], tracker: Tracker, history: History, ledger: Ledger
) -> set[str]:
    """Ask the tracker about these reports now. Purges and returns those no longer visible."""
    hidden = set(ids) - tracker.visible(ids) if ids else set()
    if hidden:
        # To a key that has just expired, some trackers show every report as missing.
        if tracker.account() != history.notes.get(OWN_ACCOUNT):
            raise LoginFailed("the tracker no longer knows the bot's account: check the API key")
        _purge(hidden, history, ledger)
    return hidden


def meet(names: Collection[str], tracker: Tracker, history: History) -> Iterator[None]:
    """Store these accounts, yielding before each step: some trackers take a request for each."""
    ordered = sorted(names)
    for start in range(0, len(ordered), _PEOPLE_STEP):
        yield
        history.store_people(tracker.people(ordered[start : start + _PEOPLE_STEP]))


def _store(page: Page, history: History, ledger: Ledger) -> Counter[str]:
    reports = [report for report in page.reports if not report.restricted]
    restricted = [*page.restricted, *(r.id for r in page.reports if r.restricted)]
    # A description can turn private by itself. Its report is purged, and stored again without.
    bare = (history.get(report.id) for report in reports if report.description is None)
    _purge([*restricted, *(old.id for old in bare if old and old.description)], history, ledger)
    with history.transaction():
        # An export that knew a report only by its key has stored it under that.
        history.purge(r.key for r in reports if r.key and r.key != r.id)
        counts = history.store(reports)
        history.notes.set(_CURSOR, page.cursor)
    return counts + Counter(restricted=len(restricted))


def _purge(ids: Collection[str], history: History, ledger: Ledger) -> None:
    if ids:
        ledger.forget(ids)
        if purged := history.purge(ids):
            log.info("purged reports that are restricted or gone", reports=len(purged))


def _check_scope(config: Config, account: str | None, history: History, now: datetime) -> None:
    """A cursor holds only for the account and settings that it was made with."""
    settings = config.tracker
    scope = {
        "site": [settings.kind, settings.url],
        "account": account,
        "reads": [sorted(settings.products), sorted(settings.readable_groups)],
        "severity_field": settings.severity_field,
    }
    before = json.loads(history.notes.get(_SCOPE) or "{}")
    if scope == before:
        return
    if account is None and before.get("account") and before["site"] == scope["site"]:
        raise LoginFailed(
            f"the history was read as {before['account']}, and there is no API key now: "
            "set $TRIAGEBOT_API_KEY or tracker.api_key_file"
        )
    if before:
        log.info("the account or the tracker settings changed: reading the tracker again")
    with history.transaction():
        for note in (_CURSOR, _SWEPT_UP_TO, _PEOPLE_READ):
            history.notes.set(note, None)
        # What is about to be read for the first time needs no sweep today.
        history.notes.set(_SWEPT, None if len(history) else now.isoformat())
        history.notes.set(OWN_ACCOUNT, account)
        history.notes.set(_SCOPE, json.dumps(scope))


def _a_day_since(note: str | None, now: datetime) -> bool:
    return note is None or abs(now - datetime.fromisoformat(note)) >= _DAY


def _sweep(
    tracker: Tracker,
    history: History,
    ledger: Ledger,
    now: datetime,
    limit: int | None,
    going_on: Callable[[], bool],
) -> int:
    """A report that turns private just stops appearing in polls, so each is asked for daily."""
    held = set(history.ids())
    up_to = history.notes.get(_SWEPT_UP_TO) or ""
    if not up_to:
        ledger.forget(ledger.decisions.known_ids() - held)
    ids = sorted(id for id in held if id > up_to)
    purged = 0
    for start in range(0, len(ids), _SWEEP_STEP):
        if not going_on() or (limit and start >= limit):
            return purged
        step = ids[start : start + _SWEEP_STEP]
        purged += len(purge_hidden(step, tracker, history, ledger))
        history.notes.set(_SWEPT_UP_TO, step[-1])
    with history.transaction():
        history.notes.set(_SWEPT_UP_TO, None)
        history.notes.set(_SWEPT, now.isoformat())
    return purged


def _read_people(
    config: Config, tracker: Tracker, history: History, now: datetime, going_on: Callable[[], bool]
) -> None:
    """Those who may be suggested. Whoever a comment names is read again just before it is sent."""
    recent = history.reports(since=now - 2 * config.fixers.inactive_after)
    assignees = {report.assignee for report in recent}
    closers = {c.who for r in recent for c in r.history or () if c.field == "resolution"}
    for _ in meet({name for name in assignees | closers if name}, tracker, history):
        if not going_on():
            return
    history.notes.set(_PEOPLE_READ, now.isoformat())
