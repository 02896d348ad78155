"""What an adapter needs so that people can triage through it, each under their own account."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, runtime_checkable

from msgspec import Struct

from adapters.report import Person, Report
from adapters.tracker import Place, Tracker

Verb = Literal["duplicate", "severity", "move", "assign", "ask", "accept"]


class Intent(Struct, frozen=True, omit_defaults=True):
    """What a person has decided about a report."""

    verb: Verb
    value: str = ""  # the original's id, the level, the component, the account or the question
    product: str | None = None  # of a move
    option: str | None = None  # one of the `options` of an earlier `Draft`


class Step(Struct, frozen=True):
    """One request that writes. Only the adapter that made it reads `request`."""

    words: str  # such as "close it as a duplicate of 812"; they hold no report's text
    request: dict[str, Any]  # plain JSON, since the ledger keeps it for an undo


class Draft(Struct, frozen=True, omit_defaults=True):
    """What a decision would write, and how that is taken back."""

    steps: tuple[Step, ...] = ()  # none, if the tracker has nothing to record
    undo: tuple[tuple[Step, ...], ...] = ()  # for each step, those that reverse it
    lasting: str | None = None  # a sentence on what undoing cannot take back
    # Where the adapter cannot tell how to finish, the ways that the tracker offers, by their id.
    options: dict[str, str] = {}
    unfinished: str | None = None  # a sentence on what is left for the person to do


class Choices(Struct, frozen=True):
    """The values that the tracker accepts on one report."""

    severities: tuple[str, ...]
    places: tuple[Place, ...]


class Triager(Protocol):
    """The tracker as one person sees it. The key is held in memory alone."""

    @property
    def tracker(self) -> Tracker:
        """Reads with this person's rights."""

    def person(self) -> Person:
        """Check the key now, and raise `LoginFailed` if it is not good."""

    def groups(self) -> set[str]:
        """Return the names of the groups that the person is in."""

    def choices(self, report: Report) -> Choices: ...

    def find_people(self, report: Report, words: str) -> Sequence[Person]:
        """Return a few enabled accounts that match, and to which the report could be assigned."""

    def draft(self, report: Report, intent: Intent) -> Draft:
        """Work out the writes for a freshly fetched report, and make none.

        Raises `Refused` if the tracker offers no way to do it.
        """

    def send(self, report: Report, step: Step) -> None:
        """Make one write, once. `Refused` gives the tracker's own words."""


@runtime_checkable
class SignsPeopleIn(Protocol):
    """Lets people work on the triage page."""

    # Where the tracker wants an account beside the key, the name of that field: "Email address".
    login_label: str | None

    def triager(self, key: str, login: str | None = None) -> Triager:
        """Act with this key, and never with the bot's. It does not touch the network."""
