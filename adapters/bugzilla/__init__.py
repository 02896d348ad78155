"""Bugzilla over REST: stock 5.x, Mozilla's and Red Hat's."""

from adapters.bugzilla.settings import BugzillaSettings as Settings

__all__ = ["Settings"]


def __getattr__(name: str) -> type:
    """Load the adapter on demand, so that reading an export does not import the client library."""
    if name != "BugzillaTracker":
        raise AttributeError(name)
    from adapters.bugzilla.tracker import BugzillaTracker

    return BugzillaTracker
