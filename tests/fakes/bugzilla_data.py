"""What a fake Bugzilla holds, and its rules for changing it."""

import copy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tests.fakes.bugzilla_catalog import Catalog, flag_words

INBOX = "nobody@example.org"
UNGUARDED = ("flagtypes.name", "component")  # 5.2 lets any account change these
KEYWORDS = ("regression",)
PLAIN_FIELDS = ("summary", "product", "severity", "priority", "status", "resolution", "whiteboard")


@dataclass(frozen=True)
class Dialect:
    name: str
    version: str
    severities: tuple[str, str, str]  # severe, default, minor
    open: str
    closed: str


STOCK = Dialect("stock", "5.2", ("critical", "normal", "minor"), "CONFIRMED", "RESOLVED")
MOZILLA = Dialect("mozilla", "20260812.1", ("S2", "--", "S4"), "NEW", "RESOLVED")
HARMONY = Dialect("harmony", "6.0", STOCK.severities, "CONFIRMED", "RESOLVED")
RED_HAT = Dialect("redhat", "5.0.4.rh100", ("urgent", "medium", "low"), "NEW", "CLOSED")


class Error(Exception):
    STATUSES = {51: 404, 101: 404, 32614: 404, 102: 401, 115: 401, 301: 401, 410: 401, 100500: 200}

    def __init__(self, code, message):
        self.status = self.STATUSES.get(code, 400)
        self.body = {"error": True, "code": code, "message": message}


def stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


