"""A `Site` on a real Jira, for the contract suite. docs/jira.md says how to set one up."""

import os
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from unittest.mock import patch

import pytest
import requests

from adapters.http import Transport
from adapters.jira.settings import JiraSettings

URL_VARIABLE = "TRIAGEBOT_TEST_JIRA_URL"


def variable(name, default=None):
    if value := os.environ.get(f"TRIAGEBOT_TEST_JIRA_{name}", default):
        return value
    pytest.fail(f"set $TRIAGEBOT_TEST_JIRA_{name} too: see docs/jira.md", pytrace=False)


def cannot(what):
    return lambda *args, **options: pytest.skip(f"the tests cannot {what} on a real Jira")


class RealJira:
    def __init__(self):
        self._url = variable("URL").rstrip("/")
        self._user, _, self.key = variable("BOT").rpartition(":")
        self._logins, self._assignees, self._filed = {}, {}, []
        self.bot = self._log_in(variable("BOT"))
        self.people = tuple(map(self._log_in, variable("PEOPLE").split(",")))
        self.products = tuple(variable("PROJECTS").split(","))
        self.severities = tuple(variable("PRIORITIES", "Highest,Medium,Low").split(","))
        self.requests = self.writes = 0

    advance = cannot("set the clock")
    restrict = cannot("hide an issue from the bot")
    move = cannot("move an issue")
    disable = cannot("disable an account")
    fail = cannot("inject faults")
    revoke_key = cannot("revoke a token")
    add_triager = cannot("make an account")
    add_component = cannot("add a component")

    def settings(self):
        where = {"kind": "jira", "url": self._url, "products": self.products[:1]}
        return JiraSettings(**where, user=self._user, requests_per_minute=1e6)

    def now(self):
        return parsedate_to_datetime(self._call(self.people[0], "GET", "myself").headers["Date"])

    def file(self, summary, description="", *, by=None, product=None, restricted=False):
        fields = {"summary": summary, "description": description, "issuetype": {"name": "Bug"}}
        fields["project"] = {"key": product or self.products[0]}
        if restricted:
            fields["security"] = {"name": variable("LEVEL", "Staff")}
        reply = self._call(by or self.people[0], "POST", "issue", fields=fields)
        self._filed.append(reply.json()["id"])
        return self._filed[-1]

    def comment(self, id, text, *, by, private=False):
        limit = {"visibility": {"type": "role", "value": "Administrators"}} if private else {}
        self._call(by, "POST", f"issue/{id}/comment", body=text, **limit)

    def change(self, id, *, by, **fields):
        for name, value in fields.items():
            if name == "assignee":
                self._call(by, "PUT", f"issue/{id}/assignee", **self._assignees[value])
            elif name == "link":
                self._link("Relates", id, value, by)
            elif name == "label":
                self._call(by, "PUT", f"issue/{id}", update={"labels": [{"add": value}]})
            else:
                new = {"priority": {"name": value}} if name == "severity" else {name: value}
                self._call(by, "PUT", f"issue/{id}", fields=new)

    def resolve(self, id, *, by, duplicate_of=None):
        if duplicate_of:
            self._link("Duplicate", id, duplicate_of, by)
        path = f"issue/{id}/transitions"
        ways = self._call(by, "GET", path).json()["transitions"]
        done = next(way for way in ways if way["to"]["statusCategory"]["key"] == "done")
        fields = {"resolution": {"name": "Duplicate" if duplicate_of else "Done"}}
        self._call(by, "POST", path, transition={"id": done["id"]}, fields=fields)

    def bot_comments(self, id):
        comments = self._call(self.people[0], "GET", f"issue/{id}/comment").json()["comments"]
        return [c["body"] for c in comments if self.bot in c["author"].values()]

    def count(self, request):
        self.requests += 1
        self.writes += request.method != "GET" and not request.url.endswith(
            ("fetch", "/jql", "/search")
        )

    def clean_up(self):
        for id in self._filed:
            self._call(self.people[0], "DELETE", f"issue/{id}")

    def _link(self, kind, id, other, by):
        ends = {"inwardIssue": {"id": id}, "outwardIssue": {"id": other}}
        self._call(by, "POST", "issueLink", type={"name": kind}, **ends)

    def _log_in(self, credentials):
        user, _, token = credentials.rpartition(":")
        login = (
            {"auth": (user, token)} if user else {"headers": {"Authorization": f"Bearer {token}"}}
        )
        self._logins[None] = login
        me = self._call(None, "GET", "myself").json()
        name = me.get("accountId") or me["key"]
        self._logins[name] = login
        self._assignees[name] = {"accountId": name} if user else {"name": me["name"]}
        return name

    def _call(self, by, method, path, **body):
        url = f"{self._url}/rest/api/2/{path}"
        reply = requests.request(method, url, json=body or None, timeout=60, **self._logins[by])
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text[:300]}"
        return reply


@contextmanager
def real_jira(folder=None):
    site, send = RealJira(), Transport.send

    def counted(transport, request, **options):
        site.count(request)
        return send(transport, request, **options)

    try:
        with patch.object(Transport, "send", counted):
            yield site
    finally:
        site.clean_up()
