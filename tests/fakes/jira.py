"""Jira Cloud and Data Center on loopback, with their bad habits."""

import base64
import json
import os
import re
import threading
from contextlib import contextmanager
from email.utils import format_datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from adapters.jira.settings import JiraSettings
from tests.fakes.jira_data import BOT_LEVEL, HIDDEN_LEVEL, SEVERITY, Data, Rights
from tests.fakes.jira_reads import ROUTES, Error
from tests.fakes.jira_real import URL_VARIABLE, real_jira
from tests.fakes.jira_triage import usual_workflow
from tests.fakes.jira_writes import Api
from tests.fakes.site import KEY, triager_key

API = re.compile(r"(?:/ex/jira/[\w-]+)?/rest/api/(?:2|latest)/(.+)")
READS_BY_POST = (
    "search",
    "search/jql",
    "search/approximate-count",
    "issue/bulkfetch",
    "changelog/bulkfetch",
)
EDITING = ("EDIT_ISSUES", "ASSIGN_ISSUES", "LINK_ISSUES", "TRANSITION_ISSUES")
SCOPES = ("read:jira-work", "write:jira-work", "read:jira-user")
FAULTS = {
    "429": (429, {"errorMessages": ["Rate limit exceeded."]}, {"Retry-After": "0"}),
    "503": (503, "<html>Service Unavailable</html>", {}),
    "login page": (200, "<!DOCTYPE html><html><title>Log in</title></html>", {}),
}


