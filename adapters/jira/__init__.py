"""Jira Cloud and Data Center."""

from typing import Any

from adapters.jira.settings import JiraSettings as Settings

__all__ = ["Settings"]


def __getattr__(name: str) -> Any:
    """Load the client library only for the tracker, so that reading an export does not."""
    if name != "JiraTracker":
        raise AttributeError(name)
    from adapters.jira.tracker import JiraTracker

    return JiraTracker
