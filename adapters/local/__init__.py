"""A file as a tracker."""

from typing import Any

from adapters.local.settings import LocalSettings as Settings

__all__ = ["Settings"]


def __getattr__(name: str) -> Any:
    """Load the adapter on demand, so that reading the config does not import every file format."""
    if name != "LocalTracker":
        raise AttributeError(name)
    from adapters.local.tracker import LocalTracker

    return LocalTracker
