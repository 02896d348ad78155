"""python-bugzilla, with its key handling, timeouts and errors replaced by safe ones."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cached_property
from json import JSONDecodeError
from typing import Any
from urllib.parse import urlsplit

import msgspec
from bugzilla import Bugzilla, BugzillaError
from bugzilla.exceptions import BugzillaHTTPError
from requests import PreparedRequest, Response, Session

from adapters.bugzilla import jsonrpc
from adapters.http import Transport
from adapters.markup import one_line
from adapters.settings import KEY_VARIABLE, TrackerSettings
from adapters.tracker import LoginFailed, Refused, TrackerError, Unavailable

# Bugzilla's error codes. The HTTP status says little: a hidden bug and a closed account share 401.
NO_SUCH_OBJECT = {51}
GONE = {100, 101, 102}  # not an id, no such bug, hidden
LOGIN_CODES = {300, 301, 305, 306, 307, 410}
USER_ERRORS = range(1, 50_000)  # others are faults of the server, maybe after it stored the write

# Mozilla blocks an address for an hour without saying so, and each request restarts the hour.
MOZILLA_BLOCK = 3660.0
KEY_HINT = f"put a valid API key in ${KEY_VARIABLE} or tracker.api_key_file"


class Dialect(Enum):
    """The kinds of Bugzilla, which differ in where the key goes and in their limits."""

    STOCK = "stock"
    MOZILLA = "Mozilla's"
    HARMONY = "Harmony"  # Mozilla's fork as others run it, and upstream from 5.3 on
    RED_HAT = "Red Hat's"


MOZILLAS_API = (Dialect.MOZILLA, Dialect.HARMONY)  # with /whoami, and a header for the key


class Rejected(Refused):
    """A refusal that carries Bugzilla's error code."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class Api:
    """Every method raises only `TrackerError`. The first one called connects."""

    def __init__(self, settings: TrackerSettings) -> None:
        self.site = _site(settings.url)
        self._settings = settings
        self._client: Bugzilla | None = None
        self._transport = Transport(settings, is_read=jsonrpc.is_read, sign=self._sign)
        self._recognise(version="")

    def key(self) -> str | None:
        """Read for each request, so that a replaced key file needs no restart."""
        try:
            key = self._settings.api_key()
        except OSError as error:
            raise LoginFailed(str(error)) from None
        if key and not re.fullmatch(r"[!-~]+", key):
            raise LoginFailed(f"the API key is not one word: {KEY_HINT}")
        return key

    @property
    def seconds_busy(self) -> float:
        return self._transport.seconds_busy

    def dialect(self) -> Dialect:
        self._call(lambda client: None)
        return self._dialect

    def parameters(self) -> dict[str, Any]:
        """The site's own settings. Only those who are logged in are told, and not by every site."""
        with suppress(Rejected):
            return dict(self.get("parameters", "parameters", dict))
        return {}

    @cached_property
    def urlbase(self) -> str:
        """The address in the site's links to itself. The bot may reach it by another."""
        return self.parameters().get("urlbase") or self.site

    # The library's public calls fetch comments and history one bug at a time, post comments
    # without learning their id, and lack the other routes. Its REST backend can do all of it.

    def get(self, path: str, part: str, shape: Any = list[dict[str, Any]], /, **params: Any) -> Any:
        """One part of the reply. If it is missing or misshapen, the reply cannot be trusted."""

        def read(client: Bugzilla) -> Any:
            if self._settings.is_personal and self._dialect is Dialect.STOCK:
                reply = jsonrpc.read(client.get_requests_session(), self.site, path, params)
            else:
                reply = client._backend._get(path, params)
            return msgspec.convert(reply[part], shape, strict=False)

        return self._call(read)

    def update(self, id: str, changes: dict[str, Any]) -> set[str]:
        """Send the update, and return the names of the fields that the server says it changed."""

        def put(client: Bugzilla) -> set[str]:
            bugs = client.update_bugs([int(id)], changes)["bugs"]
            return {name for bug in bugs for name in bug["changes"]}

        changed: set[str] = self._call(put)
        return changed

    def comment(self, id: str, text: str) -> str:
        body = {"comment": text, "is_markdown": False}
        return str(self._call(lambda c: c._backend._post(f"bug/{id}/comment", body)["id"]))

    def tag_comment(self, id: int, tag: str) -> None:
        def put(client: Bugzilla) -> None:
            try:
                client._backend._put(f"bug/comment/{id}/tags", {"add": [tag]})
            except JSONDecodeError:
                raise
            except ValueError:
                pass  # success is a list of tags, which the library tries to make a dict of

        self._call(put)

    def _call(self, action: Callable[[Bugzilla], Any]) -> Any:
        failure: BaseException
        try:
            return action(self._client or self._connect())
        except TrackerError as error:
            # The library raises a copy of the transport's error, which lacks `retry_after`.
            failure = error.__context__ if type(error.__context__) is type(error) else error
        except BugzillaError as error:
            failure = self._from_code(error.code or 0, str(error))
        except BugzillaHTTPError as error:
            failure = self._from_status(error.response)
        except (KeyError, TypeError, ValueError, msgspec.ValidationError):
            failure = self.garbled()
        # Raised out here, because the library's errors hold the reply, which may be restricted.
        raise failure

    def garbled(self) -> Unavailable:
        return Unavailable(f"{self.site} did not answer as Bugzilla 5 does: check tracker.url")

    def _connect(self) -> Bugzilla:
        # The library gets no key, and may not read bugzillarc or a saved token.
        client = Bugzilla(
            f"{self.site}/rest/",
            force_rest=True,
            use_creds=False,
            requests_session=self._transport.install(Session()),
        )
        session = client.get_requests_session()
        session.headers["User-Agent"] = f"triagebot {client.user_agent}"
        self._recognise(client._cache.version_raw)
        self._client = client
        return client

    def _recognise(self, version: str) -> None:
        host = urlsplit(self.site).hostname or ""
        if host.endswith(".redhat.com") or ".rh" in version:
            self._dialect = Dialect.RED_HAT
        elif host.endswith(".mozilla.org") or re.match(r"\d{8}\.", version):  # 20260812.1
            self._dialect = Dialect.MOZILLA
            self._transport.unstated_pause = MOZILLA_BLOCK
        elif [int(part) for part in re.findall(r"\d+", version)[:2]] >= [5, 3]:
            self._dialect = Dialect.HARMONY
        else:
            self._dialect = Dialect.STOCK

    def _sign(self, request: PreparedRequest) -> None:
        """The version is asked without a key, since it is what tells where the key goes."""
        if not self._client or not (key := self.key()):
            return
        if self._dialect is Dialect.RED_HAT:
            request.headers["Authorization"] = f"Bearer {key}"
        elif self._dialect in MOZILLAS_API:
            request.headers["X-BUGZILLA-API-KEY"] = key
        elif self._settings.is_personal:
            jsonrpc.put_key_in_body(request, key)
        else:  # 5.0 and 5.2 ignore both headers, and carry on anonymously
            request.prepare_url(request.url, {"Bugzilla_api_key": key})

    def _from_code(self, code: int, message: str) -> TrackerError:
        if key := self.key():
            message = message.replace(key, "...")
        said = f"Bugzilla said: {one_line(message)[:300]}"
        if code in LOGIN_CODES:
            return LoginFailed(f"{said}: {KEY_HINT}")
        return Rejected(said, code) if code in USER_ERRORS else Unavailable(said)

    def _from_status(self, response: Response) -> TrackerError:
        with suppress(KeyError, TypeError, ValueError):
            return self._from_code(response.json()["code"], response.json()["message"])
        cause = f"the web server at {self.site} answered HTTP {response.status_code}"
        if response.status_code == 401:
            return LoginFailed(f"{cause}: exempt /rest from its own login")
        if response.request.method != "GET":
            return Refused(f"{cause} to a write: check its filters and size limits")
        return Unavailable(f"{cause}: check tracker.url, and that /rest is enabled")


def _site(url: str) -> str:
    """The address of the front page, from that or from the address of an API."""
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[^\s?#]*)?", url):
        raise TrackerError(
            "tracker.url must look like https://bugzilla.example.org, with no login or query in it"
        )
    return re.sub(r"(?<!/)/(rest|\w+\.cgi)$", "", url.rstrip("/"))


# At DEBUG the library logs whole requests, and any reply that it cannot parse.
logging.getLogger("bugzilla._backendrest").addFilter(lambda record: record.levelno > logging.DEBUG)
