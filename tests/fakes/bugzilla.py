"""Bugzilla as a `Site`: a fake of each dialect, and a real server if one is named.

People act on both through the same REST calls, so a test that passes on both shows them to agree.
"""

import json
import os
import re
import secrets
import time
from contextlib import contextmanager
from datetime import datetime
from functools import partial

import pytest
import requests
import urllib3

from adapters.bugzilla.settings import BugzillaSettings
from tests.fakes.bugzilla_data import HARMONY, MOZILLA, RED_HAT, STOCK, Data
from tests.fakes.bugzilla_front import Reply, serve
from tests.fakes.bugzilla_server import Query, Server
from tests.fakes.site import KEY, triager_key

REAL = "TRIAGEBOT_TEST_BUGZILLA_"  # URL, USER, KEY and ADMIN_KEY: see docs/bugzilla.md
NAMES = ("rita", "alice", "bob", "carol", "dave", "erin")
ADMIN = "admin@example.org"


class BugzillaSite:
    """Each product has a group of its own name, which nobody but the administrator is in."""

    front = None
    path = ""
    dialect = STOCK

    @property
    def severities(self):
        return self.dialect.severities

    @property
    def has_links(self):
        return self.dialect is not RED_HAT

    @property
    def requests(self):
        return len(self.front.log)

    @property
    def writes(self):
        return sum(not request.is_read for request in self.front.log)

    @property
    def addresses(self):
        return [request.target for request in self.front.log]

    def settings(self):
        return BugzillaSettings(
            kind="bugzilla",
            url=self.front.url + self.path,
            user=self.bot,
            products=self.products[:1],
            requests_per_minute=1e6,
        )

    def now(self):
        return datetime.fromisoformat(self.call(ADMIN, "GET", "time")["db_time"])

    def file(self, summary, description="", *, by=None, product=None, restricted=False, **more):
        bug = {"product": product or self.products[0], "component": "General", "version": "1.0"}
        bug.update(summary=summary, description=description, op_sys="All", platform="All", **more)
        id = str(self.call(by or self.people[0], "POST", "bug", bug)["id"])
        if restricted:
            self.restrict(id)
        return id

    def comment(self, id, text, *, by, private=False):
        self.call(by, "POST", f"bug/{id}/comment", {"comment": text, "is_private": private})

    def update(self, id, by=ADMIN, **body):
        self.call(by, "PUT", f"bug/{id}", body)

    def change(self, id, *, by, assignee=None, label=None, link=None, **body):
        if assignee:
            body["assigned_to"] = assignee
        if label:
            body["whiteboard"] = f"{self.bug(id)['whiteboard']}[{label}]"
        if link:
            body["see_also"] = {"add": [link]}
        self.update(id, by, **body)

    def resolve(self, id, *, by, duplicate_of=None):
        if duplicate_of:
            self.update(id, by, dupe_of=duplicate_of)
        else:
            self.update(id, by, status=self.dialect.closed, resolution="FIXED")

    def restrict(self, id):
        self.update(id, groups={"add": [self.bug(id)["product"]]})

    def move(self, id, product):
        self.update(id, self.people[-1], product=product, component="General", version="1.0")

    def bug(self, id):
        return self.call(ADMIN, "GET", f"bug/{id}")["bugs"][0]

    def comments(self, id):
        return self.call(ADMIN, "GET", f"bug/{id}/comment")["bugs"][id]["comments"]

    def bot_comments(self, id):
        return self.comments_of(id, self.bot)

    def comments_of(self, id, account):
        return [c["text"] for c in self.comments(id) if c["creator"] == account and c["count"]]

    def add_component(self, product, name, assignee=None):
        about = {"product": product, "name": name, "description": "For a test"}
        about["default_assignee"] = assignee or "nobody@example.org"
        self.call(ADMIN, "POST", "component", about)

    def fail(self, fault, *, on="writes"):
        self.front.faults = {**self.front.faults, on: fault} if fault else {}


class FakeSite(BugzillaSite):
    key = KEY
    bot = "bot@example.org"
    people = tuple(f"{name}@example.org" for name in NAMES)
    products = ("Widget", "Gadget")
    path = "/bugzilla/"

    def __init__(self, dialect):
        self.dialect = dialect
        self.data = Data(dialect, self.products)
        self.data.add_user(self.bot, "editbugs")
        self.data.add_user(ADMIN, "editbugs", "insiders", *self.products)
        for name in self.people:
            self.data.add_user(name, "editbugs", "insiders")
        self.server = Server(self.data)
        self.answer = self.server.answer
        self.revoke_key(False)

    def call(self, user, method, path, body=None):
        return self.server.route(user, method, path, Query(), body)

    def advance(self, time):
        self.data.clock += time

    def hide_product(self, product, hidden=True):
        self.data.hidden.pop(product, None)
        if hidden:
            self.data.hidden[product] = self.bot

    def disable(self, name):
        self.data.users[name]["can_login"] = False

    def set_group(self, name, group, member):
        groups = self.data.users[name]["groups"]
        (groups.add if member else groups.discard)(group)

    def revoke_key(self, revoked=True):
        self.server.keys.pop(KEY, None)
        if not revoked:
            self.server.keys[KEY] = self.bot

    def add_triager(self, name, groups=("triagers",), blind_to=(), may_edit=True):
        key, login = triager_key(name), f"{name}@example.org"
        self.data.add_user(login, *groups, *["editbugs"] * may_edit)
        self.data.blind[login] = set(blind_to)
        self.server.keys[key] = login
        return key, login


