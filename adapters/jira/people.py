"""Looks accounts up by their exact id. Jira's user searches are fuzzy, capped or silently empty."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from adapters.jira import jql
from adapters.jira.connection import Connection, Hidden
from adapters.jira.paging import list_all
from adapters.jira.values import Json, account, person
from adapters.report import Person
from adapters.tracker import Refused

IDS_AT_ONCE = 50  # keeps the URL short


def look_up(jira: Connection, names: Collection[str]) -> list[Person]:
    wanted = list(dict.fromkeys(names))
    found: dict[str, Person] = {}
    for start in range(0, len(wanted), IDS_AT_ONCE):
        users = _users(jira, wanted[start : start + IDS_AT_ONCE])
        found |= {known.name: known for known in map(person, users)}
    if wanted:
        jira.check_login()
    return [found.get(name) or Person(name, enabled=False) for name in wanted]


def _users(jira: Connection, names: Sequence[str]) -> list[Json]:
    if not jira.anonymous:
        with suppress(Refused):
            if jira.cloud:
                return [u for u in list_all(jira, "user/bulk", "values", accountId=names) if u]
            return [user for name in names for user in _by_key(jira, name)]
    return [user for name in names for user in _as_assignee(jira, name)]


def _by_key(jira: Connection, key: str) -> list[Json]:
    try:
        return [jira.get("user", key=key)]
    except Hidden as error:
        if error.status != 404:
            raise
        return []


def _as_assignee(jira: Connection, name: str) -> list[Json]:
    """Whoever may not browse users still sees them on the issues that they hold."""
    with suppress(Refused):  # Data Center's answer to an unknown name
        issues = jira.search(f"assignee = {jql.quoted(name)}", ["assignee"], size=1)["issues"]
        users = [issue["fields"]["assignee"] for issue in issues]
        return [user for user in users if account(user) == name]
    return []
