"""The daemon's cycle on a site, with real stores, and models whose answers a test can foresee."""

import shutil
from datetime import UTC, datetime

from adapters.registry import open_tracker
from adapters.settings import TrackerSettings
from tests.configs import make_config
from tests.predictions import duplicate, fixer, hint, suggestion
from triagebot.features.roster import Account
from triagebot.ingest.sync import Sync
from triagebot.ml.card import Cutoff, ModelCard
from triagebot.service.health import check
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.predictions import (
    Reason,
)
from triagebot.triage.cycle import Cycle
from triagebot.triage.outbox import Outbox
from triagebot.triage.undo import Undo

ALL_ACTIONS = {"assign": True, "set_severity": True, "link": True, "label": "maybe-duplicate"}
# Each claim held the precision of its own probability.
CUTOFFS = tuple(Cutoff(p / 100, p / 100, (100 - p) / 1000) for p in range(95, 0, -5))
CLAIMS = ("duplicate", "raise", "lower", "component", "move", "route", "fixers", "assignee")


def card(claims=CLAIMS):
    return ModelCard(
        features="",
        trained=datetime(2026, 1, 1, tzinfo=UTC),
        reports=0,
        first_report=None,
        last_report=None,
        settings={},
        scores={},
        cutoffs=dict.fromkeys(claims, CUTOFFS),
        limits={},
        not_people={},
    )


class ForeseeableEngine:
    """Reports whose summaries start with the same word are duplicates; "crash" is severe.

    A follow-up's first word counts like the summary's.
    The site's second to fourth people are the fixers of any report that has a duplicate.
    """

    def __init__(self, site):
        self.card = card()
        self.history = None
        self.severe = site.severities[0]
        self.fixers = dict(zip(site.people[1:4], (0.92, 0.04, 0.02), strict=True))
        self.last_active = {}
        self.meanwhile = lambda report: None  # happens after the bot has read the report

    def refresh(self):
        pass

    def accounts(self, now):
        return {name: Account(name, 9, self.last_active.get(name, now)) for name in self.fixers}

    def suggest(self, report, *, now, top, added=""):
        topic, *later = (text.split()[0] for text in (report.summary, added) if text)
        older = [r for r in self.history.reports() if r.created <= report.created]
        older = [r for r in older if r.summary.split()[0] in (topic, *later)]
        ids = [r.id for r in older if r.id != report.id][:top]
        self.meanwhile(report)
        grave = (Reason('it says "crash"', plain="a word in it is grave"),)
        alike = (Reason(f'both say "{topic}"', plain="alike"),)
        reasons = (Reason("fixed the similar", tuple(ids[:2])), Reason("knows the component"))
        return suggestion(
            report.id,
            model="v1",
            duplicates=tuple(duplicate(id, 0.9, alike) for id in ids),
            severity=hint(self.severe, 0.85, grave) if "crash" in report.summary else (),
            fixers=tuple(fixer(name, p, reasons) for name, p in self.fixers.items() if ids),
        )


class Bot:
    """Live unless told otherwise, with no wait, for what is filed from `start` on."""

    def __init__(self, site, state_dir):
        self.site = site
        self.state_dir = state_dir
        self.engine = ForeseeableEngine(site)
        self.printed = []
        self.history = self.ledger = None
        self._settings = {"dry_run": False, "schedule": {"wait": "0s"}}

    def start(self, tracker=None, **settings):
        """Start or restart. Settings stay as they were given before, and None means the default."""
        self.stop()
        self._settings = {"answer_from": self.site.now()} | self._settings | settings
        settings = tracker if isinstance(tracker, TrackerSettings) else None
        settings = settings or self.site.settings().model_copy(update=tracker)
        self.config = make_config(
            state_dir=self.state_dir,
            tracker=settings,
            encoder={"enabled": False},
            **{name: value for name, value in self._settings.items() if value is not None},
        )
        self.history = self.engine.history = History(self.state_dir)
        self.ledger = Ledger(self.state_dir)
        self.tracker = open_tracker(self.config.tracker)
        self.cycle = self.cycle_with(self.tracker, self.engine)
        return self

    def cycle_with(self, tracker, engine, **options):
        parts = (self.config, tracker, self.history, self.ledger, engine, self.site.now)
        return Cycle(*parts, out=self.printed.append, **options)

    @property
    def cites_by_number(self):
        return self.config.tracker.kind == "bugzilla"

    def sync(self, **options):
        stopping = options.pop("stopping", lambda: False)
        parts = (self.config, self.tracker, self.history, self.ledger)
        return Sync(*parts, stopping=stopping).run(self.site.now(), **options)

    def undo(self):
        parts = (self.config, self.tracker, self.history, self.ledger)
        return Undo(*parts, Outbox(*parts, self.site.now), self.printed.append)

    def alarms(self):
        return check(self.config, self.history, self.ledger, self.site.now()).alarms

    def poll(self):
        return self.cycle.poll()

    def stop(self):
        if self.ledger:
            self.history.close()
            self.ledger.close()
        self.history = self.ledger = None

    def lose_state(self):
        self.stop()
        shutil.rmtree(self.state_dir)

    def decision(self, id):
        return self.ledger.decisions.get(id)

    def reference(self, id):
        return self.tracker.markup.reference(self.tracker.fetch(id))

    def stored(self):
        """Every byte in the state folder, in lower case."""
        files = (path for path in self.state_dir.rglob("*") if path.is_file())
        return b"".join(path.read_bytes() for path in files).lower()
