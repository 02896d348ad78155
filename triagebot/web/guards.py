"""What every request must pass, and the headers of every answer."""

import secrets
from urllib.parse import urlsplit

from flask import Response, abort, current_app, g, redirect, request, url_for
from werkzeug.wrappers import Response as BaseResponse

from triagebot.config.web import WebSettings
from triagebot.web.site import site

MAX_REQUEST = 256 * 1024  # bytes
_PUBLIC = {"sign_in.sign_in", "metrics.metrics", "metrics.health"}
_POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self';"
    " img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


def check_request() -> BaseResponse | None:
    """Refuse a foreign host, a forged request and anyone who has not signed in."""
    web, writes = site().config.web, request.method not in ("GET", "HEAD")
    if urlsplit(f"//{request.host}").hostname not in _host_names(web):
        abort(
            400, "This page does not answer under that host name. Its administrator sets web.url."
        )
    if writes and request.origin and request.origin not in (web.url, request.host_url.rstrip("/")):
        abort(403, "That request came from another site.")
    if request.endpoint in _PUBLIC:
        return None
    g.session = site().sessions.get(cookie())
    if g.session is None:
        if writes or "X-CSRF-Token" in request.headers:  # the page's own script is asking
            abort(401, "Your sign-in has ended.")
        return redirect(url_for("sign_in.sign_in", next=request.full_path.rstrip("?")))
    token = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
    if writes and not secrets.compare_digest(token.encode(), g.session.csrf.encode()):
        abort(403, "This page belongs to an earlier sign-in. Load it again.")
    return None


def add_headers(response: Response) -> Response:
    response.headers.update(
        {
            "Content-Security-Policy": _POLICY.format(nonce()),
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
    )
    return response


def nonce() -> str:
    return str(g.setdefault("nonce", secrets.token_urlsafe(16)))


def cookie() -> str:
    return request.cookies.get(current_app.config["SIGN_IN_COOKIE"], "")


def _host_names(web: WebSettings) -> set[str]:
    """A page that answered under any name could be read by a site whose DNS points here."""
    named = web.host.lower(), urlsplit(web.url).hostname
    return {"localhost", "127.0.0.1", "::1", *filter(None, named)}
