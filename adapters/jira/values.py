"""How Jira's JSON spells a moment, a person, a choice and a text."""

from datetime import UTC, datetime
from typing import Any

from adapters.jira.adf import plain_text
from adapters.report import Person
from adapters.tracker import MAX_DESCRIPTION

Json = dict[str, Any]

_MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138, as milliseconds 1973


def moment(value: str | float) -> datetime:
    """Bulk changelogs may give epoch seconds or milliseconds in place of ISO 8601."""
    if isinstance(value, str):
        parsed = datetime.fromisoformat(value)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS_FROM else value, UTC)


def account(user: Json | None) -> str | None:
    """The account id on Cloud, the user key on Data Center.

    Changelogs record nothing else, and unlike a user name these survive a rename.
    """
    name = user and (user.get("accountId") or user.get("key") or user.get("name"))
    return name if name and name != "unknown" else None  # all deleted Cloud users share that id


def person(user: Json) -> Person:
    return Person(
        name=account(user) or "",
        display_name=text(user.get("displayName")),
        enabled=user.get("active", True),
        human=user.get("accountType", "atlassian") == "atlassian",
        customer=user.get("accountType") == "customer",
    )


def choice(value: Any) -> str | None:
    """What a priority, status, select list, text or number field shows."""
    if isinstance(value, list):
        return min(choices(value), default=None)
    if isinstance(value, dict):
        return choice(value.get("name") or value.get("value"))
    if isinstance(value, float):
        return f"{value:g}"  # as the changelog spells it
    return None if value is None else text(str(value))


def choices(values: list[Any] | None) -> set[str]:
    return {name for value in values or () if (name := choice(value))}


def text(value: str | Json | None) -> str | None:
    """Wiki markup stays as its author typed it. Half an emoji, which Java can hold, does not."""
    words = plain_text(value) if isinstance(value, dict) else value or ""
    return words[:MAX_DESCRIPTION].encode(errors="replace").decode() or None
