"""The `[tracker]` section for Bugzilla."""

from adapters.settings import TrackerSettings


class BugzillaSettings(TrackerSettings):
    """Bugzilla needs no settings beyond the common ones."""

    has_url = True
    label_term = "whiteboard tag [{}]"

    kind: str = "bugzilla"
