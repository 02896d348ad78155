"""Bugzilla as one person sees it and writes to it."""

from typing import Any
from urllib.parse import urlsplit

from adapters.bugzilla import products, site
from adapters.bugzilla.api import Api, Dialect
from adapters.bugzilla.bugs import Bugs, is_id
from adapters.bugzilla.drafts import NEEDINFO, Drafts, read_fields
from adapters.bugzilla.fields import COLUMNS
from adapters.drafting import PEOPLE_FOUND, Cache, login_failure, require_value
from adapters.report import Person, Report
from adapters.tracker import LoginFailed, Refused, Tracker
from adapters.triaging import Choices, Draft, Intent, Step

BAD_LOGIN = (
    "Bugzilla does not accept this API key: it is wrong, revoked or not that of this email"
    " address, or the account is disabled."
)


def login_label(url: str) -> str | None:
    """Only Mozilla's code tells whose a key is, and only its own site is known by its address."""
    return None if (urlsplit(url).hostname or "").endswith(".mozilla.org") else "Email address"


class BugzillaTriager:
    """Takes the parts of an adapter that was opened with the person's key."""

    def __init__(self, tracker: Tracker, api: Api, bugs: Bugs, login: str) -> None:
        self.tracker = tracker
        self._api = api
        self._bugs = bugs
        self._login = login
        self._drafts = Drafts(tracker, api, bugs)
        self._cache = Cache()

    @login_failure(BAD_LOGIN)
    def person(self) -> Person:
        # The check of a login needs it in Bugzilla's own letter case.
        claimed = self._look_up(self._login) if self._login else Person("")
        name = site.account(self._api, claimed.name) or ""
        return claimed if name and name == claimed.name else self._look_up(name)

    @login_failure(BAD_LOGIN)
    def groups(self) -> set[str]:
        users = self._api.get("user", "users", names=[self.person().name], include_fields="groups")
        return {group["name"] for user in users for group in user.get("groups", ())}

    @login_failure(BAD_LOGIN)
    def choices(self, report: Report) -> Choices:
        return self._cache.get(Choices, self._read_choices)

    @login_failure(BAD_LOGIN)
    def find_people(self, report: Report, words: str) -> list[Person]:
        if not (words := words.strip()):
            return []
        fields = "name,real_name,can_login"
        users = self._api.get(
            "user", "users", match=[words], limit=PEOPLE_FOUND, include_fields=fields
        )
        enabled = [user for user in users if user.get("can_login", True)][:PEOPLE_FOUND]
        return [Person(user["name"], user.get("real_name") or None) for user in enabled]

    @login_failure(BAD_LOGIN)
    def draft(self, report: Report, intent: Intent) -> Draft:
        _require_bug(report)
        require_value(intent)
        match intent.verb:
            case "duplicate":
                return self._drafts.duplicate(report, intent.value)
            case "severity":
                return self._drafts.severity(report, intent.value)
            case "move":
                product = intent.product or report.product or ""
                return self._drafts.move(report, product, intent.value)
            case "assign":
                return self._drafts.assign(report, intent.value)
            case "ask":
                return self._drafts.ask(report, intent.value)
            case "accept":
                return self._drafts.accept(report)

    @login_failure(BAD_LOGIN)
    def send(self, report: Report, step: Step) -> None:
        _require_bug(report)
        match step.request:
            case {"comment": text}:
                self._api.comment(report.id, text)
            case {"clear_needinfo": requestee}:
                self._clear_needinfo(report, requestee)
            case {"update": {"product": _} as changes}:
                self._api.update(report.id, {**changes, **self._same_groups(report)})
            case {"update": changes}:
                self._api.update(report.id, changes)
            case _:
                raise Refused(f"This step was not drafted for Bugzilla: {step.words}.")

    def _look_up(self, login: str) -> Person:
        fields = "name,real_name"
        if login and self._api.key():
            try:
                users = self._api.get("user", "users", names=[login], include_fields=fields)
            except Refused:
                users = []
            for user in users:
                return Person(user["name"], user.get("real_name") or None)
        raise LoginFailed(BAD_LOGIN)

    def _read_choices(self) -> Choices:
        field = self._bugs.severity_field
        column = next((column for column, name in COLUMNS.items() if name == field), field)
        fields = self._api.get(f"field/bug/{column}", "fields")
        values = [value for found in fields for value in found.get("values", ())]
        levels = [v["name"] for v in values if v.get("name") and v.get("is_active", True)]
        return Choices(tuple(levels), tuple(products.places(self._api, kind="enterable")))

    def _clear_needinfo(self, report: Report, requestee: str | None) -> None:
        """A request that has been answered meanwhile is gone, and leaves nothing to do."""
        ours = [
            flag["id"]
            for flag in read_fields(self._api, report, "flags").get("flags", ())
            if (flag["name"], flag["status"], flag.get("requestee")) == (NEEDINFO, "?", requestee)
        ]
        if ours:  # the draft found none, so the oldest is the one that it made
            self._api.update(report.id, {"flags": [{"id": min(ours), "status": "X"}]})

    def _same_groups(self, report: Report) -> dict[str, Any]:
        """Return what keeps a bug as private in another product as it is now.

        Bugzilla silently drops a group that the new product lacks. Adding the group again in the
        same update makes stock Bugzilla refuse the whole move instead.
        """
        groups = read_fields(self._api, report, "groups").get("groups")
        if groups is None:
            raise self._api.garbled()
        if groups and self._api.dialect() is not Dialect.STOCK:
            raise Refused(
                f"Bug {report.id} is in a group that it could lose in another product: move it on"
                " Bugzilla's own page."
            )
        return {"groups": {"add": groups}} if groups else {}


def _require_bug(report: Report) -> None:
    if not is_id(report.id):
        raise Refused(f"{report.id!r} is not the number of a bug.")
