"""What a fake Jira holds, how its people change that, and how it spells it in JSON."""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone

ZONE = timezone(timedelta(hours=-8))  # the bot's profile, and so every timestamp
PRIORITIES = ("Highest", "High", "Medium", "Low", "Lowest")
# A value's id is its place here. The changelog gives it beside the untranslated name.
CHOICES = {
    "priority": PRIORITIES,
    "status": ("To Do", "In Progress", "Waiting for reporter", "Done", "Released", "Cancelled"),
    "resolution": ("Done", "Won't Do", "Duplicate", "Fixed"),
    "issuetype": ("Bug", "Task", "Story"),
}
CATEGORIES = {"To Do": "new", "Done": "done", "Released": "done", "Cancelled": "done"}
DUTCH = {
    **dict(zip(PRIORITIES, ("Hoogste", "Hoog", "Gemiddeld", "Laag", "Laagste"), strict=True)),
    "To Do": "Te doen",
    "Done": "Gereed",
    "Cancelled": "Geannuleerd",
    "Fixed": "Verholpen",
    "Duplicate": "Dubbel",
    "Bug": "Fout",
    "Task": "Taak",
}
SEVERITY = "customfield_10040"
SEVERITIES = ("Critical", "Major", "Minor")
LINK_TYPES = {
    "Duplicate": ("is duplicated by", "duplicates"),
    "Relates": ("relates to", "relates to"),
}
BOT_LEVEL, HIDDEN_LEVEL = "Staff", "Security team"  # the bot is in the first only


@dataclass
class User:
    id: str  # the account id on Cloud, the key on Data Center
    login: str
    active: bool = True
    kind: str = "atlassian"


@dataclass
class Rights:
    groups: set
    blind_to: set  # project keys
    lacks: set  # permissions


@dataclass
class Project:
    id: str
    kind: str = "software"
    browsable: bool = True
    lead: str | None = None  # the default assignee, if there is one
    component_leads: dict = field(default_factory=dict)
    archived_components: set = field(default_factory=set)


@dataclass
class Issue:
    id: str
    key: str
    project: str
    summary: str
    description: str | None
    reporter: str
    created: datetime
    updated: datetime
    creator: str | None = None  # where that is not the reporter
    type: str = "Bug"
    priority: str | None = "Medium"
    severity: str | None = None
    assignee: str | None = None
    status: str = "To Do"
    resolution: str | None = None
    resolved: datetime | None = None
    security: str | None = None
    labels: list = field(default_factory=list)
    components: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    changelog: list = field(default_factory=list)
    old_keys: list = field(default_factory=list)


def stamp(moment):
    return moment and moment.astimezone(ZONE).strftime("%Y-%m-%dT%H:%M:%S.000%z")


def option(name, scale, key="name"):
    return name and {"id": str(scale.index(name) + 1), key: name}


