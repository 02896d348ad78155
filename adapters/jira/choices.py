"""The site's priorities, statuses and types, as the account is shown them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from adapters.http import this_hour
from adapters.jira import jql
from adapters.jira.connection import Connection
from adapters.jira.names import Names, changed_fields
from adapters.jira.projects import Projects
from adapters.jira.values import Json, choice
from adapters.tracker import Refused


class Choices:
    """Reads the values that fields can take, and keeps the lists for an hour."""

    def __init__(self, jira: Connection, projects: Projects) -> None:
        self._jira = jira
        self._projects = projects
        self._names = lru_cache(8)(self._read_names)

    def names_for(self, issue: Json) -> Names:
        """Return the names that the issue's changelog may need."""
        # Cloud answers in English, and its lists of statuses and types can be huge.
        fields = {"priority"} if self._jira.cloud else {"priority", "status", "issuetype"}
        return {field: self._names(field, this_hour()) for field in fields & changed_fields(issue)}

    def in_order(self, field: str, products: Sequence[str]) -> list[str]:
        """Return the field's values in the site's order, or none if the account is not told."""
        if field == "priority":
            return list(self._read_names(field, this_hour()).values())
        with suppress(*self._jira.refusals):
            return [name for option in self._options(field, products) if (name := choice(option))]
        return []

    def _read_names(self, field: str, hour: int) -> dict[str, str]:
        with suppress(*self._jira.refusals):
            return {value["id"]: value["name"] for value in self._jira.get(field)}
        return {}

    def _options(self, field: str, products: Sequence[str]) -> list[Json]:
        """Only administrators may list a custom field's options, so they are read off a screen."""
        query = f"{jql.in_projects(products)} ORDER BY created DESC"
        issues = self._jira.search(query, ["project", "issuetype"], size=20)["issues"]
        samples = {
            (issue["fields"]["project"]["key"], choice(issue["fields"]["issuetype"])): issue["id"]
            for issue in reversed(issues)
        }
        for (project, kind), id in samples.items():
            entry = self._projects.on_create_screen(project, kind, field)
            with suppress(Refused):
                entry = entry or self._jira.client.editmeta(id)["fields"].get(field)
            if entry and entry.get("allowedValues"):
                return list(entry["allowedValues"])
        return []
