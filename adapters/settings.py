"""The `[tracker]` section of the config."""

import os
from contextlib import suppress
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PositiveFloat, SecretStr

KEY_VARIABLE = "TRIAGEBOT_API_KEY"
PERSONAL_RATE = 3000  # requests per minute; a person waits for each answer, and sends few


def parse_since(value: object) -> datetime | None:
    """Take a date as its midnight in UTC. Pydantic alone would take 2023 for a time in 1970."""
    if isinstance(value, str) and "-" in value:
        for kind in date, datetime:
            with suppress(ValueError):
                return parse_since(kind.fromisoformat(value))
    if value is None:
        return None
    if type(value) is date:
        value = datetime.combine(value, time(), UTC)
    if not isinstance(value, datetime) or not value.tzinfo or value.year < 1970:
        raise ValueError(
            "give a date from 1970 on, such as 2023-01-01, or a time with its zone, such as"
            " 2023-01-01T00:00:00Z"
        )
    return value


class Section(BaseModel):
    """A table of the config. An unknown key is an error, since it is most likely a typo."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class TrackerSettings(Section):
    """What every adapter takes. An adapter's module may offer a subclass as `Settings`."""

    has_url: ClassVar[bool | None] = None  # None where the adapter does not say
    # A snapshot may be years old, so a dry run answers each report as of its own time.
    is_snapshot: ClassVar[bool] = False
    # Where a report can be in several components, the bot adds one and drops none.
    adds_components: ClassVar[bool] = False
    label_term: ClassVar[str] = "label {}"  # what the tracker's users call a label
    # Raised when the adapter reads reports differently, so that the next sync reads them again.
    reader_version: ClassVar[int] = 0

    kind: str = ""
    url: str = ""
    user: str = ""
    api_key_file: Path | None = None
    products: tuple[str, ...] = ()  # none means all that the account sees
    since: Annotated[datetime | None, BeforeValidator(parse_since)] = None  # a filing time
    severity_field: str = ""  # by default severity on Bugzilla, priority on Jira
    readable_groups: tuple[str, ...] = ()  # groups or security levels that everyone is in
    timeout_seconds: PositiveFloat = 60
    requests_per_minute: PositiveFloat = 60
    options: dict[str, Any] = {}  # for an adapter that brings no settings of its own

    _personal_key: SecretStr | None = None  # private, so that no dump or repr shows it

    @property
    def is_personal(self) -> bool:
        return self._personal_key is not None

    def for_person(self, key: str, login: str | None) -> Self:
        """Return these settings with a person's credentials in place of the bot's."""
        rate = max(self.requests_per_minute, PERSONAL_RATE)
        own = {"user": (login or "").strip(), "api_key_file": None, "requests_per_minute": rate}
        settings = self.model_copy(update=own)
        settings._personal_key = SecretStr(key)
        return settings

    def addresses(self, state_dir: Path) -> tuple[str, ...]:
        """Return the ways to say where the tracker is. One match means the same tracker."""
        return (self.url.rstrip("/").casefold(),)

    def shares_readers(self, product: str | None, other: str | None) -> bool:
        """Tell whether all readers of `product` may be told about reports in `other`."""
        return True

    def api_key(self) -> str | None:
        """Read on demand, so that no config object, dump or manifest ever holds the secret."""
        if self._personal_key is not None:
            return self._personal_key.get_secret_value().strip() or None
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
        f"tracker.api_key_file {path} is unreadable ({cause}): fix that, or put the key in"
        f" ${KEY_VARIABLE}"
    )
