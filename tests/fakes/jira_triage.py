"""The fake's answers to what only people ask: transitions, finding people, deleting comments."""

from dataclasses import dataclass

from tests.fakes.jira_data import option
from tests.fakes.jira_reads import Error, route

RESOLUTIONS = ("Done", "Won't Do", "Duplicate", "Fixed")
OPEN = ("To Do", "In Progress", "Waiting for reporter")


@dataclass
class Transition:
    id: str
    name: str
    to: str
    start: tuple[str, ...] = OPEN
    resolutions: tuple[str, ...] = ()  # on its screen, which then insists on one
    sets: str | None = None  # the resolution that it sets by itself
    requires: tuple[str, ...] = ()  # further fields that its screen insists on


def usual_workflow():
    return [
        Transition("11", "Reopen", "To Do", start=("In Progress", "Waiting for reporter", "Done")),
        Transition("21", "Start", "In Progress", start=("To Do",)),
        Transition("31", "Done", "Done", resolutions=("Done", "Won't Do", "Duplicate")),
        Transition("41", "Ask", "Waiting for reporter", start=("To Do", "In Progress")),
    ]


def _offered(api, issue):
    ways = api.site.workflow if api.may("TRANSITION_ISSUES") else ()
    return [way for way in ways if issue.status in way.start]


def _status(name):
    category = {"To Do": "new", "Done": "done"}.get(name, "indeterminate")
    return {"name": name, "statusCategory": {"key": category}}


def _screen(way):
    fields = {id: {"required": True, "hasDefaultValue": False} for id in way.requires}
    if way.resolutions:
        allowed = [option(name, RESOLUTIONS) for name in way.resolutions]
        fields["resolution"] = {"required": True, "allowedValues": allowed}
    return fields


@route("GET", "issue/([^/]+)/transitions")
def transitions(api, name):
    expanded = "transitions.fields" in api.many("expand")
    ways = [
        {"id": way.id, "name": way.name, "to": _status(way.to)}
        | ({"fields": _screen(way)} if expanded else {})
        for way in _offered(api, api.issue(name))
    ]
    return {"transitions": ways}


@route("POST", "issue/([^/]+)/transitions")
def transition(api, name):
    issue, id, fields = api.issue(name), api.given["transition"]["id"], api.given.get("fields", {})
    way = next((way for way in _offered(api, issue) if way.id == id), None)
    if way is None:
        raise Error(400, f"Transition id '{id}' is not valid for this issue.")
    screen = _screen(way)
    for field in fields.keys() - screen.keys():
        raise Error(400, **{field: f"Field '{field}' cannot be set. It is not on the screen."})
    for field in screen.keys() - fields.keys():
        raise Error(400, **{field: f"{field.title()} is required."})
    resolution = way.sets
    if given := fields.get("resolution"):
        resolution = given.get("name") or RESOLUTIONS[int(given["id"]) - 1]
    api.data.edit(issue, api.user, status=way.to, resolution=resolution)
    issue.resolved = api.data.clock if resolution else None


@route("DELETE", r"issue/([^/]+)/comment/(\d+)")
def delete_comment(api, name, id):
    issue = api.issue(name)
    (comment,) = (comment for comment in issue.comments if comment["id"] == id)
    api.require("DELETE_OWN_COMMENTS" if comment["by"] == api.user else "DELETE_ALL_COMMENTS", 400)
    issue.comments.remove(comment)
    issue.updated = api.data.tick()


@route("GET", "user/assignable/search")
def assignable(api):
    api.issue(api.given["issueKey"])
    words = api.given["query" if api.data.cloud else "username"].casefold()
    users = api.data.users.values()
    return [api.data.user_json(u.id) for u in users if u.active and u.login.startswith(words)]


@route("GET", "project", "server")
def projects(api):
    return [api.data.project_json(key) for key in api.data.projects if api.sees_project(key)]
