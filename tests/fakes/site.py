"""The one interface through which tests act on a tracker, fake or real, as its people.

A module `tests/fakes/NAME.py` offers its sites as `SITES`: a name for each dialect, and a function
that takes a scratch folder and is a context manager for a fresh `Site`. A real server is listed
only when its environment variable is set. What a site cannot do, it answers with `pytest.skip`.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, Protocol

import pytest

from adapters.settings import TrackerSettings

KEY = "canary0key0Zq81xWv7Lm3Tt5Rr9Pp2Nn4Kk6Hh8"  # the bot's API key on every fake

Fault = Literal[
    "429",  # with "Retry-After: 0"; nothing is stored
    "503",  # nothing is stored
    "login page",  # HTML with status 200; nothing is stored
    "drop after storing",  # the request takes effect, and the connection breaks with no answer
]


def triager_key(name: str) -> str:
    """Return the API key that a fake gives to this triager."""
    return f"canary0{name}0Yb27uQd5Fs9Gc3Jw6Xe"


class Site(Protocol):
    """People are named as reports spell them, and reports by the id that `file` returned."""

    key: str | None  # the bot's secret; tests put it in $TRIAGEBOT_API_KEY
    bot: str
    people: tuple[str, ...]  # at least five enabled people; the first files reports by default
    products: tuple[str, str]  # `settings` names the first only
    severities: tuple[str, str, str]  # (severe, what a new report gets by default, minor)
    # A site that cannot link reports also has `has_links = False`.
    requests: int  # how many the bot has sent so far
    addresses: Sequence[str]  # the path and query of each
    writes: int  # how many of them were meant to change something

    def settings(self) -> TrackerSettings:
        """How the bot reaches the site, with no pause between requests."""

    def now(self) -> datetime:
        """The site's clock. A fake's starts where it likes, and gains a second with each write."""

    def advance(self, time: timedelta) -> None: ...

    def file(
        self,
        summary: str,
        description: str = "",
        *,
        by: str | None = None,
        product: str | None = None,
        restricted: bool = False,
    ) -> str:
        """File a report with the default assignee and severity. Returns its id."""

    def comment(self, id: str, text: str, *, by: str, private: bool = False) -> None: ...

    def change(self, id: str, *, by: str, **fields: str) -> None:
        """Set `summary`, `assignee` or `severity`, or add a `label`, or a `link` to an id."""

    def resolve(self, id: str, *, by: str, duplicate_of: str | None = None) -> None:
        """Close it as fixed, or as a duplicate."""

    def restrict(self, id: str) -> None:
        """Hide it from the bot and the public, as silently as the real tracker does."""

    def hide_product(self, product: str, hidden: bool = True) -> None:
        """Take a whole product out of the bot's sight, or give it back. No report changes."""

    def move(self, id: str, product: str) -> None:
        """The last of `people` moves it."""

    def disable(self, name: str) -> None: ...

    def bot_comments(self, id: str) -> list[str]:
        """The bot's comments as stored, also on a report that has been restricted since."""

    def fail(self, fault: Fault | None, *, on: Literal["reads", "writes"] = "writes") -> None:
        """Answer every such request of the bot's with this fault, until it is set to None."""

    def revoke_key(self, revoked: bool = True) -> None: ...

    def add_triager(
        self,
        name: str,
        groups: tuple[str, ...] = ("triagers",),
        blind_to: tuple[str, ...] = (),
        may_edit: bool = True,
    ) -> tuple[str, str]:
        """Make an account that cannot see the products `blind_to`. Returns its key and login.

        Its requests are counted, and fail, like the bot's. The local tracker has no groups.
        """

    def add_component(self, product: str, name: str, assignee: str | None = None) -> None:
        """Add an open component, with its default assignee where the tracker has those."""

    def comments_of(self, id: str, account: str) -> list[str]:
        """The comments by this account as stored, without the description."""


def needs_links(site):
    if not getattr(site, "has_links", True):
        pytest.skip("this site cannot link reports")
