"""The `[tracker]` section of the config."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveFloat

KEY_VARIABLE = "TRIAGEBOT_API_KEY"


class Section(BaseModel):
    """A table of the config. An unknown key is an error, since it is most likely a typo."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class TrackerSettings(Section):
    kind: str = "local"
    url: str = ""
    user: str = ""
    api_key_file: Path | None = None
    products: tuple[str, ...] = ()  # Jira: project keys; none means all that the account sees
    query: str = ""  # Jira: JQL that a report must match to be answered
    severity_field: str = ""  # by default severity on Bugzilla, priority on Jira
    readable_groups: tuple[str, ...] = ()  # groups or security levels that everyone is in
    may_cite: dict[str, tuple[str, ...]] = {}  # Jira: project -> other projects that it may cite
    link_type: str = "Relates"  # Jira: the kind of link that the link action adds
    timeout_seconds: PositiveFloat = 60
    requests_per_minute: PositiveFloat = 60
    path: Path = Path("tracker.jsonl")  # the local tracker's file
    options: dict[str, Any] = {}  # for adapters from other packages

    def citable_projects(self, project: str | None) -> tuple[str, ...]:
        """Jira: the projects that the readers of this one may be told about."""
        return (project, *self.may_cite.get(project, ())) if project else ()

    def api_key(self) -> str | None:
        """Read on demand, so that no config object, dump or manifest ever holds the secret."""
        key = os.environ.get(KEY_VARIABLE)
        if not key and self.api_key_file:
            key = _read_key(self.api_key_file)
        return (key or "").strip() or None


def _read_key(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        unset = path.parts[0].startswith("$")  # the config leaves such a variable as written
        cause = f"{path.parts[0]} is not set" if unset else error.strerror
    except UnicodeError:
        cause = "it is not UTF-8 text"
    # Raised out here, because a decoding error holds the file's bytes.
    raise OSError(
        f"tracker.api_key_file {path} is unreadable ({cause}): mend that, or put the key in"
        f" ${KEY_VARIABLE}"
    )
