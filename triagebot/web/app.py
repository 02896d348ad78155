"""Puts the page's parts together, and turns failures into sentences."""

from flask import Flask, g, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from adapters.tracker import LoginFailed, TrackerError
from triagebot.errors import StorageError, UserError
from triagebot.formats import age, percent, span, stamp
from triagebot.triage.advice import standing
from triagebot.web import activity, decisions, guards, lists, metrics, panels, sign_in
from triagebot.web.site import Site, site


def create_app(shared: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=guards.MAX_REQUEST, SIGN_IN_COOKIE="triagebot")
    app.extensions["site"] = shared
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(percent=percent, stamp=stamp, span=span, standing=standing)
    app.jinja_env.filters.update(age=lambda time: age(time, shared.clock()), url=shared.url)
    app.jinja_env.globals.update(nonce=guards.nonce, site=shared)
    app.before_request(guards.check_request)
    app.after_request(guards.add_headers)
    for module in sign_in, lists, panels, decisions, activity, metrics:
        app.register_blueprint(module.routes)
    for kind in HTTPException, TrackerError, UserError, StorageError:
        app.register_error_handler(kind, _explain)
    return app


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, sentence = error.code or 500, error.description or ""
    elif isinstance(error, LoginFailed):
        site().sessions.sign_out(guards.cookie())
        g.session = None
        status, sentence = 401, "The tracker no longer accepts your key, so your sign-in has ended."
    elif isinstance(error, TrackerError):
        status = 502
        sentence = f"The tracker cannot say what you may see, so nothing is shown: {error}"
    else:
        status = 500 if isinstance(error, StorageError) else 400
        sentence = f"{str(error)[:1].upper()}{str(error)[1:]}."
    if "X-CSRF-Token" in request.headers:
        return {"state": "failed", "sentences": [sentence]}, status
    return render_template("error.html", status=status, sentence=sentence), status
