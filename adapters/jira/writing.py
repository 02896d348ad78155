"""The bot's comment and its edits. Each write is one request, sent once."""

from collections.abc import Collection, Sequence
from datetime import datetime

from adapters.jira.connection import Connection, Hidden, issue_path
from adapters.jira.fields import ACCESS_FIELDS, INTERNAL, is_internal, other_end
from adapters.jira.issues import Issues
from adapters.jira.projects import Projects
from adapters.jira.settings import JiraSettings
from adapters.jira.values import Json, account, choice, moment
from adapters.markup import WITHDRAWN
from adapters.report import Report
from adapters.settings import KEY_VARIABLE
from adapters.tracker import Edit, LoginFailed, PostedComment, Refused

MAX_COMMENT = 32_767  # in UTF-16 units, as Java counts
MARKER = "triagebot"  # the property that tells the bot's comment from others by the same account
HINT = "make the account an agent of that service project, then reload the bot"


class Writer:
    """Writes comments and edits, each only while the issue still has the same readers."""

    def __init__(
        self, settings: JiraSettings, jira: Connection, issues: Issues, projects: Projects
    ) -> None:
        self._link_type = settings.link_type
        self._jira = jira
        self._issues = issues
        self._projects = projects
        self._exposed: set[str | None] = set()  # projects that showed an internal comment

    def own_comment_time(self, report: Report) -> datetime | None:
        """Any comment by the account counts: a missed marker must not lead to a second one."""
        return min((moment(c["created"]) for c in self._own_comments(report)), default=None)

    def add_comment(self, report: Report, text: str) -> str:
        if report.product in self._exposed:  # each further try would mail another customer
            raise Refused(f"Jira shows the bot's comments in {report.product} to customers: {HINT}")
        internal = self._projects.is_service_desk(self._current(report)["project"])
        path = f"{issue_path(report.id)}/comment"
        stored = self._jira.send("POST", path, _comment(_within_limit(text), internal=internal))
        if internal and not self._is_internal(stored):
            self._exposed.add(report.product)
            self._jira.send("PUT", f"{path}/{stored['id']}", _comment(WITHDRAWN, internal=True))
            raise Refused(
                f"Jira showed the comment on {report.name} to customers, so it was blanked: {HINT}"
            )
        return str(stored["id"])

    def comments_by(self, report: Report, accounts: Collection[str]) -> list[PostedComment]:
        comments = self._issues.comments(report.id)
        self._jira.check_login()  # afterwards: a dead key is shown no internal comment
        return [
            PostedComment(str(c["id"]), moment(c["created"]), c["body"], c["body"] == WITHDRAWN)
            for c in sorted(comments, key=lambda comment: int(comment["id"]))
            if account(c.get("author")) in accounts and self._property(c, MARKER) is not None
        ]

    def edit_comment(self, report: Report, comment: PostedComment, text: str) -> None:
        path = issue_path(report.id)
        project = self._jira.get(path, fields="project")["fields"]["project"]
        body = _comment(text, internal=self._projects.is_service_desk(project))
        for stored in self._issues.comments(report.id):
            if str(stored["id"]) == comment.id and stored.get("visibility"):
                body["visibility"] = stored["visibility"]  # an edit without it would lift it
        self._jira.send("PUT", f"{path}/comment/{comment.id}", body)

    def apply(self, report: Report, edit: Edit) -> None:
        path = issue_path(report.id)
        fields = self._current(report, ["issuelinks"])
        if edit.field == "assignee":
            self._jira.send("PUT", f"{path}/assignee", self._user(edit.new))
        elif edit.field == "severity":
            level = {self._issues.severity.id: self._level(report, edit.new)}
            self._jira.send("PUT", path, {"fields": level})
        elif edit.field == "label":
            step = {"add": edit.new} if edit.new else {"remove": edit.old}
            self._jira.send("PUT", path, {"update": {"labels": [step]}})
        elif edit.field == "component":
            named = {edit.operation: {"name": edit.new or edit.old}}
            self._jira.send("PUT", path, {"update": {"components": [named]}})
        elif edit.field == "link":
            self._link(report, edit, fields.get("issuelinks") or [])

    def _current(self, report: Report, more: Sequence[str] = ()) -> Json:
        """The issue's fields, if it still has the readers for whom the write was planned."""
        if self._jira.check_login() is None:  # Jira may let a dead key write as Anonymous
            raise LoginFailed(f"writing to Jira takes a login: set ${KEY_VARIABLE}")
        issue = self._issues.get(report.id, [*ACCESS_FIELDS, *more])
        if issue is None or issue["fields"]["project"]["key"] != report.product:
            raise Refused(f"{report.name} has moved, turned private or gone: nothing was written")
        return dict(issue["fields"])

    def _own_comments(self, report: Report) -> list[Json]:
        if self._jira.anonymous:
            return []
        comments = self._issues.comments(report.id)
        me = self._jira.check_login()  # afterwards: a dead key is shown no internal comment
        return [comment for comment in comments if account(comment.get("author")) == me]

    def _is_internal(self, comment: Json) -> bool:
        if "jsdPublic" in comment:
            return is_internal(comment)
        flag = {"key": INTERNAL, "value": self._property(comment, INTERNAL)}
        return is_internal({"properties": [flag]})

    def _property(self, comment: Json, key: str) -> object:
        """Listing comments with their properties is undocumented, so it is not relied on."""
        if "properties" in comment:
            return next((p["value"] for p in comment["properties"] if p["key"] == key), None)
        try:
            return self._jira.get(f"comment/{comment['id']}/properties/{key}")["value"]
        except Hidden:
            return None

    def _user(self, name: str | None) -> Json:
        if self._jira.cloud:
            return {"accountId": name}
        return {"name": name and self._jira.get("user", key=name)["name"]}

    def _level(self, report: Report, level: str | None) -> object:
        """Which values there are depends on the project and the issue type."""
        severity = self._issues.severity
        field = self._jira.client.editmeta(report.id)["fields"].get(severity.id)
        if field is None:
            raise Refused(
                f"{severity.name} cannot be edited on {report.name}: put it on the edit screen,"
                " and give the account Edit Issues"
            )
        kind = field["schema"]["type"]
        if level is None:
            return [] if kind == "array" else None
        if "allowedValues" not in field:
            return float(level) if kind == "number" else level
        for option in field["allowedValues"]:
            if (choice(option) or "").casefold() == level.casefold():
                return [{"id": option["id"]}] if kind == "array" else {"id": option["id"]}
        raise Refused(f"{report.name} has no {severity.name} {level!r}: check the project's scheme")

    def _link(self, report: Report, edit: Edit, links: list[Json]) -> None:
        other = edit.new or edit.old or ""
        existing = [
            link
            for link in links
            if link["type"]["name"].casefold() == self._link_type.casefold()
            and other in (other_end(link)["id"], other_end(link)["key"])
        ]
        if edit.new and not existing:
            # Jira reads this as "the inward issue duplicates the outward issue".
            ends = {"inwardIssue": _named(report.id), "outwardIssue": _named(other)}
            self._jira.send("POST", "issueLink", {"type": {"name": self._link_type}, **ends})
        elif not edit.new:
            for link in existing:
                if "outwardIssue" in link:  # the other way round, it is a person's
                    self._jira.client.delete_issue_link(link["id"])


def _named(id: str) -> Json:
    return {"id" if id.isdecimal() else "key": id}


def _comment(text: str, *, internal: bool) -> Json:
    properties: list[Json] = [{"key": MARKER, "value": {"suggestion": True}}]
    if internal:
        properties.append({"key": INTERNAL, "value": {"internal": True}})
    return {"body": text, "properties": properties}


def _within_limit(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_COMMENT:
        return text
    start = units[: 2 * MAX_COMMENT - 2].decode("utf-16-le", "ignore")
    return start.rstrip("\\") + "\N{HORIZONTAL ELLIPSIS}"
