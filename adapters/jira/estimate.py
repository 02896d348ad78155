"""How many issues a sync has to read, and what each costs."""

from collections.abc import Sequence

from adapters.jira import jql
from adapters.jira.connection import PAGE_SIZE, Connection
from adapters.period import Cost, Period


def count(jira: Connection, keys: Sequence[str], period: Period) -> int | None:
    query = jql.in_period(jql.in_projects(keys), period)
    total = None
    try:
        if jira.cloud:  # its searches have no total
            total = jira.send("POST", "search/approximate-count", {"jql": query}).get("count")
        else:
            total = jira.search(query, ["key"], size=1).get("total")
    except jira.refusals:
        jira.check_login()
    return total if isinstance(total, int) else None


def cost(jira: Connection) -> Cost:
    """Each page takes a search and a check of the login. Long threads take more."""
    return Cost((1 if jira.anonymous else 2) / PAGE_SIZE)
