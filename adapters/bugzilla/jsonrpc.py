"""Requests to stock Bugzilla with the key in their body.

Its REST API takes the key of a read only in the address, which web servers log. So a person's
reads go to JSON-RPC, which runs the same methods and takes them by POST.
"""

import json
import re
from typing import Any
from urllib.parse import unquote

from bugzilla import BugzillaError
from requests import PreparedRequest, Session

from adapters.tracker import Unavailable

SCRIPT = "/jsonrpc.cgi"
# A REST path -> its method. A named group is one more value of that parameter.
METHODS = {
    "bug": "Bug.search",
    "bug/(?P<ids>[^/]+)": "Bug.get",
    "bug/(?P<ids>[^/]+)/comment": "Bug.comments",
    "bug/(?P<ids>[^/]+)/history": "Bug.history",
    "field/bug": "Bug.fields",
    "field/bug/(?P<names>[^/]+)": "Bug.fields",
    "parameters": "Bugzilla.parameters",
    "product": "Product.get",
    "time": "Bugzilla.time",
    "user": "User.get",
    "valid_login": "User.valid_login",
}


def is_read(request: PreparedRequest) -> bool:
    return request.method == "GET" or request.path_url.endswith(SCRIPT)


def read(session: Session, site: str, path: str, params: dict[str, Any]) -> dict[str, Any]:
    """Return what a GET of this REST path would."""
    response = session.post(site + SCRIPT, json=_call(path, params))
    if not response.ok:
        raise Unavailable(
            f"{site}{SCRIPT} answered HTTP {response.status_code}: enable it, since it keeps"
            " people's keys out of the web server's log"
        )
    reply = response.json()
    if error := reply.get("error"):
        raise BugzillaError(error["message"], code=int(error["code"]))
    return reply["result"] if isinstance(reply["result"], dict) else {"result": reply["result"]}


def put_key_in_body(request: PreparedRequest, key: str) -> None:
    """Sign a JSON-RPC call or a REST write."""
    body = json.loads(request.body or "{}")
    params = body["params"][0] if request.path_url.endswith(SCRIPT) else body
    params["Bugzilla_api_key"] = key
    request.prepare_body(None, None, json=body)


def _call(path: str, params: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in params.items() if value not in (None, (), [])}
    if "include_fields" in given:
        given["include_fields"] = given["include_fields"].split(",")
    for pattern, method in METHODS.items():
        if match := re.fullmatch(pattern, path):
            for name, value in match.groupdict().items():
                given[name] = [unquote(value), *given.get(name, ())]
            return {"id": 1, "method": method, "params": [given]}
    raise NotImplementedError(f"no JSON-RPC method is listed for {path}")
