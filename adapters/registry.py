"""Finds the installed adapters, by their entry points."""

from importlib import import_module
from importlib.metadata import EntryPoint, entry_points

from adapters.local.settings import LocalSettings
from adapters.settings import TrackerSettings
from adapters.tracker import Tracker, TrackerError

ENTRY_POINTS = "triagebot.trackers"
DEFAULT_SETTINGS = LocalSettings()


def kinds() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINTS).names)


def settings_class(kind: str) -> type[TrackerSettings]:
    """Return the `Settings` of the adapter's module, or the common ones if it has none."""
    module = import_module(_entry_point(kind).module)
    found = getattr(module, "Settings", None)
    is_own = isinstance(found, type) and issubclass(found, TrackerSettings)
    return found if found and is_own else TrackerSettings


def open_tracker(settings: TrackerSettings) -> Tracker:
    tracker: Tracker = _entry_point(settings.kind).load()(settings)
    return tracker


def _entry_point(kind: str) -> EntryPoint:
    for entry_point in entry_points(group=ENTRY_POINTS, name=kind):
        return entry_point
    raise TrackerError(f"tracker.kind {kind!r} is not installed: use one of {', '.join(kinds())}")
