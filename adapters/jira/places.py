"""The projects and components that take new issues."""

from collections.abc import Sequence
from urllib.parse import quote

from adapters.jira.connection import Connection
from adapters.jira.paging import list_all
from adapters.jira.projects import Projects
from adapters.tracker import Place


def places(jira: Connection, projects: Projects, keys: Sequence[str]) -> list[Place]:
    """Return the places in these projects, or in all that the account sees."""
    if keys:
        shown = [projects.get(key) for key in projects.readable(keys)]
    else:
        shown = list_all(jira, "project/search", "values") if jira.cloud else jira.get("project")
    return [
        p
        for project in shown
        if not project.get("archived")
        for p in in_project(jira, project["key"])
    ]


def in_project(jira: Connection, key: str) -> list[Place]:
    components = jira.get(f"project/{quote(key, safe='')}/components")
    found = [Place(key, c["name"], str(c["id"])) for c in components if not c.get("archived")]
    return found or [Place(key, None)]