class FakeJira:
    """A `Site`. The attributes under "Switches" turn on what differs between real sites."""

    key = KEY
    products = ("WID", "GAD")
    severities = ("Highest", "Medium", "Low")

    def __init__(self, cloud):
        self.data = Data(cloud)
        self.bot = self.data.add_user("bot")
        self.people = tuple(map(self.data.add_user, ("rita", "anna", "ann", "dev", "eli", "fay")))
        self.url = ""
        self.requests = self.writes = 0
        self.log = []  # each of the bot's requests, as (method, path, given)
        self.addresses = []  # of the same requests
        self._faults = {}
        self._revoked = False
        self.triagers = {}  # account -> its groups, hidden projects and missing permissions
        # Switches
        self.public = True  # strangers may read
        self.closed = False  # strangers get 401, whatever they ask
        self.reports_bad_keys = cloud  # in a header; else a bad key passes for none in silence
        self.hidden_from_bot = set()  # project keys
        self.workflow = usual_workflow()
        self.page_cap = None
        self.result_window = 10_000
        self.unindexed = set()  # ids that search does not find yet
        self.lacks = set()  # the bot's missing permissions
        self.off_screen = set()  # field ids
        self.custom_fields = {SEVERITY: "Severity"}
        self.ignores_internal = False
        self.translations = {}  # into the account's language
        self.scopes = set(SCOPES)  # of the token, which only the gateway checks
        self.total_counts_page = False  # in an embedded changelog, as the spec words it
        self.tamper = lambda path, reply: reply  # reply is (status, body, headers)

    def settings(self, **changes):
        usual = {"kind": "jira", "url": self.url, "user": "bot@example.org"}
        usual |= {"products": self.products[:1], "requests_per_minute": 1e9}
        return JiraSettings(**usual | changes)

    def now(self):
        return self.data.clock

    def advance(self, time):
        self.data.clock += time

    def file(self, summary, description="", *, by=None, product=None, restricted=False, **fields):
        if restricted:  # the harder case: the bot can see it, and must not keep it
            fields["security"] = BOT_LEVEL
        project, by = product or self.products[0], by or self.people[0]
        return self.data.create(project, summary, description, by, **fields)

    def comment(self, id, text, *, by, private=False, internal=False):
        visibility = {"type": "role", "value": "Developers"} if private else None
        properties = [{"key": "sd.public.comment", "value": {"internal": True}}] * internal
        self.data.add_comment(self.data.issues[id], by, text, properties, visibility)

    def change(self, id, *, by, **fields):
        issue = self.data.issues[id]
        if "link" in fields:
            self.data.link("Relates", issue, self.data.issues[fields.pop("link")], by)
        if "label" in fields:
            fields["labels"] = sorted({*issue.labels, fields.pop("label")})
        if "severity" in fields:
            fields["priority"] = fields.pop("severity")
        self.data.edit(issue, by, **fields)

    def resolve(self, id, *, by, duplicate_of=None):
        issue = self.data.issues[id]
        if duplicate_of:
            self.data.link("Duplicate", issue, self.data.issues[duplicate_of], by)
        self.data.close(issue, by, "Duplicate" if duplicate_of else "Done")

    def restrict(self, id):
        self.data.edit(self.data.issues[id], self.people[-1], security=HIDDEN_LEVEL)

    def hide_product(self, product, hidden=True):
        (self.hidden_from_bot.add if hidden else self.hidden_from_bot.discard)(product)

    def move(self, id, product):
        self.data.move(self.data.issues[id], self.people[-1], product)

    def disable(self, name):
        self.data.users[name].active = False

    def bot_comments(self, id):
        """Also those without an author, which is what a dead key would leave."""
        return [c["body"] for c in self.data.issues[id].comments if c["by"] in (self.bot, None)]

    def fail(self, fault, *, on="writes"):
        self._faults = {**self._faults, on: fault} if fault else {}

    def revoke_key(self, revoked=True):
        self._revoked = revoked

    def add_triager(self, name, groups=("triagers",), blind_to=(), may_edit=True):
        lacks = () if may_edit else EDITING
        self.triagers[self.data.add_user(name)] = Rights(set(groups), set(blind_to), set(lacks))
        return triager_key(name), f"{name}@example.org"

    def add_component(self, product, name, assignee=None):
        self.data.projects[product].component_leads[name] = assignee

    def comments_of(self, id, account):
        return [c["body"] for c in self.data.issues[id].comments if c["by"] == account]

    def credentials(self, id):
        """A person's "user:token" on Cloud, or token on Data Center."""
        login = self.data.users[id].login
        token = KEY if id == self.bot else f"token-of-{login}"
        token = triager_key(login) if id in self.triagers else token
        return f"{login}@example.org:{token}" if self.data.cloud else token

    def answer(self, method, target, headers, body):
        """The reply as (status, body, headers), or None to drop the connection."""
        url = urlsplit(target)
        if not (api := API.fullmatch(url.path)):
            return 404, "<html>Oops, you've found a dead link.</html>", {}
        if len(target) > 8192:
            return 413, "<html>Request too large</html>", {}
        path = unquote(api[1])
        given = {k: v[0] if len(v) == 1 else v for k, v in parse_qs(url.query).items()}
        given |= json.loads(body or "{}")
        user = self._user(headers)
        forced = self.data.cloud and headers.get("X-Force-Accept-Language") == "true"
        english = forced and headers.get("Accept-Language", "").startswith("en")
        self.data.names = {} if english else self.translations
        if user in self.people:
            return self._dispatch(method, path, user, given)
        kind = "reads" if method == "GET" or path in READS_BY_POST else "writes"
        self.requests += 1
        self.writes += kind == "writes"
        self.log.append((method, path, given))
        self.addresses.append(target)
        if (fault := self._faults.get(kind)) in FAULTS:
            return FAULTS[fault]
        if url.path.startswith("/ex/jira/") and _scope(kind, path) not in self.scopes:
            return 401, {"code": 401, "message": "Unauthorized; scope does not match"}, {}
        if self.data.cloud and headers.get("Authorization", "").startswith("Bearer"):
            return 403, {"error": "Failed to parse Connect Session Auth Token"}, {}
        status, reply, extra = self._dispatch(method, path, user, given)
        if user is None and "Authorization" in headers and self.reports_bad_keys:
            extra["X-Seraph-LoginReason"] = "AUTHENTICATED_FAILED"
        return None if fault else self.tamper(path, (status, reply, extra))

    def _user(self, headers):
        scheme, _, secret = headers.get("Authorization", "").partition(" ")
        if not self.data.cloud and "JSESSIONID=bot-session" in headers.get("Cookie", ""):
            return self.bot
        if scheme != ("Basic" if self.data.cloud else "Bearer"):
            return None
        secret = base64.b64decode(secret).decode() if self.data.cloud else secret
        valid = [*self.people, *self.triagers, *([] if self._revoked else [self.bot])]
        return next((id for id in valid if self.credentials(id) == secret), None)

    def _dispatch(self, method, path, user, given):
        if self.closed and user is None:
            return 401, "<html>Unauthorized (401)</html>", {}
        headers = {"Set-Cookie": "JSESSIONID=bot-session; Path=/"} if user == self.bot else {}
        dialect = "cloud" if self.data.cloud else "server"
        for verb, pattern, only, handler in ROUTES:
            if verb == method and only in (None, dialect) and (found := pattern.fullmatch(path)):
                try:
                    reply = handler(Api(self, user, given), *found.groups())
                except Error as error:
                    return error.status, error.body, headers
                status, body = reply if isinstance(reply, tuple) else (200, reply)
                return 204 if reply is None else status, body, headers
        return 404, "<status><message>null for uri</message></status>", headers


def _scope(kind, path):
    if path == "priority/search":
        return "manage:jira-configuration"
    if path.startswith(("myself", "user")):
        return "read:jira-user"
    return "read:jira-work" if kind == "reads" else "write:jira-work"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = site.answer(self.command, self.path, self.headers, body)
        if reply is None:
            self.close_connection = True
            return
        status, body, headers = reply
        is_page = isinstance(body, str)
        content = b"" if body is None else (body if is_page else json.dumps(body)).encode()
        usual = {"Content-Type": "text/html" if is_page else "application/json"}
        usual |= {"Content-Length": len(content), "Date": format_datetime(site.now(), usegmt=True)}
        self.send_response_only(status)
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = serve


@contextmanager
def fake_jira(folder=None, *, cloud):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.site = FakeJira(cloud)
        server.site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


SITES = {
    "jira-cloud": partial(fake_jira, cloud=True),
    "jira-data-center": partial(fake_jira, cloud=False),
}
if os.environ.get(URL_VARIABLE):
    SITES["jira-real"] = real_jira
