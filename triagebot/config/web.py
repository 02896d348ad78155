"""The `[web]` section: where the triage page listens, and who may sign in."""

from datetime import timedelta
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from adapters.settings import Section
from triagebot.config.values import Duration, web_address


class WebSettings(Section):
    """With neither `groups` nor `people`, nobody can sign in to a real tracker's page."""

    host: str = "127.0.0.1"
    port: int = Field(default=8740, ge=1, le=65535)
    url: str = ""  # where people reach it, behind a reverse proxy
    groups: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    sign_in_lasts: Duration = timedelta(hours=10)
    stale_after: Duration = timedelta(days=60)

    @field_validator("url")
    @classmethod
    def _whole_site(cls, url: str) -> str:
        parts = urlsplit(web_address(url))
        if url and (not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment):
            raise ValueError('give a host name of its own, such as "https://triage.example.org"')
        return url.rstrip("/")
