"""Bugzilla's REST API over `Data`, bad habits included. It is installed under /bugzilla."""

import json
import re
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qs, urlsplit

from tests.fakes import bugzilla_jsonrpc
from tests.fakes.bugzilla_data import HARMONY, KEYWORDS, MOZILLA, RED_HAT, Error, stamp
from tests.fakes.bugzilla_front import HTML, Reply

ZONE = timezone(timedelta(hours=-5))  # in which it reads a time without a Z
FIELDS = ("bug_id", "short_desc", "bug_status", "bug_severity", "priority", "status_whiteboard")
PRIORITIES = ("Highest", "High", "Normal", "Low", "Lowest", "---")


class Query(dict):
    def one(self, name, default=None):
        return self.get(name, [default])[0]

    def pick(self, item):
        """Unknown names are dropped without a word."""
        wanted = {name.partition(".")[0] for name in self.one("include_fields", "").split(",")}
        return {
            k: v for k, v in item.items() if wanted == {""} or k.removesuffix("_detail") in wanted
        }


class Server:
    def __init__(self, data):
        self.data = data
        self.keys = {}  # API key -> login
        self.cap = 1000 if data.dialect is RED_HAT else 10_000  # a search stops there, silently
        self.ignores_offset = False
        self.routes = {
            "GET version": lambda *_: {"version": data.dialect.version},
            "GET time": lambda *_: {"db_time": stamp(data.clock), "tz_name": "UTC"},
            "GET parameters": self.parameters,
            "GET valid_login": lambda user, query, _: {"result": user == query.one("login")},
            "GET user": self.users,
            "GET product": self.products,
            "GET field/bug": lambda *_: {"fields": [{"name": name} for name in FIELDS]},
            "GET field/bug/keywords": lambda *_: {
                "fields": [{"values": [{"name": k} for k in KEYWORDS]}]
            },
            "GET field/bug/bug_severity": lambda *_: _field(data.severities),
            "GET field/bug/priority": lambda *_: _field(PRIORITIES),
            "GET bug": self.search,
            "GET bug/([^/]+)": lambda user, query, _, id: {
                "bugs": [self.show(data.bug(user, id), query)]
            },
            "GET bug/([^/]+)/comment": self.comments,
            "GET bug/([^/]+)/history": self.history,
            "POST bug": lambda user, _, body: {"id": data.create(user, body)},
            "POST bug/([^/]+)/comment": self.comment,
            "PUT bug/([^/]+)": self.update,
            r"PUT bug/comment/(\d+)/tags": self.tag,
            "GET field/bug/bug_status": lambda *_: data.catalog.statuses_json(),
            "POST component": self.add_component,
        }
        if data.dialect in (MOZILLA, HARMONY):
            self.routes["GET valid_login"] = lambda user, query, _: user == query.one("login")
            self.routes["GET whoami"] = lambda user, *_: {"name": _logged_in(user)}
        if data.dialect is MOZILLA:
            del self.routes["GET parameters"]

    def answer(self, request):
        url = urlsplit(request.target)
        if len(request.target) > 8190:
            return Reply(414, b"<h1>Request-URI Too Long</h1>", HTML)
        if url.path == "/bugzilla/jsonrpc.cgi":
            return self.answer_call(json.loads(request.body))
        if not url.path.startswith("/bugzilla/rest/"):
            return Reply(404, b"<h1>Not Found</h1>", HTML)
        path = url.path.removeprefix("/bugzilla/rest/")
        query = Query(parse_qs(url.query, keep_blank_values=True))
        body = json.loads(request.body or "{}")
        if "Bugzilla_api_key" in body:
            query["Bugzilla_api_key"] = [body["Bugzilla_api_key"]]
        try:
            user = self.log_in(request.headers, query)
            result = self.route(user, request.method, path, query, body)
            status = 201 if request.method == "POST" else 200
        except Error as error:
            status, result = error.status, error.body
        return Reply(status, json.dumps(result).encode(), {"Content-Type": "application/json"})

    def answer_call(self, call):
        path, query = bugzilla_jsonrpc.as_rest(call)
        try:
            result = self.route(self.log_in({}, Query(query)), "GET", path, Query(query), {})
        except Error as error:
            result = error.body
        reply = json.dumps(bugzilla_jsonrpc.reply(call, result)).encode()
        return Reply(200, reply, {"Content-Type": "application/json"})

    def add_component(self, user, query, body):
        about = body["product"], body["name"], body["default_assignee"]
        return {"id": self.data.catalog.add_component(*about)}

    def log_in(self, headers, query):
        """A key in the wrong place is ignored, and the caller is anonymous."""
        key = query.one("Bugzilla_api_key")
        if self.data.dialect is RED_HAT:
            if key:
                raise Error(32000, "The API key must be sent in the Authorization header.")
            key = headers.get("authorization", "").removeprefix("Bearer ")
        elif self.data.dialect in (MOZILLA, HARMONY):
            key = key or headers.get("x-bugzilla-api-key")
        if key and key not in self.keys:
            raise Error(306, "The API key you specified is invalid.")
        if key and not self.data.users[self.keys[key]]["can_login"]:
            raise Error(301, "This account has been disabled.")
        return self.keys.get(key)

    def route(self, user, method, path, query, body):
        for pattern, action in self.routes.items():
            if match := re.fullmatch(pattern, f"{method} {path}"):
                caller = user if method == "GET" else _logged_in(user)
                return action(caller, query, body, *match.groups())
        raise Error(32614, f"A REST API resource was not found for '{method} /{path}'.")

    def parameters(self, user, query, body):
        levels = {"defaultseverity": self.data.dialect.severities[1], "defaultpriority": "---"}
        return {
            "parameters": {"urlbase": self.data.urlbase, **levels}
            if user
            else {"requirelogin": "0"}
        }

    def users(self, user, query, body):
        users = [self.data.user(name) for name in query.get("names", ())]
        for words in query.get("match", ()):
            known = map(self.data.user, self.data.users)
            users += [u for u in known if u["can_login"] and words.lower() in u["name"]]
        for found in users:
            found["groups"] = [{"name": name} for name in found["groups"] if found["name"] == user]
            if not user:
                del found["can_login"], found["groups"]
        return {"users": [query.pick(found) for found in reversed(users)]}

    def products(self, user, query, body):
        names = [name for name in self.data.products if name in query.get("names", [name])]
        if query.one("type") == "selectable":  # a hidden product may still be open for filing
            names = [name for name in names if self.data.sees_product(user, name)]
        shown = (name for name in names if name not in self.data.blind.get(user, ()))
        return {"products": [query.pick(self.data.catalog.product_json(name)) for name in shown]}

    def search(self, user, query, body):
        """An unknown parameter, or an empty one, matches everything."""
        bugs = [bug for bug in self.data.bugs.values() if self.data.can_see(user, bug)]
        if query.one("product"):
            bugs = [bug for bug in bugs if bug["product"] in query["product"]]
        if query.one("id"):
            ids = set(",".join(query["id"]).split(","))
            bugs = [bug for bug in bugs if str(bug["id"]) in ids]
        for field in ("last_change_time", "creation_time"):
            if since := query.one(field):
                bugs = [bug for bug in bugs if _moment(bug[field]) >= _moment(since)]
        if (query.one("f2"), query.one("o2")) == ("creation_ts", "lessthan"):
            bugs = [bug for bug in bugs if _moment(bug["creation_time"]) < _moment(query.one("v2"))]
        if (query.one("f1"), query.one("o1")) == ("bug_id", "greaterthan"):
            bugs = [bug for bug in bugs if bug["id"] > int(query.one("v1"))]
        bugs.sort(key=lambda bug: bug["id"], reverse=query.one("order") != "bug_id")
        cap = min(self.cap, 20) if self.data.dialect is RED_HAT and not user else self.cap
        limit = min(int(query.one("limit", 0)) or cap, cap)
        offset = 0 if self.ignores_offset else int(query.one("offset", 0))
        return {"bugs": [self.show(bug, query) for bug in bugs[offset:][:limit]]}

    def show(self, bug, query):
        shown = {name: value for name, value in bug.items() if name not in ("comments", "history")}
        for role in ("creator", "assigned_to"):
            shown[f"{role}_detail"] = {"name": bug[role], "email": bug[role]}
        if self.data.dialect is MOZILLA:
            shown["type"] = "defect"
        if self.data.dialect is RED_HAT:
            del shown["see_also"]
            shown.update(component=[bug["component"]], version=[bug["version"]])
            shown["assigned_to"] = self.data.users[bug["assigned_to"]]["real_name"]
        return query.pick(shown)

    def several(self, user, query, id):
        """One that is hidden or missing fails them all."""
        return [self.data.bug(user, id) for id in reversed([id, *query.get("ids", ())])]

    def comments(self, user, query, body, id):
        insider = "insiders" in self.data.groups(user)
        return {
            "bugs": {
                str(bug["id"]): {
                    "comments": [
                        query.pick(c) for c in bug["comments"] if insider or not c["is_private"]
                    ]
                }
                for bug in self.several(user, query, id)
            }
        }

    def history(self, user, query, body, id):
        bugs = self.several(user, query, id)
        return {"bugs": [{"id": bug["id"], "history": bug["history"]} for bug in bugs]}

    def comment(self, user, query, body, id):
        return {"id": self.data.comment(user, id, body["comment"], body.get("is_private", False))}

    def update(self, user, query, body, id):
        ids = body.get("ids", [id])
        return {
            "bugs": [{"id": int(id), "changes": self.data.update(user, id, body)} for id in ids]
        }

    def tag(self, user, query, body, id):
        if "editbugs" not in self.data.groups(user):
            raise Error(304, "Sorry, you aren't a member of the 'editbugs' group.")
        comments = (comment for bug in self.data.bugs.values() for comment in bug["comments"])
        comment = next(comment for comment in comments if comment["id"] == int(id))
        comment["tags"] = sorted({*comment["tags"], *body["add"]})
        return comment["tags"]


def _moment(text):
    moment = datetime.fromisoformat(text)
    return moment if text.endswith("Z") else moment.replace(tzinfo=ZONE)


def _field(names):
    values = [{"name": name, "sort_key": 100 * place} for place, name in enumerate(names, 1)]
    return {"fields": [{"values": values}]}


def _logged_in(user):
    if not user:
        raise Error(410, "You must log in before using this part of Bugzilla.")
    return user
