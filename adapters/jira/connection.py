"""The `jira` client, logged in, with every reply screened before the library sees it."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from jira import JIRA
from requests import PreparedRequest, Response

from adapters.http import Transport
from adapters.jira import values
from adapters.jira.settings import JiraSettings
from adapters.jira.values import Json
from adapters.markup import one_line
from adapters.settings import KEY_VARIABLE
from adapters.tracker import LoginFailed, Refused, TrackerError, Unavailable

PAGE_SIZE = 100  # Cloud gives no more once a real field is asked for
LONGEST_GET = 2000  # characters of JQL that surely fit in a URL of 8,192 bytes
GATEWAY = "/ex/jira/"  # in the address that Cloud's scoped tokens must use

# Cloud then names statuses, types and priorities as its changelog does. Data Center ignores it.
_IN_ENGLISH = {"Accept-Language": "en", "X-Force-Accept-Language": "true"}
_READS_BY_POST = ("/search", "/search/jql", "/search/approximate-count", "/bulkfetch")


class Hidden(Refused):
    """Jira says, to a login that works, that this is gone or not for the account."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class MissingScope(Refused):
    """The gateway turned the request away, because the token's scopes do not cover it."""


class _Client(JIRA):
    # Fields are always given by id, so the library need not fetch their names before a search.
    _fields_cache: dict[str, str] = {}


