"""What the bot needs from a tracker."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable

from adapters.edit import USUAL_FIELDS, Editable
from adapters.edit import Edit as Edit  # adapters import it from here
from adapters.report import Person, Report

# A pasted log is cut here, before it is stored. The models read far less.
MAX_DESCRIPTION = 65_536


class TrackerError(Exception):
    """One line that names the cause and the remedy. Neither it nor its chain holds a secret."""


class Unavailable(TrackerError):
    """No answer that can be trusted. If this was a write, it may have happened."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, where the tracker asked for a pause


class LoginFailed(TrackerError):
    """The key is wrong, expired or revoked, so nothing can be read or written."""


class Refused(TrackerError):
    """The tracker turned this one request down, and stored nothing."""


@dataclass(frozen=True)
class Page:
    """One step of a sync. Once it is stored, `cursor` is a safe place to resume from."""

    reports: Sequence[Report]
    restricted: Sequence[str]  # ids of reports that were seen, and must not be kept
    cursor: str


@dataclass(frozen=True)
class Defaults:
    """What a report in some product and component holds until someone decides otherwise."""

    assignee: str | None = None
    severity: str | None = None  # None where the tracker does not tell


@dataclass(frozen=True)
class Place:
    """A component that takes new reports, or a product that has no components."""

    product: str
    component: str | None
    id: str | None = None  # the component's, which outlives a renaming


@dataclass(frozen=True)
class Finding:
    """One line of `triagebot doctor`."""

    subject: str
    ok: bool
    detail: str
    off: bool = False  # no fault, but a part of the bot that will not run


@dataclass(frozen=True)
class PostedComment:
    """A comment of the bot's, as it stands on the tracker."""

    id: str
    time: datetime
    text: str
    withdrawn: bool = False


class Markup(Protocol):
    """How a comment is spelt in this tracker."""

    def text(self, words: str) -> str:
        """Anyone's words on one line, such that they cannot act as markup, a link or a mention."""

    def reference(self, report: Report) -> str:
        """A link to another report."""

    def heading(self, words: str) -> str: ...

    def bullet(self, line: str) -> str: ...


class Tracker(Protocol):
    """An adapter. Its constructor takes its `TrackerSettings` and does not touch the network.

    No method ever returns a restricted report or description, and `changes` no restricted comment.
    Reads may be retried a few times; a write is sent once.
    """

    @property
    def markup(self) -> Markup: ...

    def account(self) -> str | None:
        """Check the login now. The bot's name as reports spell it, or None if anonymous."""

    def changes(self, cursor: str | None) -> Iterator[Page]:
        """Everything that changed since `cursor`, or everything. A report may come twice."""

    def fetch(self, id: str) -> Report | None:
        """The report as it is now, in any product; None if it is restricted or gone.

        Its comments include the restricted ones that the account sees, since they too show that a
        person has taken it up. So the result is never stored.
        """

    def visible(self, ids: Collection[str], cited_in: Report | None = None) -> set[str]:
        """Those of `ids` that are still there, unrestricted, and in the configured products.

        With `cited_in`, only those that `may_cite` allows it, as they are now.
        """

    def matching(self, ids: Collection[str]) -> set[str]:
        """Those of `ids` that the `query` setting selects; all of them if there is none."""

    def may_cite(self, report: Report, other: Report) -> bool:
        """Whether everyone who reads `report` may be told about `other`."""

    def people(self, names: Collection[str]) -> list[Person]:
        """These accounts as they are now. One that the tracker does not know comes disabled."""

    def defaults(self, report: Report) -> Defaults: ...

    def url(self, report: Report) -> str | None:
        """Where a person opens the report."""

    def own_comment_time(self, report: Report) -> datetime | None:
        """When the bot commented on the report, if ever. Asks the tracker, never a search index."""

    def add_comment(self, report: Report, text: str) -> str | None:
        """Post the comment. An adapter that `ListsComments` returns its id."""

    def withdraw_comment(self, report: Report) -> None:
        """Blank or hide the bot's comment, such that `own_comment_time` still finds it."""

    def apply(self, report: Report, edit: Edit) -> None:
        """Make the edit. Making it twice is the same as making it once."""

    def check(self, edits: Collection[str]) -> list[Finding]:
        """Whether the products and fields exist, and the account may comment and edit `edits`."""


# The abilities below are optional. The bot uses those whose methods an adapter has.


@runtime_checkable
class ListsProducts(Protocol):
    """Lets the bot notice that a product with few or no stored reports has gone out of sight."""

    def readable_products(self, names: Collection[str]) -> set[str]:
        """Return those of these products that the account may search right now."""


@runtime_checkable
class ListsPlaces(Protocol):
    """Lets the bot follow a renamed component, and suggest none that is closed."""

    def places(self) -> list[Place]:
        """Return the open places in the configured products, or in all that the account sees."""


@runtime_checkable
class ListsSeverities(Protocol):
    """Lets the bot rank a site's own levels without `vocabulary.severities`."""

    def severity_scale(self) -> Sequence[str]:
        """Return the levels of the field that plays severity, in the tracker's order.

        The list is empty if the tracker does not tell. The bot leaves out what is no severity.
        """


@runtime_checkable
class ListsComments(Protocol):
    """Lets the bot notice a second daemon, and undo what an earlier account of its wrote."""

    def comments_by(self, report: Report, accounts: Collection[str]) -> list[PostedComment]:
        """Return the comments that the bot wrote under these accounts, oldest first."""

    def withdraw(self, report: Report, comment: PostedComment) -> None:
        """Blank or hide this one comment."""


@runtime_checkable
class EditsComments(ListsComments, Protocol):
    """Lets the bot quote other reports, since it can take the words out again."""

    def edit_comment(self, report: Report, comment: PostedComment, text: str) -> None:
        """Replace the comment's text, and leave its readers as they are."""


@runtime_checkable
class ReadsFollowUps(Protocol):
    """Lets the bot read what the reporter added, such as a log in the first comment."""

    def follow_ups(self, report: Report) -> list[str]:
        """Return the text of the reporter's public comments, oldest first. It is never stored."""


def editable_fields(tracker: Tracker) -> Editable:
    """Return what the adapter declares in its optional attribute `editable`."""
    return getattr(tracker, "editable", USUAL_FIELDS)


def require_editable(tracker: Tracker, edit: Edit) -> None:
    if edit.operation not in editable_fields(tracker).get(edit.field, ()):
        raise Refused(f"this tracker's adapter cannot {edit.operation} the field {edit.field!r}")
