"""A site's statuses, and the ways from one to another."""

from collections import deque

from adapters.bugzilla.api import Api

UNCONFIRMED = "UNCONFIRMED"  # the one status that no site can rename


class Workflow:
    """The workflow as it was when this was made."""

    def __init__(self, api: Api) -> None:
        fields = api.get("field/bug/bug_status", "fields")
        # The entry without a name lists the statuses of a new bug.
        values = [value for field in fields for value in field["values"] if value.get("name")]
        values.sort(key=lambda value: value.get("sort_key", 0))
        self._is_open = {value["name"]: value["is_open"] for value in values}
        self._next = {v["name"]: {to["name"] for to in v["can_change_to"]} for v in values}

    def after(self, status: str | None, *, is_open: bool = True) -> list[str]:
        """Return the open, or the closed, statuses that may follow this one, in their order."""
        allowed = self._next.get(status, set()) - {status}
        return [
            name for name in self._is_open if name in allowed and self._is_open[name] == is_open
        ]

    def path(self, start: str, goal: str | None) -> list[str]:
        """Return the fewest statuses that lead to `goal` without closing the bug, if any do."""
        paths, seen = deque([[start]]), {start}
        while paths:
            path = paths.popleft()
            for status in self.after(path[-1]):
                if status == goal:
                    return [*path[1:], status]
                # Not every product allows UNCONFIRMED, so no way leads through it.
                if status not in seen and status != UNCONFIRMED:
                    seen.add(status)
                    paths.append([*path, status])
        return []
