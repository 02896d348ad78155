"""A person's decision as writes to an issue, each with those that reverse it."""

import secrets
from collections.abc import Sequence

from msgspec.structs import replace

from adapters.drafting import Cache, draft_of, means_waiting, require_original, unsigned
from adapters.jira import people, transitions
from adapters.jira.connection import Connection
from adapters.jira.fields import ACCESS_FIELDS, report_fields
from adapters.jira.issues import Issues
from adapters.jira.markup import WikiMarkup
from adapters.jira.settings import JiraSettings
from adapters.jira.transitions import Transition, means_duplicate
from adapters.jira.values import Json, choices
from adapters.report import Report
from adapters.tracker import Refused
from adapters.triaging import Draft, Step

QUESTION = "triagebot.question"  # the comment property by which an undo finds its comment

Pair = tuple[Step, list[Step]]  # a step, and those that reverse it


class Drafts:
    """Has a method for each verb that writes. They only read."""

    def __init__(self, settings: JiraSettings, jira: Connection, issues: Issues) -> None:
        self._settings = settings
        self._jira = jira
        self._issues = issues
        self._cache = Cache()

    def duplicate(self, report: Report, id: str, option: str | None) -> Draft:
        issue = self._issues.get(id, [*ACCESS_FIELDS, "summary", "created", "issuelinks"])
        original = require_original(report, id, Report(**report_fields(issue)) if issue else None)
        fields = read_fields(self._issues, report, ["status", "issuelinks"])
        link = {"type": self._cache.get("link type", self._link_type), "original": original.id}
        unlink = Step(f"remove the link to {original.name}", {"unlink": link})
        pairs: list[Pair] = []
        if not find_links(fields, link):
            step = Step(f"link it as a duplicate of {original.name}", {"link": link})
            pairs.append((step, [unlink]))
        closing = [way for way in transitions.offered(self._jira, report.id) if way.closes]
        fitting = [
            w for w in closing if w.marks_duplicate and not w.requires_more_than("resolution")
        ]
        chosen = [way for way in closing if way.id == option] if option else fitting
        if option and not chosen:
            raise Refused(f"{report.name} no longer offers that transition.")
        if len(chosen) != 1:
            options = {way.id: way.label for way in fitting or closing}
            return replace(draft_of(*pairs), options=options, unfinished=_left(fitting, closing))
        undo = [Step("reopen it", {"return_to": _brief(fields["status"]), "reopening": True})]
        if option and not pairs and self._linked_last(report):
            undo.append(unlink)  # it was the first half of this decision
        return draft_of(*pairs, (_close(chosen[0]), undo))

    def severity(self, report: Report, level: str) -> Draft:
        name = self._issues.severity.name.casefold()
        words = f"set the {name} to {level}", f"set the {name} back to {report.severity or 'none'}"
        return _edit("severity", report.severity, level, *words)

    def assign(self, report: Report, account: str) -> Draft:
        if (account or None) == report.assignee:
            return Draft()
        words = "unassign it"
        if account:
            (person,) = people.look_up(self._jira, [account])
            words = f"assign it to {person.display_name or account}"
        back = "assign it back" if report.assignee else "unassign it"
        return _edit("assignee", report.assignee, account or None, words, back)

    def move(self, report: Report, project: str | None, component: str) -> Draft:
        if project not in (None, report.product):
            raise Refused(
                f"Jira's API cannot move an issue to another project: open {report.name} in Jira,"
                " and use its own Move."
            )
        present = choices(read_fields(self._issues, report, ["components"]).get("components"))
        if not component or component in present:
            return Draft()
        if len(present) != 1:  # nothing tells which of several is the wrong one
            step = _components(f"add the component {component}", add=component)
            undo = _components(f"remove the component {component}", remove=component)
        else:
            (old,) = present
            step = _components(f"move it to {component}", remove=old, add=component)
            undo = _components(f"move it back to {old}", remove=component, add=old)
        return draft_of((step, [undo]))

    def ask(self, report: Report, question: str) -> Draft:
        pairs: list[Pair] = []
        waiting = [
            way
            for way in transitions.offered(self._jira, report.id)
            if means_waiting(way.to["name"]) and way.to["name"] != report.status and not way.closes
        ]
        # It goes first: it may be refused, and a service desk may answer a comment by making it.
        if len(waiting) == 1 and not waiting[0].requires_more_than():
            status = _brief(read_fields(self._issues, report, ["status"])["status"])
            back = Step(f"set the status back to {status['name']}", {"return_to": status})
            body = {"transition": {"id": waiting[0].id}}
            step = Step(f"set the status to {waiting[0].to['name']}", {"transition": body})
            pairs.append((step, [back]))
        lines = map(WikiMarkup().text, question.splitlines())
        mark = {"id": secrets.token_hex(8)}
        comment = {
            "body": unsigned("\n".join(lines)),
            "properties": [{"key": QUESTION, "value": mark}],
        }
        post = Step("post the question", {"comment": comment})
        if not self._may(report, "DELETE_OWN_COMMENTS"):
            lasting = "The question stays, since you may not delete your comments in this project."
            return draft_of(*pairs, (post, ()), lasting=lasting)
        delete = Step("delete the question", {"delete_comment": mark})
        lasting = "Undoing deletes the question, but Jira may have mailed it to the reporter."
        return draft_of(*pairs, (post, [delete]), lasting=lasting)

    def _link_type(self) -> str:
        kinds = self._jira.get("issueLinkType")["issueLinkTypes"]
        # Old sites have a "Cloners" whose outward phrase is "duplicates", so the name comes first.
        for part in ("name", "outward"):
            for kind in kinds:
                if means_duplicate(kind[part]):
                    return str(kind["name"])
        return self._settings.link_type

    def _linked_last(self, report: Report) -> bool:
        linkers = [change.who for change in report.history or () if change.field == "link"]
        return linkers[-1:] == [self._jira.me]

    def _may(self, report: Report, right: str) -> bool:
        reply = self._jira.get("mypermissions", issueId=report.id, permissions=right)
        return bool(reply["permissions"].get(right, {}).get("havePermission"))


