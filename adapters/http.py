"""The transport under both client libraries: polite, bounded, and silent about secrets."""

import logging
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

import stamina
from requests import PreparedRequest, Response, Session
from requests.adapters import HTTPAdapter
from requests.exceptions import SSLError, Timeout

from adapters.settings import TrackerSettings
from adapters.tracker import Unavailable

ATTEMPTS = 3
BURST = 10  # requests that may go out at once, before the rate applies
LONGEST_WAIT = 5.0  # seconds; a longer pause is the caller's to sit out
LONGEST_PAUSE = 86_400.0  # a Retry-After beyond this is taken for a mistake


def is_get(request: PreparedRequest) -> bool:
    return request.method == "GET"


def this_hour() -> int:
    """Return a number that changes hourly. As an argument, it makes a cached answer expire."""
    return int(time.monotonic() // 3600)


class Transport(HTTPAdapter):
    """Returns API replies, 4xx included. Anything else raises `Unavailable`, with no chain.

    That is a network failure, 408, 429, 5xx, a redirect, or a web page served as a success.
    Only requests that `is_read` accepts are retried. `sign` adds the credentials to a copy of the
    request, so neither the client library nor the reply ever holds them.

    Backoff is counted in turns of `requests_per_minute`, so at a high rate nothing sleeps.
    """

    def __init__(
        self,
        settings: TrackerSettings,
        *,
        is_read: Callable[[PreparedRequest], bool] = is_get,
        sign: Callable[[PreparedRequest], object] = lambda request: None,
    ) -> None:
        super().__init__()
        self.unstated_pause: float | None = None  # seconds that a 429 without Retry-After means
        self.seconds_busy = 0.0  # spent on requests, without the waits between them
        self._is_read = is_read
        self._sign = sign
        self._timeout = settings.timeout_seconds
        self._interval = 60 / settings.requests_per_minute
        self._next_turn = self._paused_until = time.monotonic()

    def install(self, session: Session) -> Session:
        session.mount("http://", self)
        session.mount("https://", self)
        return session

    def send(self, request: PreparedRequest, *args: Any, **options: Any) -> Response:
        options["timeout"] = self._timeout
        for attempt in stamina.retry_context(
            on=lambda error: self._is_read(request) and _may_pass_soon(error),
            attempts=ATTEMPTS,
            timeout=None,
            wait_initial=self._interval,
            wait_jitter=self._interval,
            wait_max=LONGEST_WAIT,
        ):
            with attempt:
                self._wait_for_turn()
                sent = time.monotonic()
                response = self._exchange(request, *args, **options)
                self.seconds_busy += time.monotonic() - sent
                self._require_api_reply(response)
        return response

    def _wait_for_turn(self) -> None:
        now = time.monotonic()
        pause = self._paused_until - now
        if pause > LONGEST_WAIT:
            raise Unavailable(
                f"the tracker asked for a pause, of which {pause:.0f} s remain", retry_after=pause
            )
        self._next_turn = max(self._next_turn, now) + self._interval
        wait = max(pause, self._next_turn - now - BURST * self._interval)
        if wait > 0:
            time.sleep(wait)

    def _exchange(self, request: PreparedRequest, *args: Any, **options: Any) -> Response:
        signed = request.copy()
        self._sign(signed)
        try:
            response = super().send(signed, *args, **options)
            response.content  # noqa: B018 - read here, so that a reply that breaks off is retried
        except Timeout:
            cause = f"did not answer in {self._timeout:g} s: if that lasts, raise timeout_seconds"
        except SSLError:
            cause = "failed the TLS check: name a private authority in $SSL_CERT_FILE"
        except (OSError, ValueError) as error:
            cause = f"is out of reach ({type(error).__name__}): check tracker.url and the network"
        else:
            response.request, response.url = request, request.url or ""
            return response
        # Raised out here, because the original error quotes the signed request.
        raise Unavailable(f"{urlsplit(request.url or '').hostname} {cause}")

    def _require_api_reply(self, response: Response) -> None:
        host, status = urlsplit(response.url).hostname, response.status_code
        if status in (408, 429) or status >= 500:
            pause = _retry_after(response) or (self.unstated_pause if status == 429 else None)
            self._paused_until = time.monotonic() + (pause or 0)
            hint = "lower tracker.requests_per_minute" if status == 429 else "check the server"
            raise Unavailable(
                f"{host} answered HTTP {status}: if that lasts, {hint}", retry_after=pause
            )
        if response.is_redirect:
            # Following it would turn a write into a read, or take the key to another host.
            target = urlsplit(urljoin(response.url, response.headers["Location"]))
            raise Unavailable(
                f"{host} redirects to {target.scheme}://{target.hostname}: set tracker.url to the"
                " final address, or exempt the API from single sign-on"
            )
        if response.ok and response.content[:1024].lstrip().startswith(b"<"):
            raise Unavailable(
                f"{host} sent a web page, not an API reply: check tracker.url, or exempt the API"
                " from single sign-on"
            )


def _may_pass_soon(error: BaseException) -> bool:
    return isinstance(error, Unavailable) and (error.retry_after or 0) <= LONGEST_WAIT


def _retry_after(response: Response) -> float | None:
    """The header in seconds. A date is set against the server's own clock, where it sent that."""
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        seconds = float(value)
    elif until := _http_date(value):
        now = _http_date(response.headers.get("Date", "")) or datetime.now(UTC)
        seconds = (until - now).total_seconds()
    else:
        return None
    return min(max(seconds, 0), LONGEST_PAUSE)


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _hide_query(record: logging.LogRecord) -> bool:
    """urllib3 logs whole URLs, and stock Bugzilla takes the key only in the query string."""
    record.msg, record.args = re.sub(r"\?\S+", "?...", record.getMessage()), ()
    return True


for _logger in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_logger).addFilter(_hide_query)
