"""The fake's answers to reads. Pages are as short, and lists as cut, as on the real thing."""

import re
from datetime import datetime

from tests.fakes.jira_data import (
    HIDDEN_LEVEL,
    LINK_TYPES,
    PRIORITIES,
    SEVERITIES,
    SEVERITY,
    ZONE,
    option,
    stamp,
)
from tests.fakes.jira_jql import BadQuery, Query

ROUTES = []  # (method, path pattern, the one dialect that has it, handler)
NO_ISSUE = "Issue does not exist or you do not have permission to see it."
SEARCH_OPTIONS = {"jql", "nextPageToken", "maxResults", "fields", "expand", "properties"}


class Error(Exception):
    def __init__(self, status, message=None, **errors):
        self.status = status
        self.body = {"errorMessages": [message] if message else [], "errors": errors}


def route(methods, path, only=None):
    def register(handler):
        ROUTES.extend((method, re.compile(path), only, handler) for method in methods.split())
        return handler

    return register


class Reads:
    """One request: `user` is None for a stranger, and `given` is its query string and body."""

    def __init__(self, site, user, given):
        self.site, self.data, self.user, self.given = site, site.data, user, given

    def many(self, name):
        value = self.given.get(name) or []
        return [
            p for v in ([value] if isinstance(value, str) else value) for p in str(v).split(",")
        ]

    def may(self, right):
        if rights := self.site.triagers.get(self.user):
            return right not in rights.lacks
        return self.user is not None and (
            self.user != self.site.bot or right not in self.site.lacks
        )

    def sees_project(self, key):
        if rights := self.site.triagers.get(self.user):
            return self.data.projects[key].browsable and key not in rights.blind_to
        if key in self.site.hidden_from_bot and self.user not in self.site.people:
            return False
        return self.data.projects[key].browsable and bool(self.user or self.site.public)

    def sees(self, issue):
        cleared = not issue.security or (self.user and issue.security != HIDDEN_LEVEL)
        return bool(cleared) and self.sees_project(issue.project)

    def find(self, name):
        issue = self.data.issues.get(name) or next(
            (i for i in self.data.issues.values() if name in (i.key, *i.old_keys)), None
        )
        return issue if issue and self.sees(issue) else None

    def issue(self, name):
        if issue := self.find(name):
            return issue
        raise Error(404, NO_ISSUE)

    def project(self, name):
        for key, project in self.data.projects.items():
            if name.upper() in (key, project.id) and self.sees_project(key):
                return key, project
        raise Error(404, f"No project could be found with key '{name}'.")

    def thread(self, issue, properties=False):
        return [
            self.data.comment_json(issue, comment, properties)
            for comment in issue.comments
            if self.user or not (comment["visibility"] or self.data.is_internal(issue, comment))
        ]

    def page(self, rows, key, cap=100):
        start, size = int(self.given.get("startAt", 0)), int(self.given.get("maxResults", 50))
        size = min(size, cap)
        return {"startAt": start, "maxResults": size, "total": len(rows), key: rows[start:][:size]}

    def issue_json(self, issue, changes=100, comments=100):
        def embedded(rows, key, cap):
            kept = rows[-cap:] if self.data.cloud else rows
            return {"startAt": 0, "maxResults": len(kept), "total": len(rows), key: kept}

        fields = self.data.fields_json(issue, self.sees)
        fields["comment"] = embedded(self.thread(issue), "comments", comments)
        wanted = self.many("fields")
        json = {"id": issue.id, "key": issue.key}
        json["fields"] = {id: value for id, value in fields.items() if id in wanted or not wanted}
        if "changelog" in self.many("expand"):
            json["changelog"] = embedded(issue.changelog, "histories", changes)
            if self.site.total_counts_page:
                json["changelog"]["total"] = len(json["changelog"]["histories"])
            if self.data.cloud:
                json["changelog"]["histories"] = json["changelog"]["histories"][::-1]
        return json

    def select(self):
        try:
            query = Query(self.given.get("jql", ""), ZONE)
        except BadQuery as error:
            raise Error(400, str(error)) from None
        if self.data.cloud and not query.bounded:
            raise Error(400, "Unbounded JQL queries are not allowed here.")
        if not self.data.cloud and str(self.given.get("validateQuery")).lower() != "false":
            known = {
                "project": lambda key: key in self.data.projects and self.sees_project(key),
                "id": self.find,
                "assignee": self.data.users.get,
            }
            for field, value in query.named:
                if field in known and not known[field](value):
                    raise Error(400, f"The value '{value}' does not exist for the field '{field}'.")
        lagging = self.site.unindexed - set(self.many("reconcileIssues"))
        return query.run(
            i for i in self.data.issues.values() if self.sees(i) and i.id not in lagging
        )

    @route("GET POST", "search/jql", "cloud")
    def search_cloud(self):
        size, token = int(self.given.get("maxResults", 50)), self.given.get("nextPageToken", "at0")
        if not 1 <= size <= 5000 or set(self.given) - SEARCH_OPTIONS - {"reconcileIssues"}:
            raise Error(400, "Invalid request payload.")
        if not re.fullmatch(r"at\d+", token or "") or len(self.many("reconcileIssues")) > 50:
            raise Error(400, "The provided next page token is invalid or expired.")
        found = self.select()
        # A token names a place in the order, so it stays true when earlier rows go.
        rest = [issue for issue in found if int(issue.id) >= int(token[2:])]
        rows = rest[: min(size, self.site.page_cap or 100)]
        spell = (
            (lambda i: self.issue_json(i, 40, 20))
            if self.many("fields")
            else lambda i: {"id": i.id}
        )
        reply = {"issues": [spell(issue) for issue in rows], "isLast": len(rows) == len(rest)}
        return reply if reply["isLast"] else reply | {"nextPageToken": f"at{rest[len(rows)].id}"}

    @route("POST", "search/approximate-count", "cloud")
    def count(self):
        return {"count": len(self.select())}

    @route("GET POST", "search")
    def search(self):
        if self.data.cloud:
            raise Error(410, "The requested API has been removed. Use /rest/api/3/search/jql.")
        page = self.page(self.select(), "issues", self.site.page_cap or 1000)
        if page["startAt"] + page["maxResults"] > self.site.result_window:
            raise Error(500, "Result window is too large.")
        return page | {"issues": [self.issue_json(issue) for issue in page["issues"]]}

    @route("POST", "issue/bulkfetch", "cloud")
    def bulk_issues(self):
        if len(names := self.many("issueIdsOrKeys")) > 100:
            raise Error(400, "More than 100 issues were requested.")
        found = filter(None, map(self.find, names))
        return {"issues": [self.issue_json(issue) for issue in found], "issueErrors": []}

    @route("POST", "changelog/bulkfetch", "cloud")
    def bulk_changelogs(self):
        issues = filter(None, map(self.find, self.many("issueIdsOrKeys")))
        rows = sorted((int(entry["id"]), i.id, entry) for i in issues for entry in i.changelog)
        start = int(self.given.get("nextPageToken", 0))
        end = start + min(self.given.get("maxResults", 1000), self.site.page_cap or 10_000)
        logs = {}
        for _, id, entry in rows[start:end]:
            seconds = int(datetime.fromisoformat(entry["created"]).timestamp())
            logs.setdefault(id, []).append(entry | {"created": seconds * 1000})
        listed = [{"issueId": id, "changeHistories": log} for id, log in logs.items()]
        return {"issueChangeLogs": listed} | ({"nextPageToken": str(end)} if rows[end:] else {})

    @route("GET", "issue/([^/]+)")
    def get_issue(self, name):
        return self.issue_json(self.issue(name))

    @route("GET", "issue/([^/]+)/changelog", "cloud")
    def changelog(self, name):
        return self.page(self.issue(name).changelog, "values")

    @route("GET", "issue/([^/]+)/comment")
    def comments(self, name):
        rows = self.thread(self.issue(name), "properties" in self.many("expand"))
        if self.data.cloud:
            return self.page(rows, "comments")
        return {"startAt": 0, "maxResults": 1048576, "total": len(rows), "comments": rows}

    @route("GET", r"comment/(\d+)/properties/(.+)")
    def comment_property(self, id, key):
        for issue in filter(self.sees, self.data.issues.values()):
            for comment in issue.comments:
                if comment["id"] == id and key in comment["properties"]:
                    return {"key": key, "value": comment["properties"][key]}
        raise Error(404, f"The property with key '{key}' does not exist.")

    def screen(self):
        priorities = self.data.choices_json("priority")
        severities = [option(name, SEVERITIES, "value") for name in SEVERITIES]
        fields = {
            "summary": {"schema": {"type": "string"}},
            "labels": {"schema": {"type": "array", "items": "string"}},
            "components": {"schema": {"type": "array", "items": "component"}},
            "priority": {"schema": {"type": "priority"}, "allowedValues": priorities},
            SEVERITY: {"schema": {"type": "option"}, "allowedValues": severities},
        }
        return {
            id: {"key": id, "name": id.title(), "required": False, "operations": ["set"], **field}
            for id, field in fields.items()
            if id not in self.site.off_screen
        }

    @route("GET", "issue/([^/]+)/editmeta")
    def editmeta(self, name):
        self.issue(name)
        return {"fields": self.screen() if self.may("EDIT_ISSUES") else {}}

    @route("GET", r"issue/createmeta/([^/]+)/issuetypes/\d+")
    def createmeta(self, name):
        if not self.may("CREATE_ISSUES"):
            raise Error(
                404 if self.data.cloud else 400, "You cannot create issues in this project."
            )
        default = {"priority": {"defaultValue": self.data.choice_json("priority", "Medium")}}
        rows = [{"fieldId": id, **f, **default.get(id, {})} for id, f in self.screen().items()]
        return self.page(rows, "fields" if self.data.cloud else "values")

    @route("GET", "priority/search", "cloud")
    def priorities(self):
        names = ["Medium"] if self.given.get("onlyDefault") == "true" else PRIORITIES
        return self.page([self.data.choice_json("priority", name) for name in names], "values")

    @route("GET", "(priority|status|issuetype)")
    def choices(self, field):
        return self.data.choices_json(field)

    @route("GET", "project/search", "cloud")
    def projects(self):
        asked = self.many("keys") or self.data.projects
        keys = [k for k in self.data.projects if k in asked and self.sees_project(k)]
        return self.page([self.data.project_json(key) for key in keys], "values")

    @route("GET", "project/([^/]+)")
    def get_project(self, name):
        key, project = self.project(name)
        return self.data.project_json(key) | {
            "lead": self.data.user_json(project.lead or self.site.people[-1]),
            "assigneeType": "PROJECT_LEAD" if project.lead else "UNASSIGNED",
            "issueTypes": self.data.choices_json("issuetype"),
        }

    @route("GET", "project/([^/]+)/components")
    def components(self, name):
        project = self.project(name)[1]
        return [
            {"name": name, "realAssigneeType": "COMPONENT_LEAD"}
            | {"realAssignee": self.data.user_json(lead)}
            | {"id": f"{project.id}{number}", "archived": name in project.archived_components}
            for number, (name, lead) in enumerate(project.component_leads.items())
        ]

    @route("GET", "serverInfo")
    def server_info(self):
        kind, version = ("Cloud", [1001, 0, 0]) if self.data.cloud else ("Server", [10, 3, 24])
        about = {"baseUrl": self.site.url, "serverTime": stamp(self.data.clock)}
        return about | {"deploymentType": kind, "versionNumbers": version}

    @route("GET", "myself")
    def myself(self):
        if self.user is None:
            raise Error(401, "Client must be authenticated to access this resource.")
        rights = self.site.triagers.get(self.user)
        items = [{"name": name} for name in rights.groups] if rights else []
        groups = {"size": len(items), "items": items if "groups" in self.many("expand") else []}
        about = {"timeZone": "America/Los_Angeles", "groups": groups}
        return self.data.user_json(self.user) | about

    @route("GET", "user", "server")
    def get_user(self):
        if not self.may("USER_PICKER"):
            raise Error(403 if self.user else 401, "You may not browse users.")
        if user := self.data.user_json(self.given.get("key")):
            return user
        raise Error(404, "The user does not exist.")

    @route("GET", "user/bulk", "cloud")
    def bulk_users(self):
        if not self.may("USER_PICKER"):
            raise Error(403 if self.user else 401, "You may not browse users.")
        users = map(self.data.user_json, self.many("accountId"))
        return self.page([user for user in users if user], "values")

    @route("GET", "field")
    def fields(self):
        names = {"priority": "Priority", "labels": "Labels", **self.site.custom_fields}
        return [{"id": id, "name": name, "clauseNames": [name]} for id, name in names.items()]

    @route("GET", "issueLinkType")
    def link_types(self):
        kinds = [{"name": name, "inward": i, "outward": o} for name, (i, o) in LINK_TYPES.items()]
        return {"issueLinkTypes": kinds}

    @route("GET", "mypermissions")
    def permissions(self):
        if not (asked := self.many("permissions")):
            raise Error(400, "The 'permissions' query parameter is required.")
        return {"permissions": {p: {"key": p, "havePermission": self.may(p)} for p in asked}}
