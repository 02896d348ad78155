"""The fake's answers to writes. A handler that returns nothing answers 204."""

from tests.fakes.jira_data import LINK_TYPES, PRIORITIES, SEVERITIES, SEVERITY
from tests.fakes.jira_reads import Error, Reads, route


class Api(Reads):
    def require(self, right, status=403):
        if not self.may(right):
            raise Error(status, f"You do not have the permission {right}.")

    def body(self):
        if len(self.given["body"].encode("utf-16-le")) > 2 * 32_767:
            raise Error(400, comment="The entered text is too long. It exceeds 32,767 characters.")
        return self.given["body"]

    @route("POST", "issue/([^/]+)/comment")
    def add_comment(self, name):
        issue = self.issue(name)
        if self.user:  # a public project may let strangers comment, and so a dead key
            self.require("ADD_COMMENTS", 400)
        properties = self.given.get("properties", ())
        if self.site.ignores_internal:
            properties = [p for p in properties if p["key"] != "sd.public.comment"]
        visibility = self.given.get("visibility")
        comment = self.data.add_comment(issue, self.user, self.body(), properties, visibility)
        return 201, self.data.comment_json(issue, comment)

    @route("PUT", r"issue/([^/]+)/comment/(\d+)")
    def edit_comment(self, name, id):
        issue = self.issue(name)
        self.require("EDIT_OWN_COMMENTS", 400)
        (comment,) = (comment for comment in issue.comments if comment["id"] == id)
        if not self.data.cloud:  # the worst case: an edit that does not repeat a flag drops it
            comment["properties"] = {}
        comment["properties"] |= {p["key"]: p["value"] for p in self.given.get("properties", ())}
        comment |= {"body": self.body(), "visibility": self.given.get("visibility")}
        issue.updated = self.data.tick()
        return self.data.comment_json(issue, comment)

    @route("PUT", "issue/([^/]+)/assignee")
    def assign(self, name):
        issue = self.issue(name)
        self.require("ASSIGN_ISSUES", 403 if self.data.cloud else 401)
        spelling = "accountId" if self.data.cloud else "name"
        if spelling not in self.given:
            raise Error(400, f"'{spelling}' must be the only user identifying parameter.")
        wanted = self.given[spelling]
        found = [
            user.id
            for user in self.data.users.values()
            if user.active and wanted == (user.id if self.data.cloud else user.login)
        ]
        if wanted and not found:
            raise Error(400, assignee=f"User '{wanted}' cannot be assigned issues.")
        self.data.edit(issue, self.user, assignee=found[0] if found else None)

    @route("PUT", "issue/([^/]+)")
    def edit(self, name):
        issue, changes = self.issue(name), {}
        fields, update = self.given.get("fields", {}), self.given.get("update", {})
        for id in [*fields, *update]:
            if id not in self.screen() or not self.may("EDIT_ISSUES"):
                message = f"Field '{id}' cannot be set. It is not on the appropriate screen."
                raise Error(400, **{id: message})
        scales = {"priority": ("priority", PRIORITIES), SEVERITY: ("severity", SEVERITIES)}
        for id, value in fields.items():
            ours, scale = scales.get(id, (id, None))
            if scale and value:
                value = value.get("name") or scale[int(value["id"]) - 1]
            changes[ours] = value
        for step in update.get("labels", ()):
            if " " in step.get("add", ""):
                raise Error(400, labels="Labels cannot contain spaces.")
            labels = {*issue.labels, step.get("add")} - {step.get("remove"), None}
            changes["labels"] = sorted(labels)
        self.change_components(issue, update.get("components", ()))
        self.data.edit(issue, self.user, **changes)

    def change_components(self, issue, steps):
        added, removed = ([s[how]["name"] for s in steps if how in s] for how in ("add", "remove"))
        for name in set(added) - self.data.projects[issue.project].component_leads.keys():
            raise Error(400, components=f"Component name '{name}' is not valid")
        self.data.change_components(issue, self.user, added, removed)

    @route("POST", "issueLink")
    def link(self):
        ends = (self.given[end] for end in ("inwardIssue", "outwardIssue"))
        inward, outward = (self.issue(end.get("id") or end["key"]) for end in ends)
        self.require("LINK_ISSUES", 404)
        if (kind := self.given["type"]["name"]) not in LINK_TYPES:
            raise Error(404, f"No issue link type with name '{kind}' found.")
        self.data.link(kind, inward, outward, self.user)
        return 201, None

    @route("DELETE", r"issueLink/(\d+)")
    def unlink(self, id):
        self.require("LINK_ISSUES", 404)
        self.data.unlink(id, self.user)

    # The bot never calls the rest. They let the site for real servers be tried on this one.

    @route("POST", "issue")
    def create(self):
        fields = self.given["fields"]
        words = fields["summary"], fields.get("description")
        security = fields.get("security", {}).get("name")
        id = self.data.create(fields["project"]["key"], *words, self.user, security=security)
        return 201, {"id": id, "key": self.data.issues[id].key}

    @route("DELETE", "issue/([^/]+)")
    def delete(self, name):
        del self.data.issues[self.issue(name).id]