class Connection:
    """A session with one Jira, which connects when it is first used."""

    def __init__(self, settings: JiraSettings) -> None:
        if urlsplit(settings.url).scheme not in ("http", "https"):
            raise TrackerError("tracker.url must be Jira's address: https://example.atlassian.net")
        self._settings = settings
        self._url = settings.url.rstrip("/")
        self._authorization: str | None = None
        self._me: str | None = None
        self.server_time: datetime | None = None  # at the latest reply, if that told

    @cached_property
    def _key(self) -> str | None:
        """Read at first use, since the triage page may run without access to the bot's key."""
        try:
            return self._settings.api_key()
        except OSError as error:
            raise LoginFailed(str(error)) from None

    @property
    def anonymous(self) -> bool:
        return self._key is None

    @property
    def refusals(self) -> tuple[type[TrackerError], ...]:
        """The errors by which Jira keeps something from this caller. To a stranger it says 401."""
        return (Refused, LoginFailed) if self.anonymous else (Refused,)

    @property
    def through_gateway(self) -> bool:
        return GATEWAY in self._url

    @property
    def cloud(self) -> bool:
        return self.client.deploymentType == "Cloud"

    @cached_property
    def client(self) -> JIRA:
        # The library's own retries would repeat a POST, and its log would quote replies.
        client = _Client(self._url, get_server_info=False, max_retries=0, logging=False)
        Transport(self._settings, is_read=_is_read, sign=self._sign).install(client._session)
        client._session.hooks["response"].append(self._screen)
        client._session.headers.update(_IN_ENGLISH)
        client.deploymentType = self._deployment(client)
        self._authorize(basic=client.deploymentType == "Cloud")
        return client

    @cached_property
    def site_url(self) -> str:
        """Where people browse, which the gateway's address is not."""
        return str(self.client.server_info()["baseUrl"]) if self.through_gateway else self._url

    def check_login(self) -> str | None:
        """Jira takes a bad key for no key, and then answers with less, or with nothing."""
        if not self.anonymous:
            self._me = values.account(self.client.myself())
            if not self._me:
                raise self._login_failure()
        return self._me

    @property
    def me(self) -> str | None:
        return self._me or self.check_login()

    def get(self, path: str, **parameters: Any) -> Any:
        return self.client._get_json(path, parameters)

    def send(self, method: str, path: str, body: Json | None = None) -> Json:
        """The library's writes guess at users, follow `self` links, and cannot set properties."""
        reply = self.client._session.request(method, self.client._get_url(path), json=body)
        return reply.json() if reply.content else {}

    def search(
        self,
        jql: str,
        fields: Sequence[str],
        *,
        size: int = PAGE_SIZE,
        expand: str = "",
        **options: Any,
    ) -> Json:
        """One page. The library's own paging stops at a short page, or never."""
        options |= {"fields": list(fields), "maxResults": size, "json_result": True}
        options["use_post"] = len(jql) > LONGEST_GET
        if self.cloud:
            options |= {"expand": expand, "properties": []}
            reply = self.client.enhanced_search_issues(jql, **options)
        else:
            options["expand"] = expand.split()
            reply = self.client.search_issues(jql, **options)
        if not isinstance(reply, dict) or not isinstance(reply.get("issues"), list):
            raise Unavailable("Jira's search answered without a list of issues: check the server")
        return reply

    def _deployment(self, client: JIRA) -> Any:
        """Asked without the key where possible, since the answer says how to present it."""
        if self.through_gateway:
            return "Cloud"
        with suppress(LoginFailed, Refused):  # only Data Center can be closed to strangers
            about = client.server_info()
            if "versionNumbers" not in about:
                raise Unavailable(f"{self._url} does not answer like Jira: check tracker.url")
            return about.get("deploymentType")
        return "Server"

    def _authorize(self, *, basic: bool) -> None:
        if self._key is None:
            return
        if not (self._key.isascii() and self._key.isprintable()):
            raise LoginFailed("the API key has a line break or a stray character: paste it again")
        if basic and not self._settings.user:
            raise LoginFailed("Jira Cloud needs the token's e-mail address: set tracker.user")
        pair = base64.b64encode(f"{self._settings.user}:{self._key}".encode()).decode()
        self._authorization = f"Basic {pair}" if basic else f"Bearer {self._key}"

    def _sign(self, request: PreparedRequest) -> None:
        # Data Center's session cookie would outlive a revoked token, and ~/.netrc is not ours.
        request.headers.pop("Cookie", None)
        request.headers.pop("Authorization", None)
        if self._authorization:
            request.headers["Authorization"] = self._authorization

    def _screen(self, reply: Response, **_: Any) -> None:
        """Raise our errors first: the library's carry the URL, the cookies and the body."""
        self.server_time = _date(reply)
        if "X-Authentication-Denied-Reason" in reply.headers:
            raise LoginFailed("Jira has locked the account: log in as it in a browser to unlock it")
        if "AUTHENTICATED_FAILED" in reply.headers.get("X-Seraph-LoginReason", ""):
            raise self._login_failure()
        if not reply.ok:
            raise self._refusal(reply)
        if reply.content and _json(reply) is None:
            raise Unavailable("Jira's reply is not JSON: check tracker.url and any proxy")

    def _refusal(self, reply: Response) -> TrackerError:
        status, reason = reply.status_code, self._reason(reply)
        about_login = urlsplit(reply.url).path.endswith("/myself")
        if status == 401 and not self._authorization:
            return LoginFailed(f"Jira wants a login for this: set ${KEY_VARIABLE}")
        gateway = self._gateway_message(reply)
        if gateway and "scope" in gateway.casefold():
            kind = LoginFailed if about_login else MissingScope
            scope = _scope_for(reply.request)
            return kind(f'Atlassian said "{gateway}": make a token that has the scope {scope}')
        if about_login and status in (401, 403):
            return self._login_failure(gateway)
        if about_login or (status == 404 and reason is None):
            return Unavailable(
                f"{self._url} answered HTTP {status}, unlike Jira: check tracker.url"
            )
        if self._authorization:
            self.check_login()  # a dead key can look like any refusal, and a refusal like a 401
        said = reason or gateway or "check the rights with `doctor`"
        message = f"Jira refused (HTTP {status}): {said}"
        hidden = status in (403, 404) and reason is not None
        return Hidden(message, status) if hidden else Refused(message)

    def _reason(self, reply: Response) -> str | None:
        """Jira's own words, or None if the reply is somebody else's."""
        body = _json(reply)
        if not isinstance(body, dict) or not body.keys() & {"errorMessages", "errors"}:
            return None
        parts = [*(body.get("errorMessages") or ()), *dict(body.get("errors") or {}).values()]
        return self._quotable(" ".join(map(str, parts)))

    def _gateway_message(self, reply: Response) -> str | None:
        """Return the words of the gateway before Jira, which knows nothing about any issue."""
        body = _json(reply)
        said = body.get("message") if isinstance(body, dict) else None
        return self._quotable(str(said)) if said else None

    def _quotable(self, words: str) -> str:
        return one_line(words.replace(self._key, "...") if self._key else words)[:300]

    def _login_failure(self, said: str | None = None) -> LoginFailed:
        quoted = f' ("{said}")' if said else ""
        return LoginFailed(
            f"Jira does not accept the key{quoted}: put a current token in ${KEY_VARIABLE} (on"
            " Cloud an API token of tracker.user, on Data Center a personal access token)"
        )


@contextmanager
def expecting_jira() -> Iterator[None]:
    """JSON of another shape than Jira's is an answer that cannot be trusted."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise Unavailable(
            f"Jira's reply has an unexpected form ({type(error).__name__}): check the server"
        ) from None


def issue_path(id: str) -> str:
    return f"issue/{quote(id, safe='')}"


def _is_read(request: PreparedRequest) -> bool:
    return request.method == "GET" or request.path_url.endswith(_READS_BY_POST)


def _scope_for(request: PreparedRequest) -> str:
    if urlsplit(request.path_url).path.endswith(("/myself", "/user/bulk")):
        return "read:jira-user"
    return "read:jira-work" if _is_read(request) else "write:jira-work"


def _json(reply: Response) -> Any:
    try:
        return reply.json()
    except ValueError:
        return None


def _date(reply: Response) -> datetime | None:
    try:
        return values.moment(parsedate_to_datetime(reply.headers.get("Date", "")).isoformat())
    except ValueError:
        return None
