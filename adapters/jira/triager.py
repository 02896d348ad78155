"""Jira as one person sees it and writes to it."""

from contextlib import suppress
from urllib.parse import urlsplit

from adapters.drafting import PEOPLE_FOUND, Cache, login_failure, require_value
from adapters.jira import places, transitions, values
from adapters.jira.connection import Connection, Hidden, expecting_jira, issue_path
from adapters.jira.drafts import QUESTION, Drafts, find_links, read_fields
from adapters.jira.issues import Issues
from adapters.jira.settings import JiraSettings
from adapters.jira.values import Json
from adapters.report import Person, Report
from adapters.tracker import Edit, LoginFailed, Refused, Tracker
from adapters.triaging import Choices, Draft, Intent, Step

BAD_LOGIN = (
    "Jira does not accept this token, or has locked the account. Cloud takes an API token with"
    " your email address, and Data Center a personal access token."
)


def login_label(settings: JiraSettings) -> str | None:
    """Only Cloud wants an address. Under a domain of its own, `tracker.user` is the one hint."""
    if (urlsplit(settings.url).hostname or "").endswith((".atlassian.net", ".atlassian.com")):
        return "Email address"
    return "Email address (on Jira Cloud)" if settings.user else None


class JiraTriager:
    """Takes the parts of an adapter that was opened with the person's token."""

    def __init__(
        self, tracker: Tracker, settings: JiraSettings, jira: Connection, issues: Issues
    ) -> None:
        self.tracker = tracker
        self._jira = jira
        self._issues = issues
        self._drafts = Drafts(settings, jira, issues)
        self._cache = Cache()

    @login_failure(BAD_LOGIN)
    @expecting_jira()
    def person(self) -> Person:
        return values.person(self._myself())

    @login_failure(BAD_LOGIN)
    @expecting_jira()
    def groups(self) -> set[str]:
        return {group["name"] for group in self._myself(expand="groups")["groups"]["items"]}

    @login_failure(BAD_LOGIN)
    @expecting_jira()
    def choices(self, report: Report) -> Choices:
        # A project's schemes give each type of issue its own screens and values.
        return self._cache.get((report.product, report.type), lambda: self._read_choices(report))

    @login_failure(BAD_LOGIN)
    @expecting_jira()
    def find_people(self, report: Report, words: str) -> list[Person]:
        if not (words := words.strip()):
            return []
        match = {"query" if self._jira.cloud else "username": words}
        users = self._jira.get("user/assignable/search", issueKey=report.name, **match)
        return [p for p in map(values.person, users) if p.enabled and p.human][:PEOPLE_FOUND]

    @login_failure(BAD_LOGIN)
    @expecting_jira()
    def draft(self, report: Report, intent: Intent) -> Draft:
        require_value(intent)
        match intent.verb:
            case "duplicate":
                return self._drafts.duplicate(report, intent.value, intent.option)
            case "severity":
                return self._drafts.severity(report, intent.value)
            case "move":
                return self._drafts.move(report, intent.product, intent.value)
            case "assign":
                return self._drafts.assign(report, intent.value)
            case "ask":
                return self._drafts.ask(report, intent.value)
            case "accept":
                return Draft()

    @login_failure(BAD_LOGIN)
    @expecting_jira()
    def send(self, report: Report, step: Step) -> None:
        path = issue_path(report.id)
        if "edit" not in step.request:  # `apply` checks for itself
            self._myself()  # Jira may let a dead token write as Anonymous
        match step.request:
            case {"edit": [field, old, new]}:
                self.tracker.apply(report, Edit(field, old, new))
            case {"update": changes}:
                self._jira.send("PUT", path, {"update": changes})
            case {"comment": comment}:
                self._jira.send("POST", f"{path}/comment", comment)
            case {"delete_comment": mark}:
                self._delete_comment(report, mark)
            case {"link": link}:
                # Jira reads this as "the inward issue duplicates the outward issue".
                ends = {"inwardIssue": {"id": report.id}, "outwardIssue": {"id": link["original"]}}
                self._jira.send("POST", "issueLink", {"type": {"name": link["type"]}, **ends})
            case {"unlink": link}:
                for found in find_links(read_fields(self._issues, report, ["issuelinks"]), link)[
                    :1
                ]:
                    self._jira.send("DELETE", f"issueLink/{found['id']}")
            case {"transition": body}:
                self._jira.send("POST", f"{path}/transitions", body)
            case {"return_to": status}:
                self._return_to(report, status, reopening="reopening" in step.request)
            case _:
                raise Refused(f"This step was not drafted for Jira: {step.words}.")

    def _myself(self, **parameters: str) -> Json:
        me = {} if self._jira.anonymous else dict(self._jira.get("myself", **parameters))
        if not values.account(me):
            raise LoginFailed(BAD_LOGIN)
        return me

    def _read_choices(self, report: Report) -> Choices:
        screen = self._jira.get(f"{issue_path(report.id)}/editmeta")["fields"]
        allowed = screen.get(self._issues.severity.id, {}).get("allowedValues", ())
        levels = tuple(name for option in allowed if (name := values.choice(option)))
        return Choices(levels, tuple(places.in_project(self._jira, report.product or "")))

    def _return_to(self, report: Report, status: Json, *, reopening: bool) -> None:
        now = read_fields(self._issues, report, ["status"])["status"]
        if now["name"] == status["name"] or (reopening and transitions.category(now) != "done"):
            return
        ways = transitions.offered(self._jira, report.id)
        if not (way := transitions.way_back(ways, status, reopening=reopening)):
            aim = "reopens it" if reopening else f"leads back to {status['name']}"
            raise Refused(
                f"{report.name} stays in {now['name']}: Jira offers you no transition that {aim}."
            )
        body = {"transition": {"id": way.id}}
        self._jira.send("POST", f"{issue_path(report.id)}/transitions", body)

    def _delete_comment(self, report: Report, mark: Json) -> None:
        """It is known by its mark, since Cloud does not return a comment's text as it was sent."""
        for comment in reversed(self._issues.comments(report.id)):
            if values.account(comment.get("author")) != self._jira.me:
                continue
            found = None
            with suppress(Hidden):  # it has no such property
                found = self._jira.get(f"comment/{comment['id']}/properties/{QUESTION}")["value"]
            if found == mark:
                self._jira.send("DELETE", f"{issue_path(report.id)}/comment/{comment['id']}")
                return
