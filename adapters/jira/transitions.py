"""The transitions that an issue offers to the account right now."""

import re
from dataclasses import dataclass

from adapters.jira.connection import Connection, issue_path
from adapters.jira.values import Json


@dataclass(frozen=True)
class Transition:
    """One way out of the issue's status."""

    id: str
    name: str
    to: Json  # the status that it leads to
    screen: Json  # its fields, by their id

    @property
    def label(self) -> str:
        return self.name if self.name == self.to["name"] else f"{self.name} (to {self.to['name']})"

    @property
    def closes(self) -> bool:
        return category(self.to) == "done"

    @property
    def duplicate_resolution(self) -> Json | None:
        allowed = self.screen.get("resolution", {}).get("allowedValues", ())
        return next((value for value in allowed if means_duplicate(value["name"])), None)

    @property
    def marks_duplicate(self) -> bool:
        """A workflow that asks for no resolution may have a status for duplicates instead."""
        if "resolution" in self.screen:
            return self.duplicate_resolution is not None
        return means_duplicate(f"{self.name} {self.to['name']}")

    def requires_more_than(self, *fields: str) -> bool:
        """Tell whether its screen insists on a field besides these."""
        return any(
            field.get("required") and not field.get("hasDefaultValue")
            for id, field in self.screen.items()
            if id not in fields
        )


def offered(jira: Connection, id: str) -> list[Transition]:
    reply = jira.get(f"{issue_path(id)}/transitions", expand="transitions.fields")
    return [
        Transition(str(way["id"]), way["name"], way["to"], way.get("fields") or {})
        for way in reply["transitions"]
        if way.get("isAvailable", True)
    ]


def way_back(ways: list[Transition], status: Json, *, reopening: bool) -> Transition | None:
    """Choose one that leads to `status`. For `reopening`, another open status will do."""
    fitting = [
        way for way in ways if way.to["name"] == status["name"] or (reopening and not way.closes)
    ]
    return min(
        fitting,
        key=lambda way: (
            way.requires_more_than(),
            way.to["name"] != status["name"],
            category(way.to) != category(status),
        ),
        default=None,
    )


def means_duplicate(name: str) -> bool:
    return re.search("dupli|doublon|dubbel", name, re.IGNORECASE) is not None


def category(status: Json) -> str | None:
    return (status.get("statusCategory") or {}).get("key")
