"""A bug report in tracker-neutral form, and how it stood at any moment."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

# The fields whose changes are kept in `Report.history`, and so can be rewound.
TRACKED_FIELDS = frozenset(
    {
        "summary",
        "description",
        "product",
        "component",
        "type",
        "severity",
        "priority",
        "version",
        "platform",
        "os",
        "status",
        "resolution",
        "assignee",
    }
)

# In `Report.history`, a flag that asks for information. Its values are like "needinfo?".
FLAG = "flag"

# Whoever changes one of these on someone else's report has triaged it.
TRIAGE_FIELDS = frozenset(
    {"product", "component", "type", "severity", "priority", "status", "resolution", "assignee"}
)


class Person(Struct, frozen=True):
    """An account, as the tracker describes it."""

    name: str  # the account, as reports spell it
    display_name: str | None = None
    enabled: bool = True
    human: bool = True  # false for what the tracker knows to be an app or a customer
    customer: bool = False


class Comment(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Who spoke and when. The words are not kept: they give the outcome away."""

    author: str | None = None
    time: datetime
    by_bot: bool = False  # it bears triagebot's signature, whichever account wrote it


class Change(Struct, frozen=True, kw_only=True, gc=False):
    """One edit. For a field outside `TRACKED_FIELDS` it only shows that someone was there."""

    time: datetime
    who: str | None = None
    field: str
    old: str | None = None
    new: str | None = None


class Report(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Times carry a zone, a missing value is None, and comments and history are oldest first."""

    id: str  # never changes
    created: datetime
    summary: str
    key: str | None = None  # what people call it, where that is not the id
    description: str | None = None
    product: str | None = None
    component: str | None = None  # of several, the first by name
    other_components: tuple[str, ...] = ()
    type: str | None = None
    reporter: str | None = None
    filed_by: str | None = None  # who filed it on the reporter's behalf
    severity: str | None = None
    priority: str | None = None
    version: str | None = None
    platform: str | None = None
    os: str | None = None
    status: str | None = None
    resolution: str | None = None
    resolved: datetime | None = None  # when it was last closed; None while it is open
    assignee: str | None = None
    duplicate_of: str | None = None  # an id; that report may be newer, or unknown
    labels: tuple[str, ...] = ()  # labels, keywords and whiteboard tags
    links: tuple[str, ...] = ()  # ids of the reports that it is linked to
    restricted: bool = False
    comments: tuple[Comment, ...] = ()  # without the description
    history: tuple[Change, ...] | None = None  # None where the source keeps none

    @property
    def name(self) -> str:
        return self.key or self.id

    @property
    def components(self) -> tuple[str, ...]:
        return (self.component, *self.other_components) if self.component else ()

    def bot_accounts(self, known: Collection[str]) -> set[str]:
        """Return the `known` accounts of the bot's, with any that signed as the bot here."""
        return {*known, *(c.author for c in self.comments if c.by_bot and c.author)}

    def with_text(self, added: str) -> "Report":
        """Return the report with more text after its description."""
        if not added:
            return self
        return replace(self, description=f"{self.description or ''}\n{added}".lstrip())

    def set_by_others(self, field: str, bots: Collection[str]) -> bool:
        """Tell whether anyone but the bot has changed the field since the report was filed."""
        bots = self.bot_accounts(bots)
        return any(c.field == field and c.who not in bots for c in self.history or ())

    def as_of(self, moment: datetime) -> "Report":
        """The report with everything that happened after `moment` undone."""
        then: dict[str, Any] = {"comments": tuple(c for c in self.comments if c.time <= moment)}
        settled = self.resolved is not None and self.resolved <= moment
        if not settled:
            then.update(resolved=None, duplicate_of=None)
        if self.history is not None:
            then["history"] = tuple(c for c in self.history if c.time <= moment)
            for change in reversed(self.history):
                if change.time > moment and change.field in TRACKED_FIELDS:
                    then[change.field] = change.old or None
            then["summary"] = then.get("summary") or self.summary
            closings = [c for c in then["history"] if c.field == "resolution"]
            if not settled and closings and closings[-1].new:  # closed then, reopened later
                then["resolved"] = closings[-1].time
            elif not settled:
                then["resolution"] = None
        elif not settled:
            # With no history, all that can be dated is the closing.
            then.update(status=None, resolution=None, assignee=None)
        return replace(self, **then)

    def as_filed(self) -> "Report":
        """The report at birth."""
        return self.as_of(self.created)

    def untriaged(self) -> "Report":
        """What a model may see of the report: its words and its place, and no verdict on it."""
        return Report(
            id=self.id,
            key=self.key,
            created=self.created,
            summary=self.summary,
            description=self.description,
            product=self.product,
            component=self.component,
            type=self.type,
            reporter=self.reporter,
            version=self.version,
            platform=self.platform,
            os=self.os,
        )