class Data:
    def __init__(self, cloud):
        self.cloud = cloud
        self.clock = datetime(2026, 3, 2, 7, 58, tzinfo=UTC)  # two minutes to midnight in ZONE
        self.users = {}
        self.names = {}  # what the request in hand is shown for a status, type or the like
        self.projects = {"WID": Project("10000"), "GAD": Project("10001")}
        self.issues = {}
        self.links = {}  # id -> (type, inward issue's id, outward issue's id)
        self._ids = itertools.count(10001)
        self._numbers = {}

    def add_user(self, login, **details):
        number = next(self._ids)
        id = f"712020:0000-{number}" if self.cloud else f"JIRAUSER{number}"
        self.users[id] = User(id, login, **details)
        return id

    def tick(self):
        self.clock += timedelta(seconds=1)
        return self.clock

    def create(self, project, summary, description, by, **fields):
        id, now = str(next(self._ids)), self.tick()
        fields.setdefault("assignee", self.projects[project].lead)
        key = self._key(project)
        self.issues[id] = Issue(id, key, project, summary, description, by, now, now, **fields)
        return id

    def edit(self, issue, by, **fields):
        items = []
        for name, new in fields.items():
            old = getattr(issue, name)
            if old != new:
                setattr(issue, name, new)
                items.append(self._item(name, old, new))
        self._log(issue, by, items)

    def close(self, issue, by, resolution, status="Done"):
        self.edit(issue, by, status=status, resolution=resolution)
        issue.resolved = self.clock if resolution else None

    def change_components(self, issue, by, added=(), removed=()):
        """The changelog has an item for each one that comes or goes."""
        old = set(issue.components)
        issue.components = sorted(old - set(removed) | set(added))
        item = {"field": "Component", "fieldtype": "jira"}
        item |= {"fieldId": "components"} if self.cloud else {}
        changed = sorted(old.symmetric_difference(issue.components))
        self._log(
            issue, by, [item | {"fromString" if c in old else "toString": c} for c in changed]
        )

    def move(self, issue, by, project):
        issue.old_keys.append(issue.key)
        self.edit(issue, by, project=project, key=self._key(project))

    def add_comment(self, issue, by, body, properties=(), visibility=None):
        issue.updated = self.tick()
        comment = {"id": str(next(self._ids)), "by": by, "body": body, "time": issue.updated}
        comment |= {"properties": {p["key"]: p["value"] for p in properties}}
        issue.comments.append(comment | {"visibility": visibility})
        return issue.comments[-1]

    def link(self, kind, inward, outward, by):
        if (kind, inward.id, outward.id) not in self.links.values():
            self.links[str(next(self._ids))] = (kind, inward.id, outward.id)
            self._log_link(inward, outward, by, "to")

    def unlink(self, id, by):
        _, inward, outward = self.links.pop(id)
        self._log_link(self.issues[inward], self.issues[outward], by, "from")

    def user_json(self, id):
        if (user := self.users.get(id)) is None:
            return None
        names = {"accountId": id, "accountType": user.kind}
        names = names if self.cloud else {"key": id, "name": user.login}
        return {**names, "displayName": user.login.title(), "active": user.active}

    def project_json(self, key):
        project = self.projects[key]
        return {"id": project.id, "key": key, "name": key.title(), "projectTypeKey": project.kind}

    def is_internal(self, issue, comment):
        flag = comment["properties"].get("sd.public.comment", {})
        return self.projects[issue.project].kind == "service_desk" and flag.get("internal", False)

    def comment_json(self, issue, comment, properties=False):
        json = {"id": comment["id"], "body": comment["body"], "created": stamp(comment["time"])}
        if comment["by"]:
            json["author"] = self.user_json(comment["by"])
        if comment["visibility"]:
            json["visibility"] = comment["visibility"]
        if self.cloud:
            json["jsdPublic"] = not self.is_internal(issue, comment)
        if properties:
            json["properties"] = [{"key": k, "value": v} for k, v in comment["properties"].items()]
        return json

    def choice_json(self, field, name):
        json = name and option(name, CHOICES[field]) | {"name": self.names.get(name, name)}
        if field == "status":
            json["statusCategory"] = {"key": CATEGORIES.get(name, "indeterminate")}
        return json

    def choices_json(self, field):
        return [self.choice_json(field, name) for name in CHOICES[field]]

    def fields_json(self, issue, can_see):
        fields = {
            "project": self.project_json(issue.project),
            "summary": issue.summary,
            "description": issue.description or None,
            "issuetype": self.choice_json("issuetype", issue.type),
            "creator": self.user_json(issue.creator or issue.reporter),
            "reporter": self.user_json(issue.reporter),
            "assignee": self.user_json(issue.assignee),
            "created": stamp(issue.created),
            "updated": stamp(issue.updated),
            "status": self.choice_json("status", issue.status),
            "resolution": self.choice_json("resolution", issue.resolution),
            "resolutiondate": stamp(issue.resolved),
            "labels": issue.labels,
            "components": [{"name": name} for name in issue.components],
            "versions": [],
            "issuelinks": list(self._links_json(issue, can_see)),
            SEVERITY: option(issue.severity, SEVERITIES, "value"),
        }
        if issue.priority:
            fields["priority"] = self.choice_json("priority", issue.priority)
        if issue.security or self.cloud:
            fields["security"] = issue.security and {"id": "1", "name": issue.security}
        return fields

    def _links_json(self, issue, can_see):
        for id, (kind, inward, outward) in self.links.items():
            end, other = ("outward", outward) if issue.id == inward else ("inward", inward)
            other = self.issues.get(other)
            if issue.id in (inward, outward) and other and can_see(other):
                phrases = dict(zip(("inward", "outward"), LINK_TYPES[kind], strict=True))
                shown = {"id": other.id, "key": other.key, "fields": {"summary": other.summary}}
                yield {"id": id, "type": {"name": kind, **phrases}, f"{end}Issue": shown}

    def _key(self, project):
        self._numbers[project] = self._numbers.get(project, 0) + 1
        return f"{project}-{self._numbers[project]}"

    def _item(self, name, old, new):
        name = "issuetype" if name == "type" else name
        item = {"field": name, "fieldtype": "jira", "fieldId": name, "from": None, "to": None}
        if name == "assignee":
            item |= {"from": old, "to": new}
            old, new = (id and self.users[id].login.title() for id in (old, new))
        elif name in CHOICES:
            ids = (value and option(value, CHOICES[name])["id"] for value in (old, new))
            item |= dict(zip(("from", "to"), ids, strict=True))
        elif name == "severity":
            item |= {"field": "Severity", "fieldtype": "custom", "fieldId": SEVERITY}
        elif name == "labels":
            old, new = " ".join(old), " ".join(new)
        elif name == "project":
            old, new = old.title(), new.title()
        elif name == "key":
            item["field"] = "Key"
        if name == "key" or not self.cloud:
            del item["fieldId"]
        return item | {"fromString": old, "toString": new}

    def _log_link(self, inward, outward, by, side):
        for issue, other in ((inward, outward), (outward, inward)):
            item = {"field": "Link", "fieldtype": "jira", side: other.key}
            self._log(issue, by, [item | {f"{side}String": f"This issue is linked to {other.key}"}])

    def _log(self, issue, by, items):
        if items:
            issue.updated = self.tick()
            entry = {"id": str(next(self._ids)), "created": stamp(issue.updated), "items": items}
            issue.changelog.append(entry | ({"author": self.user_json(by)} if by else {}))