def read_fields(issues: Issues, report: Report, names: Sequence[str]) -> Json:
    """Read fields of the issue that a `Report` does not carry whole."""
    issue = issues.get(report.id, [*ACCESS_FIELDS, *names])
    if issue is None:
        raise Refused(f"{report.name} has turned private or is gone, so nothing was written.")
    return dict(issue["fields"])


def find_links(fields: Json, link: Json) -> list[Json]:
    """Return the issue's links of this type that point to this original."""
    return [
        found
        for found in fields.get("issuelinks") or ()
        if found["type"]["name"] == link["type"]
        and found.get("outwardIssue", {}).get("id") == link["original"]
    ]


def _left(fitting: list[Transition], closing: list[Transition]) -> str:
    if fitting:
        return "Several transitions close it as a duplicate: choose one."
    if closing:
        return "No transition closes it as a duplicate by itself: choose one, or close it in Jira."
    return "Jira offers you no transition that closes it, so it stays open: close it in Jira."


def _close(way: Transition) -> Step:
    body: Json = {"transition": {"id": way.id}}
    words = f"close it with the transition {way.label}"
    if resolution := way.duplicate_resolution:
        body["fields"] = {"resolution": {"id": resolution["id"]}}
        words += f" and the resolution {resolution['name']}"
    return Step(words, {"transition": body})


def _brief(status: Json) -> Json:
    category = {"key": transitions.category(status)}
    return {"name": status["name"], "statusCategory": category}


def _edit(field: str, old: str | None, new: str | None, words: str, back: str) -> Draft:
    if old == new:
        return Draft()
    undo = Step(back, {"edit": [field, new, old]})
    return draft_of((Step(words, {"edit": [field, old, new]}), [undo]))


def _components(words: str, **operations: str) -> Step:
    changes = [{operation: {"name": name}} for operation, name in operations.items()]
    return Step(words, {"update": {"components": changes}})
