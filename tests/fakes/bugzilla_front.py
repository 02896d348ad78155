"""A loopback web server that stands before a Bugzilla, fake or real, to count and to fail."""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    target: str  # path and query
    headers: dict = field(default_factory=dict)  # names in lower case
    body: bytes = b""

    @property
    def is_read(self):
        return self.method == "GET" or self.target.endswith("/jsonrpc.cgi")


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)  # a Content-Length here may promise too much


HTML = {"Content-Type": "text/html"}
FAULTS = {
    "429": Reply(429, b"<h1>Too Many Requests</h1>", {**HTML, "Retry-After": "0"}),
    "503": Reply(503, b"<h1>Service Unavailable</h1>", HTML),
    "login page": Reply(200, b"<!DOCTYPE html><title>Sign in</title>", HTML),
}


class Front:
    """`answer` takes a Request, and returns a Reply, or None to break the connection."""

    def __init__(self, answer):
        self.answer = answer
        self.url = ""
        self.log = []
        self.faults = {}  # "reads" or "writes" -> a name in FAULTS, or "drop after storing"

    def handle(self, request):
        self.log.append(request)
        fault = self.faults.get("reads" if request.is_read else "writes")
        if fault in FAULTS:
            return FAULTS[fault]
        reply = self.answer(request)
        return None if fault else reply


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.front.handle(Request(self.command, self.path, headers, body))
        if reply is None:
            return
        with suppress(ConnectionError):  # the client has timed out, or has been killed
            self.send_response_only(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_POST = do_PUT = respond


@contextmanager
def serve(answer):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.front = Front(answer)
        server.front.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.front
        finally:
            server.shutdown()
