"""What `triagebot doctor` asks of Jira. Nothing here changes an issue."""

from collections.abc import Callable, Collection
from functools import partial

from adapters.jira import jql
from adapters.jira.connection import Connection, MissingScope
from adapters.jira.issues import Issues
from adapters.jira.projects import HINT, Projects
from adapters.jira.settings import JiraSettings
from adapters.jira.values import choice
from adapters.settings import KEY_VARIABLE
from adapters.tracker import Finding, LoginFailed, Refused, TrackerError, Unavailable

_TO_COMMENT = ("BROWSE_PROJECTS", "ADD_COMMENTS", "EDIT_OWN_COMMENTS")
_TO_EDIT = {
    "assignee": "ASSIGN_ISSUES",
    "severity": "EDIT_ISSUES",
    "label": "EDIT_ISSUES",
    "component": "EDIT_ISSUES",
    "link": "LINK_ISSUES",
}


class Checks:
    """Each check returns what it found, or raises what is wrong."""

    def __init__(
        self, settings: JiraSettings, jira: Connection, issues: Issues, projects: Projects
    ) -> None:
        self._settings = settings
        self._jira = jira
        self._issues = issues
        self._projects = projects

    def run(self, edits: Collection[str]) -> list[Finding]:
        self._jira.check_login()
        findings = [_finding("severity field", self._severity_field)]
        on_screen = (
            {"severity", "label", "component"}.intersection(edits) if findings[0].ok else set()
        )
        for key in self._settings.products:
            findings.append(_finding(f"project {key}", partial(self._project, key)))
            if findings[-1].ok:
                findings.append(_finding(f"rights in {key}", partial(self._rights, key, edits)))
            if findings[-1].ok and on_screen:
                findings.append(_finding(f"fields in {key}", partial(self._screen, key, on_screen)))
        if not self._settings.products:
            findings.append(_finding("rights in some project", partial(self._rights, None, edits)))
        if self._jira.through_gateway and not self._jira.anonymous:
            findings.append(_finding("token", self._write_scope))
        if "link" in edits:
            findings.append(_finding("link type", self._link_type))
        if self._settings.query:
            findings.append(_finding("query", self._query))
        return findings

    def _severity_field(self) -> str:
        return f"{self._issues.severity.name} ({self._issues.severity.id})"

    def _project(self, key: str) -> str:
        try:
            project = self._projects.get(key)
        except MissingScope:
            raise
        except Refused:
            raise Refused(f"not found: {HINT}") from None
        if project["key"] != key:
            raise Refused(f"its key is {project['key']}: use that in tracker.products")
        desk = self._projects.is_service_desk(project)
        return f"{project['name']}{', where comments will be internal' if desk else ''}"

    def _rights(self, key: str | None, edits: Collection[str]) -> str:
        if self._jira.anonymous:
            raise Refused(f"without a login there is only a dry run: set ${KEY_VARIABLE}")
        needed = list(dict.fromkeys([*_TO_COMMENT, *(_TO_EDIT[edit] for edit in sorted(edits))]))
        reply = self._jira.client.my_permissions(projectKey=key, permissions=",".join(needed))
        held = {name for name, right in reply["permissions"].items() if right.get("havePermission")}
        if missing := [name for name in needed if name not in held]:
            raise Refused(
                f"the account lacks {_spelt(missing)}: grant that in the permission scheme"
            )
        return _spelt(needed)

    def _write_scope(self) -> str:
        """No route lists a token's scopes. The gateway checks them before Jira finds no issue 0."""
        try:
            self._jira.send("POST", "issue/0/comment", {"body": ""})
        except MissingScope:
            raise
        except Refused:
            pass
        return "has the scope write:jira-work"

    def _screen(self, key: str, edits: Collection[str]) -> str:
        """Screens differ by issue type and status, so the newest open issue stands in for all."""
        query = f"{jql.in_projects([key])} AND resolution IS EMPTY ORDER BY created DESC"
        issues = self._jira.search(query, ["issuetype"], size=1)["issues"]
        if not issues:
            return "not checked, since the project has no open issue"
        editable = self._jira.client.editmeta(issues[0]["id"])["fields"]
        severity = self._issues.severity
        fields = {"severity": (severity.id, severity.name), "label": ("labels", "Labels")}
        fields["component"] = "components", "Components"
        if missing := [fields[e][1] for e in sorted(edits) if fields[e][0] not in editable]:
            raise Refused(f"put {' and '.join(missing)} on the edit screen of {issues[0]['key']}")
        kind = choice(issues[0]["fields"]["issuetype"])
        default = self._projects.default_level(key, kind, severity.id) or "not known"
        return f"on the edit screen of {issues[0]['key']}; default {severity.name}: {default}"

    def _link_type(self) -> str:
        names = [kind.name for kind in self._jira.client.issue_link_types()]
        if self._settings.link_type.casefold() not in map(str.casefold, names):
            raise Refused(f"set tracker.link_type to one of {', '.join(names)}")
        return self._settings.link_type

    def _query(self) -> str:
        query = jql.narrowed(jql.in_projects(self._settings.products), self._settings.query)
        if not self._jira.search(query, ["key"], size=1)["issues"]:
            raise Refused("it selects no issue, so none would be answered: correct tracker.query")
        return "valid, and selects issues"


def _finding(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except (Unavailable, LoginFailed):
        raise
    except TrackerError as error:
        return Finding(subject, False, str(error))


def _spelt(rights: Collection[str]) -> str:
    return ", ".join(right.replace("_", " ").title() for right in rights)
