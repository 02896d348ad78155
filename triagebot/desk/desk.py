"""What the triager's commands work with. Each part is opened when it is first needed."""

from contextlib import ExitStack, closing, suppress
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from adapters.report import Report
from adapters.tracker import Tracker, open_tracker
from triagebot.card import ModelCard
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.logs import hide
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage.roster import Roster

if TYPE_CHECKING:
    from triagebot.engine import Engine


class Desk:
    def __init__(self, config: Config, now: datetime) -> None:
        self.config = config
        self.now = now
        self._opened = ExitStack()

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def history(self) -> History:
        return self._opened.enter_context(closing(History(self.config.state_dir)))

    @cached_property
    def ledger(self) -> Ledger:
        return self._opened.enter_context(closing(Ledger(self.config.state_dir)))

    @cached_property
    def tracker(self) -> Tracker:
        with suppress(OSError):  # under systemd the key file is the daemon's alone
            hide(self.config.tracker.api_key())
        return open_tracker(self.config.tracker)

    @cached_property
    def engine(self) -> "Engine":
        from triagebot.engine import Engine  # seconds, which `explain` and `undo` can do without

        engine = Engine(self.config, self.history)
        engine.refresh()
        return engine

    @property
    def card(self) -> ModelCard:
        if self.engine.card is None:
            mend = "`triagebot train`"
            if not len(self.history):
                mend = f"`triagebot sync` or `triagebot import FILE`, then {mend}"
            folder = self.config.state_dir
            raise UserError(f"{folder} holds no model for this version and config: run {mend}")
        return self.engine.card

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
