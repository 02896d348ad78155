"""Runs the page, and keeps what it shows current."""

import signal
import threading
from collections.abc import Callable
from typing import Any

import structlog
from waitress import wasyncore
from waitress.server import create_server

from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.errors import EXPECTED, UserError
from triagebot.service.notify import notify
from triagebot.web.app import create_app
from triagebot.web.guards import MAX_REQUEST
from triagebot.web.site import Site

_THREADS = 8
_PAUSE = 2.0  # seconds between two looks at the stores

log = structlog.get_logger()


class Server:
    """Listens from the moment that it is made, and answers once it runs."""

    def __init__(self, load_config: Callable[[], Config], clock: Clock, port: int | None) -> None:
        self.site = Site(load_config, clock)
        web = self.site.config.web
        self._stopping = threading.Event()
        self._sockets: dict[int, Any] = {}
        self.app = app = create_app(self.site)
        port = web.port if port is None else port
        # The proxy tells the client's address, by which failed sign-ins are counted.
        proxy: dict[str, Any] = (
            {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for"} if web.url else {}
        )
        try:
            self._server = create_server(
                app,
                self._sockets,
                host=web.host,
                port=port,
                threads=_THREADS,
                ident="",
                max_request_body_size=MAX_REQUEST,
                max_request_header_size=MAX_REQUEST,
                **proxy,
            )
        except (OSError, ValueError) as error:
            hint = "check web.host, or give another --port"
            raise UserError(f"cannot listen on {web.host}:{port} ({error}): {hint}") from None
        port = getattr(self._server, "effective_port", port)  # one with several sockets has none
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(web.host, web.host)
        self.url = web.url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        app.config["SIGN_IN_COOKIE"] = f"triagebot-{port}"  # cookies are not kept apart by port

    @property
    def link(self) -> str:
        """The address to open. On the local tracker it signs its holder in."""
        token = self.site.sessions.token
        return f"{self.url}/sign-in?token={token}" if token else self.url

    def run(self) -> None:
        """Answer until SIGINT or SIGTERM. The decisions in hand are finished first."""
        for kind in signal.SIGINT, signal.SIGTERM:
            signal.signal(kind, lambda *_: self.stop())
        print(f"The triage page is at {self.link}", flush=True)
        notify("READY=1")
        self.answer()

    def answer(self) -> None:
        jobs = self.site.keep_up, self.site.sessions.renew
        for job in jobs:
            threading.Thread(target=self._repeat, args=[job], daemon=True).start()
        while not self._stopping.is_set():
            wasyncore.loop(timeout=0.2, map=self._sockets, count=1)
        self._server.task_dispatcher.shutdown(timeout=20)
        wasyncore.close_all(self._sockets)

    def stop(self) -> None:
        self._stopping.set()

    def _repeat(self, job: Callable[[], bool | None]) -> None:
        """A job that returns true has more to do at once."""
        busy: bool | None = True
        while not self._stopping.wait(0.01 if busy else _PAUSE):
            try:
                busy = job()
            except Exception as error:  # the next round may go better
                log.error("round failed", error=error, exc_info=not isinstance(error, EXPECTED))
                busy = False
