"""Signing in and out."""

import re

from flask import Blueprint, current_app, redirect, render_template, request
from flask.typing import ResponseReturnValue

from adapters.tracker import TrackerError
from triagebot.web import guards
from triagebot.web.sessions import TooManyAttempts
from triagebot.web.site import site

routes = Blueprint("sign_in", __name__)

_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")


@routes.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    sessions, login = site().sessions, request.form.get("login", "").strip()
    key = request.values.get("token") if sessions.token else request.form.get("key")
    if key is None:
        return render_template("sign_in.html", problem=None, login=login)
    try:
        cookie = sessions.sign_in(key.strip(), login or None, request.remote_addr or "")
    except TooManyAttempts:
        problem = "too many attempts have failed: try again in five minutes"
        return render_template("sign_in.html", problem=problem, login=login), 429
    except TrackerError as error:
        return render_template("sign_in.html", problem=str(error), login=login), 401
    sessions.sign_out(guards.cookie())
    wanted = request.args.get("next", "")
    response = redirect(wanted if _OWN_PAGE.fullmatch(wanted) else "/", 303)
    secure = site().config.web.url.startswith("https://")
    name = current_app.config["SIGN_IN_COOKIE"]
    response.set_cookie(name, cookie, httponly=True, samesite="Lax", secure=secure)
    return response


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    site().sessions.sign_out(guards.cookie())
    return redirect("/sign-in", 303)
