"""What a fake Bugzilla's administrator has set up: components, versions, workflow and flags."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field

# Each status, with those that may follow it.
STOCK_WORKFLOW = {
    "UNCONFIRMED": ("CONFIRMED", "IN_PROGRESS", "RESOLVED"),
    "CONFIRMED": ("IN_PROGRESS", "RESOLVED"),
    "IN_PROGRESS": ("CONFIRMED", "RESOLVED"),
    "RESOLVED": ("UNCONFIRMED", "CONFIRMED", "VERIFIED"),
    "VERIFIED": ("UNCONFIRMED", "CONFIRMED", "RESOLVED"),
}
WORKFLOWS = {
    "mozilla": {
        "UNCONFIRMED": ("NEW", "ASSIGNED", "RESOLVED"),
        "NEW": ("UNCONFIRMED", "ASSIGNED", "RESOLVED"),
        "ASSIGNED": ("UNCONFIRMED", "NEW", "RESOLVED"),
        "REOPENED": ("UNCONFIRMED", "NEW", "ASSIGNED", "RESOLVED"),
        "RESOLVED": ("UNCONFIRMED", "REOPENED", "VERIFIED"),
        "VERIFIED": ("UNCONFIRMED", "REOPENED", "RESOLVED"),
    },
    "redhat": {
        "NEW": ("ASSIGNED", "CLOSED"),
        "ASSIGNED": ("NEW", "CLOSED"),
        "CLOSED": ("NEW", "ASSIGNED"),
    },
}
CLOSED = ("RESOLVED", "VERIFIED", "CLOSED")
NEEDINFO = {
    "name": "needinfo",
    **dict.fromkeys(("is_active", "is_requestable", "is_requesteeble", "is_multiplicable"), True),
}


@dataclass
class Product:
    components: dict = field(default_factory=dict)  # by name, as the API spells them
    versions: list = field(default_factory=lambda: ["1.0"])
    milestones: list = field(default_factory=lambda: ["---"])  # the first is the default
    is_active: bool = True
    has_needinfo: bool = True


class Catalog:
    """`error` is the class that it raises."""

    def __init__(self, dialect, inbox, error):
        self.dialect, self._inbox, self._error = dialect, inbox, error
        self.workflow = dict(WORKFLOWS.get(dialect.name, STOCK_WORKFLOW))
        self._ids = itertools.count(1)
        self.products = defaultdict(self._new_product)

    def add_component(self, product, name, assignee):
        self.products[product].components[name] = self._component(name, assignee)
        return self.products[product].components[name]["id"]

    def default_assignee(self, bug):
        component = self.products[bug["product"]].components.get(bug["component"])
        return component["default_assigned_to"] if component else self._inbox

    def product_json(self, name):
        product = self.products[name]
        flag_types = {"bug": [NEEDINFO] * product.has_needinfo, "attachment": []}
        return {
            "name": name,
            "is_active": product.is_active,
            "components": [{**c, "flag_types": flag_types} for c in product.components.values()],
            "versions": [{"name": name, "is_active": True} for name in product.versions],
            "milestones": [{"name": name, "is_active": True} for name in product.milestones],
            "default_milestone": product.milestones[0],
        }

    def statuses_json(self):
        values = [
            {"name": name, "is_open": name not in CLOSED, "sort_key": 100 * place}
            | {"can_change_to": [{"name": to} for to in following]}
            for place, (name, following) in enumerate({None: (), **self.workflow}.items())
        ]
        return {"fields": [{"values": values}]}

    def settle(self, old, new, body, users):
        """Check the bug that an update would leave, and add what follows from the update."""
        self._place(old, new, body)
        self._status(old, new)
        for flag in body.get("flags", ()):
            self._flag(new, flag, users)
        if body.get("reset_assigned_to"):
            new["assigned_to"] = self.default_assignee(new)
        if self.dialect.name == "mozilla" and new["severity"] == "S1" != old["severity"]:
            new["priority"] = "P1"

    def _place(self, old, new, body):
        product = self.products[new["product"]]
        moved = new["product"] != old["product"]
        for name, known in (
            ("component", product.components),
            ("version", product.versions),
            ("target_milestone", product.milestones),
        ):
            new[name] = body.get(name, old[name])
            if (moved or name in body) and new[name] not in known:
                said = f"There is no {name} named '{new[name]}' in the '{new['product']}' product."
                raise self._error(51, said)
        if not moved:
            return
        if not product.has_needinfo:
            new["flags"] = []
        # A product's own group is valid there alone. It goes in silence, unless it is added again.
        if old["product"] in body.get("groups", {}).get("add", ()):
            said = f"You tried to restrict a bug to the '{old['product']}' group, but may not."
            raise self._error(120, said)
        new["groups"] = [group for group in new["groups"] if group != old["product"]]

    def _status(self, old, new):
        before, after = old["status"], new["status"]
        if after != before and after not in self.workflow.get(before, (after,)):
            said = f"You are not allowed to change the bug status from {before} to {after}."
            raise self._error(123, said)
        if after != before and after not in CLOSED:
            new.update(resolution="", dupe_of=None)

    def _flag(self, bug, flag, users):
        if flag["status"] == "X":
            bug["flags"] = [kept for kept in bug["flags"] if kept["id"] != flag["id"]]
            return
        if flag["name"] != "needinfo" or not self.products[bug["product"]].has_needinfo:
            raise self._error(51, f"There is no flag named '{flag['name']}'.")
        stored = {"id": next(self._ids), "name": flag["name"], "status": flag["status"]}
        if asked := flag.get("requestee"):
            if not users[asked]["can_login"]:
                raise self._error(32000, f"You can't ask {asked} because that account is disabled.")
            stored["requestee"] = asked
        bug["flags"] = [*(bug["flags"] if flag.get("new") else ()), stored]

    def _new_product(self):
        return Product({"General": self._component("General", self._inbox)})

    def _component(self, name, assignee):
        return {
            "id": next(self._ids),
            "name": name,
            "default_assigned_to": assignee,
            "is_active": True,
        }


def flag_words(flags):
    """Spell flags as the history does."""
    return [
        f"{flag['name']}{flag['status']}"
        + (f"({flag['requestee']})" if "requestee" in flag else "")
        for flag in flags
    ]
