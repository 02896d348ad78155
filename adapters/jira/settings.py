"""The `[tracker]` section for Jira."""

from adapters.settings import TrackerSettings


class JiraSettings(TrackerSettings):
    """Jira's own settings. Its `products` are project keys."""

    has_url = True
    reader_version = 1
    adds_components = True

    kind: str = "jira"
    query: str = ""  # JQL that a report must match to be answered
    may_cite: dict[str, tuple[str, ...]] = {}  # project -> other projects that it may cite
    link_type: str = "Relates"  # the kind of link that the link action adds

    def shares_readers(self, product: str | None, other: str | None) -> bool:
        return product is not None and other in (product, *self.may_cite.get(product, ()))
