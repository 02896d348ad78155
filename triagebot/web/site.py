"""What all requests share."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from flask import current_app, g

from adapters.registry import open_tracker
from adapters.report import Report
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.ingest import identity
from triagebot.ingest.scale import with_tracker_scale
from triagebot.triage import rules
from triagebot.triage.stops import Paused, while_config_is_live
from triagebot.web.open_reports import OpenReports
from triagebot.web.sessions import Session, Sessions
from triagebot.web.stores import Stores


class Site:
    """The config, the stores, the open reports and the people who are signed in."""

    def __init__(self, load_config: Callable[[], Config], clock: Clock) -> None:
        config = load_config()
        self.stores = Stores(config)
        self.config = config = with_tracker_scale(config, self.stores.history)
        self.clock = clock
        self._locks: dict[str, threading.Lock] = {}
        identity.require_ours(config, self.stores.history, self.stores.ledger)
        self._tracker = open_tracker(config.tracker)  # it is never asked anything as the bot
        self._still_live = while_config_is_live(load_config)
        self.sessions = Sessions(config, self._tracker)
        self.reports = OpenReports(config, self.stores, clock)

    def keep_up(self) -> bool:
        """Follow the tracker's severity scale, as the daemon does, and then its reports."""
        config = with_tracker_scale(self.config, self.stores.history)
        if config.vocabulary != self.config.vocabulary:
            self.reports, self.config = OpenReports(config, self.stores, self.clock), config
        return self.reports.keep_up()

    @contextmanager
    def writing_to(self, ids: Iterable[str]) -> Iterator[None]:
        """Of two decisions on one report, the second must meet what the first has written."""
        with ExitStack() as held:
            for id in sorted({*ids}):
                held.enter_context(self._locks.setdefault(id, threading.Lock()))
            yield

    def guard(self, report: Report) -> None:
        """Going live takes a restart, and going dry only the edit of the config file."""
        if not rules.may_write(report, self.config):
            raise Paused("this is a dry run, so nothing is written")
        self._still_live(report)

    def is_dry(self, report: Report) -> bool:
        return not rules.may_write(report, self.config)

    def url(self, report: Report) -> str | None:
        url = self._tracker.url(report)
        return url if url and url.lower().startswith(("https://", "http://")) else None


def site() -> Site:
    """Return the site of the request in hand."""
    shared: Site = current_app.extensions["site"]
    return shared


def session() -> Session:
    """Return the sign-in of the request in hand."""
    signed_in: Session = g.session
    return signed_in
