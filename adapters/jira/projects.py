"""What Jira's projects are, and what a new issue in one holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

from adapters.http import this_hour
from adapters.jira.connection import Connection
from adapters.jira.paging import list_all
from adapters.jira.values import Json, account, choice
from adapters.tracker import Refused, TrackerError

KEYS_AT_ONCE = 50
HINT = "check the keys in tracker.products, and that the account has Browse Projects there"


class Projects:
    """Reads projects and their defaults, and keeps the answers for an hour."""

    def __init__(self, jira: Connection) -> None:
        self._jira = jira
        # Each takes the current hour as its last argument, so that what it keeps expires.
        self._project = lru_cache(1024)(self._read_project)
        self._components = lru_cache(1024)(self._read_components)
        self._default_level = lru_cache(1024)(self._read_default_level)

    def get(self, key: str) -> Json:
        return self._project(key, this_hour())

    def is_service_desk(self, project: Json) -> bool:
        """Takes an issue's `project` field, in which older servers leave the type out."""
        kind = project.get("projectTypeKey") or self.get(project["key"]).get("projectTypeKey")
        return kind == "service_desk"

    def readable(self, keys: Sequence[str]) -> list[str]:
        """Ask Jira which of these projects the account may browse right now."""
        shown = {project["key"] for project in self._look_up(keys)}
        return [key for key in keys if key in shown]

    def require(self, keys: Sequence[str]) -> None:
        """A search may pass over a hidden project in silence, or take a name or an old key."""
        shown = self.readable(keys)
        if missing := [key for key in keys if key not in shown]:
            raise TrackerError(f"Jira shows no project with the key {', '.join(missing)}: {HINT}")

    def default_assignee(self, key: str, component: str | None) -> str | None:
        for entry in self._components(key, this_hour()) if component else ():
            if entry["name"] == component and entry.get("realAssigneeType") != "PROJECT_DEFAULT":
                return account(entry.get("realAssignee"))
        project = self.get(key)
        return (
            account(project.get("lead")) if project.get("assigneeType") == "PROJECT_LEAD" else None
        )

    def default_level(self, key: str, issue_type: str | None, field: str) -> str | None:
        """What the create screen offers in `field`. None if the account may not find out."""
        return self._default_level(key, issue_type, field, this_hour())

    def on_create_screen(self, key: str, issue_type: str | None, field: str) -> Json | None:
        """Return the create screen's entry for `field`, if the account is shown one."""
        project = self.get(key)
        types = [kind["id"] for kind in project.get("issueTypes", ()) if kind["name"] == issue_type]
        if types and not self._jira.anonymous:
            with suppress(Refused):  # it takes Create Issues
                path = f"issue/createmeta/{project['id']}/issuetypes/{types[0]}"
                entries = list_all(self._jira, path, "fields")
                return next((entry for entry in entries if entry["fieldId"] == field), None)
        return None

    def _look_up(self, keys: Sequence[str]) -> Iterator[Json]:
        if self._jira.cloud:
            for start in range(0, len(keys), KEYS_AT_ONCE):
                batch = keys[start : start + KEYS_AT_ONCE]
                yield from list_all(self._jira, "project/search", "values", keys=batch)
        else:
            for key in keys:
                with suppress(Refused):
                    yield self._read_project(key, this_hour())

    def _read_project(self, key: str, hour: int) -> Json:
        return dict(self._jira.get(f"project/{quote(key, safe='')}"))

    def _read_components(self, key: str, hour: int) -> list[Json]:
        return list(self._jira.get(f"project/{self.get(key)['id']}/components"))

    def _read_default_level(
        self, key: str, issue_type: str | None, field: str, hour: int
    ) -> str | None:
        if entry := self.on_create_screen(key, issue_type, field):
            return choice(entry.get("defaultValue"))
        if field == "priority" and self._jira.cloud:
            with suppress(*self._jira.refusals):
                found = self._jira.get(
                    "priority/search", projectId=self.get(key)["id"], onlyDefault="true"
                )
                return choice(found["values"])
        return None
