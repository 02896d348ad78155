"""Jira Cloud and Data Center."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Load the client library only for the tracker, so that reading an export does not."""
    if name != "JiraTracker":
        raise AttributeError(name)
    from adapters.jira.tracker import JiraTracker

    return JiraTracker
