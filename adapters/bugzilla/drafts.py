"""A person's decision as updates of a bug, each with those that reverse it."""

from typing import Any

from adapters.bugzilla import products, site
from adapters.bugzilla.api import Api, Dialect
from adapters.bugzilla.bugs import Bugs
from adapters.bugzilla.fields import Json, report_fields
from adapters.bugzilla.workflow import UNCONFIRMED, Workflow
from adapters.drafting import Cache, draft_of, means_waiting, require_original, unsigned
from adapters.report import Report
from adapters.tracker import Refused, Tracker
from adapters.triaging import Draft, Step

NEEDINFO = "needinfo"
COMMENT_STAYS = "The question stays, since Bugzilla cannot remove a comment."


class Drafts:
    """Has a method for each verb. They only read."""

    def __init__(self, tracker: Tracker, api: Api, bugs: Bugs) -> None:
        self._tracker = tracker
        self._api = api
        self._bugs = bugs
        self._cache = Cache()

    def duplicate(self, report: Report, id: str) -> Draft:
        bug = self._bugs.get(id)
        original = require_original(report, id, Report(**report_fields(bug)) if bug else None)
        closed = self._workflow.after(report.status, is_open=False)
        undo = self._way_back(closed[0], report) if closed else []
        lasting = (
            "Bugzilla's automatic comments stay on both bugs, and the reporter stays on the CC"
            f" list of bug {original.id}."
        )
        if not undo:  # any open status is better than none
            reopened = self._workflow.after(closed[0]) if closed else []
            undo = [_status(name) for name in reopened if name != UNCONFIRMED][:1]
            lasting += f" {_no_way_back(report)}"
        step = _update(f"close it as a duplicate of bug {original.id}", dupe_of=int(original.id))
        return draft_of((step, undo), lasting=lasting)

    def severity(self, report: Report, level: str) -> Draft:
        if level == report.severity:
            return Draft()
        field, old = self._bugs.severity_field, report.severity or "---"
        if report.severity is None and field not in read_fields(self._api, report, field):
            # The server would ignore it, and report success.
            raise Refused(f"Bug {report.id} has no field {field}.")
        step = _update(f"set the severity to {level}", **{field: level})
        undo = [_update(f"set the severity back to {old}", **{field: old})]
        if (self._api.dialect(), field, level) != (Dialect.MOZILLA, "severity", "S1"):
            return draft_of((step, undo))
        if report.priority and report.priority != "P1":
            words = f"set the priority back to {report.priority}"
            undo.append(_update(words, priority=report.priority))
        lasting = (
            "S1 also sets the priority to P1 and requests release tracking. Undoing restores the"
            " priority, but the tracking requests stay."
        )
        return draft_of((step, undo), lasting=lasting)

    def move(self, report: Report, product: str, component: str) -> Draft:
        if not component:
            raise Refused(f"Bugzilla needs a component of {product} too.")
        if (product, component) == (report.product, report.component):
            return Draft()
        bug = read_fields(self._api, report, "flags,target_milestone")
        new: dict[str, Any] = {"component": component}
        old: dict[str, Any] = {"component": report.component}
        words, lasting = f"move it to {product} :: {component}", None
        if product != report.product:
            releases = self._cache.get(product, lambda: products.releases(self._api, product))
            new |= {"product": product, "version": products.version_in(releases, report.version)}
            old |= {"product": report.product, "version": report.version}
            if new["version"] != report.version:
                words += f", with the version {new['version']}"
            if milestone := bug.get("target_milestone"):
                new["target_milestone"] = products.milestone_in(releases, milestone)
                old["target_milestone"] = milestone
                if new["target_milestone"] != milestone:
                    words += f", with the milestone {new['target_milestone']}"
            lasting = "The new component's default CC list is mailed, and stays on the bug."
        if report.assignee and report.assignee == self._tracker.defaults(report).assignee:
            new["reset_assigned_to"] = True
            old["assigned_to"] = report.assignee
            words += ", and give it to that component's default assignee"
        back = _update(f"move it back to {report.product} :: {report.component}", **old)
        flags = self._restore_flags(bug.get("flags", []), product, component)
        return draft_of((_update(words, **new), [back, *flags]), lasting=lasting)

    def assign(self, report: Report, name: str) -> Draft:
        if name.casefold() == (report.assignee or "").casefold():
            return Draft()
        if not name:
            step = _update("give it to the default assignee", reset_assigned_to=True)
        elif self._is_enabled(name):
            step = _update(f"assign it to {name}", assigned_to=name)
        else:  # Bugzilla itself would take a disabled account
            raise Refused(f"The account {name} does not exist, or is disabled.")
        back = _update(f"assign it back to {report.assignee}", assigned_to=report.assignee)
        return draft_of((step, [back]))

    def ask(self, report: Report, question: str) -> Draft:
        text = unsigned(question)
        post = Step("post the question", {"comment": text})
        mark, undo = self._mark_as_waiting(report)
        if mark is None:
            return draft_of((post, ()), lasting=COMMENT_STAYS)
        lasting = COMMENT_STAYS if undo else f"{COMMENT_STAYS} {_no_way_back(report)}"
        if self._api.dialect() is Dialect.MOZILLA:
            # An update's comment would be read as Markdown. The mark may be refused, so it leads.
            return draft_of((mark, undo), (post, ()), lasting=lasting)
        words = f"{post.words}, and {mark.words}"
        both = _update(words, comment={"body": text}, **mark.request["update"])
        return draft_of((both, undo), lasting=lasting)

    def accept(self, report: Report) -> Draft:
        if report.status != UNCONFIRMED:
            return Draft()
        onward = [name for name in self._workflow.after(UNCONFIRMED) if not means_waiting(name)]
        if not onward:
            return Draft()
        step = _update(f"confirm it as {onward[0]}", status=onward[0])
        undo = self._way_back(onward[0], report)
        return draft_of((step, undo), lasting=None if undo else _no_way_back(report))

    @property
    def _workflow(self) -> Workflow:
        return self._cache.get(Workflow, lambda: Workflow(self._api))

    def _way_back(self, status: str, report: Report) -> list[Step]:
        return [_status(name) for name in self._workflow.path(status, report.status)]

    def _is_enabled(self, name: str) -> bool:
        return site.people(self._api, [name])[0].enabled

    def _flag_types(self, product: str, component: str) -> dict[str, Json]:
        types = self._cache.get(("flags", product), lambda: products.flag_types(self._api, product))
        return {kind["name"]: kind for kind in types.get(component, ())}

    def _restore_flags(self, flags: list[Json], product: str, component: str) -> list[Step]:
        """Return the steps that bring back the flags which a bug loses by moving there."""
        return [
            _update(
                f"set the flag {flag['name']} again",
                flags=[_new_flag(flag["name"], flag["status"], flag.get("requestee"))],
            )
            for flag in flags
            if flag["name"] not in self._flag_types(product, component)
        ]

    def _mark_as_waiting(self, report: Report) -> tuple[Step | None, list[Step]]:
        """Return the site's way to show that a bug waits for its reporter, and its undoing."""
        kind = self._flag_types(report.product or "", report.component or "").get(NEEDINFO)
        if kind and kind["is_active"] and kind["is_requestable"]:
            return self._request_needinfo(report, kind)
        waiting = list(filter(means_waiting, self._workflow.after(report.status)))
        if len(waiting) != 1:
            return None, []
        return _status(waiting[0]), self._way_back(waiting[0], report)

    def _request_needinfo(self, report: Report, kind: Json) -> tuple[Step | None, list[Step]]:
        asked = report.reporter if kind["is_requesteeble"] else None
        flags = read_fields(self._api, report, "flags").get("flags", ())
        present = [flag.get("requestee") for flag in flags if flag["name"] == NEEDINFO]
        if asked in present or (present and not kind["is_multiplicable"]):
            return None, []
        if asked and not self._is_enabled(asked):  # Bugzilla would refuse the question with it
            return None, []
        step = _update("set needinfo on the reporter", flags=[_new_flag(NEEDINFO, "?", asked)])
        return step, [Step("clear the needinfo request", {"clear_needinfo": asked})]


def read_fields(api: Api, report: Report, names: str) -> Json:
    """Read fields of the bug that a `Report` does not carry."""
    for bug in api.get(f"bug/{int(report.id)}", "bugs", include_fields=names):
        return dict(bug)
    raise api.garbled()


def _update(words: str, /, **changes: Any) -> Step:
    return Step(words, {"update": changes})


def _status(name: str) -> Step:
    return _update(f"set the status to {name}", status=name)


def _new_flag(name: str, status: str, requestee: str | None) -> Json:
    # Without `new`, it would take the place of someone else's request.
    flag = {"name": name, "status": status, "new": True}
    return {**flag, "requestee": requestee} if requestee else flag


def _no_way_back(report: Report) -> str:
    return f"This Bugzilla's workflow has no way back to {report.status}."