class Data:
    """A user is named by login. None is anonymous."""

    def __init__(self, dialect, products):
        self.dialect, self.products = dialect, products
        self.clock = datetime(2027, 1, 4, 9, tzinfo=UTC)
        self.tick = timedelta(seconds=1)  # what each write adds to the clock
        self.urlbase = "https://bugs.example.org/"  # not the address by which the bot reaches it
        self.bugs, self.users = {}, {}
        self.hidden = {}  # product -> the account that it is hidden from
        # The keys of an update that it passes over. Red Hat's bugs have no See Also.
        self.ignored = {"see_also"} if dialect is RED_HAT else set()
        self.severities = list(dialect.severities)  # in the site's order
        if dialect is STOCK:
            self.severities = ["blocker", "critical", "major", "normal", "minor", "trivial"]
            self.severities.append("enhancement")
        elif dialect is MOZILLA:
            self.severities = ["--", "S1", "S2", "S3", "S4"]
        self._comment_ids = 0
        self.add_user(INBOX)
        self.catalog = Catalog(dialect, INBOX, Error)
        self.blind = {}  # account -> the products that it cannot see

    def add_user(self, name, *groups):
        real_name = name.partition("@")[0].title()
        self.users[name] = {"real_name": real_name, "can_login": True, "groups": set(groups)}

    def user(self, name):
        if name.lower() not in self.users:
            raise Error(51, f"There is no user named '{name}'.")
        return {"name": name.lower(), **self.users[name.lower()]}

    def groups(self, user):
        return self.users[user]["groups"] if user else set()

    def can_see(self, user, bug):
        if not self.sees_product(user, bug["product"]):
            return False
        involved = user in (bug["creator"], bug["assigned_to"], *bug["cc"])
        return involved or self.groups(user).issuperset(bug["groups"])

    def sees_product(self, user, product):
        if product in self.blind.get(user, ()):
            return False
        return product not in self.hidden or user not in (None, self.hidden[product])

    def bug(self, user, id):
        if not str(id).isdecimal():
            raise Error(100, f"'{id}' is not a valid bug number nor an alias to a bug.")
        if int(id) not in self.bugs:
            raise Error(101, f"Bug #{id} does not exist.")
        if not self.can_see(user, self.bugs[int(id)]):
            raise Error(102, f"You are not authorized to access bug #{id}.")
        return self.bugs[int(id)]

    def create(self, user, body):
        id = max(self.bugs, default=0) + 1
        bug = self.bugs[id] = {
            **{key: body[key] for key in ("summary", "product", "component", "version")},
            **{key: [] for key in ("groups", "keywords", "see_also", "cc", "comments", "history")},
            "id": id,
            "creator": user,
            "creation_time": stamp(self.clock),
            "dupe_of": None,
            "status": body.get("status", self.dialect.open),
            "resolution": "",
            "assigned_to": self.catalog.default_assignee(body),
            "target_milestone": self.catalog.products[body["product"]].milestones[0],
            "flags": [],
            "severity": self.dialect.severities[1],
            "priority": "---",
            "whiteboard": "",
            "platform": "All",
            "op_sys": "All",
            "depends_on": [],
            "blocks": [],
        }
        self._say(user, bug, body["description"], body.get("comment_is_private", False))
        self._commit(bug)
        return id

    def comment(self, user, id, text, private):
        bug = self.bug(user, id)
        if not text.strip():
            raise Error(50, "The function Bug.add_comment requires a comment argument.")
        self._say(user, bug, text, private)
        self._commit(bug)
        return self._comment_ids

    def update(self, user, id, body):
        """All or nothing. Unknown keys are ignored, and so is a change made in the meantime."""
        old = self.bug(user, id)
        body = {name: value for name, value in body.items() if name not in self.ignored}
        new = {**copy.deepcopy(old), **self._values(user, old, body)}
        self.catalog.settle(old, new, body, self.users)
        changes = [
            _change(name, old[name], new[name])
            for name in new
            if new[name] != old[name] and name != "dupe_of"
        ]
        needs_rights = any(change["field_name"] not in UNGUARDED for change in changes)
        if needs_rights and "editbugs" not in self.groups(user) and user != old["creator"]:
            raise Error(115, "Only a user with the required permissions may change that field.")
        for comment in new["comments"]:
            private = body.get("comment_is_private", {}).get(str(comment["id"]))
            if private is not None:
                comment["is_private"] = private
                changes.append(_change("longdescs.isprivate", "0", "1"))
        if "comment" in body:
            self._say(user, new if changes else old, body["comment"]["body"])
            if not changes:
                self._commit(old)
        if not changes:
            return {}
        new["history"].append({"when": stamp(self.clock), "who": user, "changes": changes})
        self.bugs[new["id"]] = new
        self._commit(new, *self._echo(user, old, new))
        return {change["field_name"]: change for change in changes}

    def _values(self, user, bug, body):
        values = {name: body[name] for name in PLAIN_FIELDS if name in body}
        if "severity" in values and values["severity"] not in self.severities:
            raise Error(51, f"There is no Severity named '{body['severity']}'.")
        if "assigned_to" in body:  # even a disabled account
            values["assigned_to"] = self.user(body["assigned_to"])["name"]
        if "dupe_of" in body:
            values.update(
                dupe_of=int(body["dupe_of"]), status=self.dialect.closed, resolution="DUPLICATE"
            )
        for name in body.keys() & {"groups", "keywords", "see_also", "cc"}:
            added, removed = body[name].get("add", []), body[name].get("remove", [])
            if name == "see_also":
                added = [self._link(self.bug(user, id)) for id in added]
            if name == "keywords" and not set(added).issubset(KEYWORDS):
                raise Error(51, "There is no keyword of that name.")
            values[name] = [
                item for item in dict.fromkeys(bug[name] + added) if item not in removed
            ]
        return values

    def _echo(self, user, old, new):
        """A duplicate mark or a link also changes the other bug. Yields those."""
        if new["dupe_of"] and new["dupe_of"] != old["dupe_of"]:
            other = self.bugs[new["dupe_of"]]
            self._say(
                user, new, f"*** This bug has been marked as a duplicate of bug {other['id']} ***"
            )
            self._say(
                user, other, f"*** Bug {new['id']} has been marked as a duplicate of this bug. ***"
            )
            yield other
        for url in set(old["see_also"]) ^ set(new["see_also"]):
            other = self.bugs[int(url.rpartition("=")[2])]
            before, other["see_also"] = (
                other["see_also"],
                [*{*other["see_also"]} ^ {self._link(new)}],
            )
            changes = [_change("see_also", before, other["see_also"])]
            other["history"].append({"when": stamp(self.clock), "who": user, "changes": changes})
            yield other

    def _say(self, user, bug, text, private=False):
        if len(text) > 65_535:
            raise Error(114, "Comments cannot be longer than 65535 characters.")
        self._comment_ids += 1
        bug["comments"].append(
            {
                "id": self._comment_ids,
                "count": len(bug["comments"]),
                "creator": user,
                "creation_time": stamp(self.clock),
                "is_private": private,
                "tags": [],
                "text": text.replace("\r\n", "\n").rstrip(),
            }
        )

    def _commit(self, *bugs):
        for bug in bugs:
            bug["last_change_time"] = stamp(self.clock)
        self.clock += self.tick

    def _link(self, bug):
        return f"{self.urlbase}show_bug.cgi?id={bug['id']}"


def _change(name, old, new):
    if name == "flags":
        name, old, new = "flagtypes.name", flag_words(old), flag_words(new)
    if isinstance(old, list):
        old, new = ", ".join(sorted({*old} - {*new})), ", ".join(sorted({*new} - {*old}))
    return {"field_name": name, "removed": old, "added": new}
