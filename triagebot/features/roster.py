"""Who may be named in a comment, and for the rest, why not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from adapters.report import Person
from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger


@dataclass(frozen=True)
class Account:
    """Sums up what one account had done by some moment."""

    name: str
    fixes: int
    last_active: datetime | None
    not_a_person: str | None = None  # how it gave itself away


@dataclass(frozen=True)
class Roster:
    """The tracker's people as they stand at one moment."""

    config: Config
    accounts: Mapping[str, Account]  # what the history shows of them
    people: Mapping[str, Person]  # what the tracker says of them
    absences: Mapping[str, datetime | None]
    now: datetime
    bots: frozenset[str] = frozenset()  # the bot's own accounts
    # A queue asks about the same few people for every report, through copies of one roster.
    _absent: dict[str, str | None] = field(default_factory=dict, compare=False)

    @classmethod
    def load(
        cls,
        config: Config,
        history: History,
        ledger: Ledger,
        accounts: Mapping[str, Account],
        now: datetime,
    ) -> "Roster":
        bots = history.own_accounts()
        return cls(config, accounts, history.people(), ledger.absences.at(now), now, bots)

    def display_name(self, name: str) -> str:
        person = self.people.get(name)
        return (person and person.display_name) or name

    def why_not(self, name: str) -> str | None:
        """For administrators: a comment never tells why someone is not named."""
        if why := self.not_a_person(name):
            return why
        if why := self.why_absent(name):
            return why
        account = self.accounts.get(name)
        if account is None or not account.fixes:
            return "has never fixed a report"
        if account.last_active is None:
            return "has never been active"
        if self.now - account.last_active > self.config.people.inactive_after:
            return f"inactive since {account.last_active:%Y-%m-%d}"
        return None

    def why_absent(self, name: str) -> str | None:
        """Say why someone is known not to take reports now, which the models cannot see."""
        if name in self.people and not self.people[name].enabled:
            return "the account is disabled"
        if name not in self._absent:
            self._absent[name] = self._absence(name)
        return self._absent[name]

    def not_a_person(self, name: str) -> str | None:
        if name in self.bots:
            return "the bot's own account"
        if name in self.people and not self.people[name].human:
            return "an app or customer account"
        if name in self.accounts and (why := self.accounts[name].not_a_person):
            return why
        if self.config.vocabulary.is_named_like_inbox(name):
            return "named like an inbox or a robot"
        return None

    def _absence(self, name: str) -> str | None:
        settings = self.config.people
        names = (name, *settings.same_person.get(name, ()))
        spellings = {spelling.casefold() for spelling in (*names, self.display_name(name))}
        if spellings & {excluded.casefold() for excluded in settings.exclude}:
            return "excluded in the config"
        for account in names:
            if account in self.absences:
                until = self.absences[account]
                return f"away until {until:%Y-%m-%d}" if until else "excluded"
        return None