class RealSite(BugzillaSite):
    """Makes new people and products for each test, and leaves them there."""

    def __init__(self):
        self.url, self.bot, self.key, self._admin_key = (
            os.environ[REAL + name] for name in ("URL", "USER", "KEY", "ADMIN_KEY")
        )
        self._http = urllib3.PoolManager(retries=False, timeout=60)
        self._password = secrets.token_hex()
        self._last_write = 0.0
        run = secrets.token_hex(4)
        self.people = tuple(f"{name}.{run}@example.org" for name in NAMES)
        self.products = (f"Widget-{run}", f"Gadget-{run}")
        self._set_up()

    def _set_up(self):
        for name, login in zip(NAMES, self.people, strict=True):
            user = {"email": login, "full_name": name.title(), "password": self._password}
            self.call(ADMIN, "POST", "user", user)
            self.call(ADMIN, "PUT", f"user/{login}", {"groups": {"add": ["editbugs", "insiders"]}})
        self.set_group(self.bot, "editbugs", True)
        self.set_group(self.bot, "insiders", False)
        self.revoke_key(False)
        for product in self.products:
            about = {"description": "For a test", "name": product, "version": "1.0"}
            self.call(ADMIN, "POST", "product", {**about, "create_series": False})
            about.update(name="General", product=product, default_assignee="nobody@example.org")
            del about["version"]
            self.call(ADMIN, "POST", "component", about)

    def call(self, user, method, path, body=None):
        login = f"Bugzilla_login={user}&Bugzilla_password={self._password}"
        if user == ADMIN:
            login = f"Bugzilla_api_key={self._admin_key}"
        url = f"{self.url.rstrip('/')}/rest/{path}?{login}"
        result = json.loads(self._http.request(method, url, json=body).data)
        assert not result.get("error"), result
        if method != "GET":
            self._last_write = time.time()
        return result

    def answer(self, request):
        # As on a fake, the second of people's last write is over when the bot looks.
        time.sleep(max(0, int(self._last_write) + 1 - time.time()))
        reply = self._http.request(
            request.method,
            self.url.rstrip("/") + request.target,
            body=request.body or None,
            headers={**request.headers, "accept-encoding": "identity"},
        )
        return Reply(reply.status, reply.data, {"Content-Type": reply.headers["Content-Type"]})

    def add_triager(self, name, groups=("triagers",), blind_to=(), may_edit=True):
        if blind_to:
            pytest.skip("a product's group controls cannot be set through the API")
        login = f"{name}.{secrets.token_hex(4)}@example.org"
        user = {"email": login, "full_name": name.title(), "password": self._password}
        self.call(ADMIN, "POST", "user", user)
        known = {group["name"] for group in self.call(ADMIN, "GET", "group")["groups"]}
        for group in (*groups, *["editbugs"] * may_edit):
            if group not in known:
                self.call(ADMIN, "POST", "group", {"name": group, "description": "For tests"})
            self.set_group(login, group, True)
        self._offer_needinfo()
        return self._new_key(login), login

    def _offer_needinfo(self):
        if not self.call(ADMIN, "GET", f"flag_type/{self.products[0]}")["bug"]:
            flag = {"name": "needinfo", "description": "For a test", "target_type": "bug"}
            self.call(ADMIN, "POST", "flag_type", {**flag, "inclusions": list(self.products)})

    def _new_key(self, login):
        """The API cannot make a key, so this fills in the form as its owner would."""
        form = {"Bugzilla_login": login, "Bugzilla_password": self._password, "tab": "apikey"}
        url = f"{self.url.rstrip('/')}/userprefs.cgi"
        with requests.Session() as browser:
            browser.get(url, timeout=60)  # the login form has a token only once a cookie is set
            page = browser.get(url, timeout=60).text
            form["Bugzilla_login_token"] = _form_value(page, "Bugzilla_login_token")
            page = browser.post(url, form, timeout=60).text
            form = {"tab": "apikey", "dosave": 1, "new_key": 1, "token": _form_value(page, "token")}
            return re.search(r"<td>(\w{40})</td>", browser.post(url, form, timeout=60).text)[1]

    def hide_product(self, product, hidden=True):
        pytest.skip("a product's group controls cannot be set through the API")

    def advance(self, time):
        pytest.skip("a real server's clock cannot be set")

    def disable(self, name):
        self.call(ADMIN, "PUT", f"user/{name}", {"login_denied_text": "Has left."})

    def set_group(self, name, group, member):
        self.call(
            ADMIN, "PUT", f"user/{name}", {"groups": {"add" if member else "remove": [group]}}
        )

    def revoke_key(self, revoked=True):
        """The API cannot revoke a key, so this closes the account."""
        self.call(ADMIN, "PUT", f"user/{self.bot}", {"login_denied_text": "Closed." * revoked})


def _form_value(page, name):
    return re.findall(rf'name="{name}"\s+value="([^"]*)"', page)[-1]


@contextmanager
def _open(make_site, tmp_path):
    site = make_site()
    with serve(site.answer) as site.front:
        if site.dialect is MOZILLA:  # it does not tell its address, so the bot must use that one
            site.data.urlbase = site.settings().url
        yield site


FAKES = {
    "bugzilla": partial(_open, partial(FakeSite, STOCK)),
    "bugzilla-mozilla": partial(_open, partial(FakeSite, MOZILLA)),
    "bugzilla-redhat": partial(_open, partial(FakeSite, RED_HAT)),
}
# It differs from the others in its login alone, so it is not among the `SITES`.
harmony = partial(_open, partial(FakeSite, HARMONY))
SITES = FAKES | ({"bugzilla-real": partial(_open, RealSite)} if os.getenv(REAL + "URL") else {})
