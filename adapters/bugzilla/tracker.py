"""The `Tracker` for Bugzilla."""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache

from adapters.bugzilla import estimate, site
from adapters.bugzilla.api import Api
from adapters.bugzilla.bugs import Bugs, is_id
from adapters.bugzilla.changes import changes
from adapters.bugzilla.edits import apply
from adapters.bugzilla.fields import is_public, parse_time
from adapters.bugzilla.markup import BugzillaMarkup
from adapters.bugzilla.products import places
from adapters.bugzilla.triager import BugzillaTriager, login_label
from adapters.edit import USUAL_FIELDS, Editable
from adapters.http import this_hour
from adapters.period import Cost, Period
from adapters.report import Person, Report
from adapters.settings import TrackerSettings
from adapters.tracker import (
    Defaults,
    Edit,
    Finding,
    Page,
    Place,
    PostedComment,
    Refused,
    require_editable,
)

WITHDRAWN = "obsolete"  # a comment cannot be edited, but one with this tag is shown collapsed


class BugzillaTracker:
    """Reads and writes one Bugzilla through its REST API."""

    markup = BugzillaMarkup()
    editable: Editable = {**USUAL_FIELDS, "component": {"set"}}

    def __init__(self, settings: TrackerSettings) -> None:
        self.login_label = login_label(settings.url)
        self._settings = settings
        self._api = Api(settings)
        self._bugs = Bugs(self._api, settings)
        self._default_assignees = site.DefaultAssignees(self._api)
        self._parameters = lru_cache(1)(lambda _hour: self._api.parameters())

    def account(self) -> str | None:
        return site.account(self._api, self._settings.user)

    def changes(self, cursor: str | None) -> Iterator[Page]:
        return self.changes_in(Period(), cursor)

    def changes_in(self, period: Period, cursor: str | None) -> Iterator[Page]:
        return changes(self._api, self._bugs, self._settings.products, period, cursor)

    def count_in(self, period: Period) -> int | None:
        return estimate.count(self._bugs, period)

    def cost_in(self, period: Period) -> Cost:
        return estimate.cost(self._api, self._bugs, period)

    def fetch(self, id: str) -> Report | None:
        bug = self._bugs.get(id)
        return next(iter(self._bugs.reports([bug] if bug else [], all_comments=True)), None)

    def visible(self, ids: Collection[str], cited_in: Report | None = None) -> set[str]:
        return self._bugs.visible(ids)

    def matching(self, ids: Collection[str]) -> set[str]:
        return set(ids)

    def may_cite(self, report: Report, other: Report) -> bool:
        return not other.restricted  # products have no readers of their own, only groups do

    def people(self, names: Collection[str]) -> list[Person]:
        return site.people(self._api, names)

    def defaults(self, report: Report) -> Defaults:
        return Defaults(
            assignee=self._default_assignees.of(report),
            severity=self._parameters(this_hour()).get(f"default{self._bugs.severity_field}")
            or None,
        )

    def severity_scale(self) -> list[str]:
        return site.levels(self._api, self._bugs.severity_field)

    def url(self, report: Report) -> str | None:
        return f"{self._api.site}/show_bug.cgi?id={report.id}" if is_id(report.id) else None

    def readable_products(self, names: Collection[str]) -> set[str]:
        return site.readable_products(self._api).intersection(names)

    def follow_ups(self, report: Report) -> list[str]:
        comments = filter(is_public, self._bugs.comments(_id(report)))
        return [c["text"] for c in comments if c["count"] and c["creator"] == report.reporter]

    def own_comment_time(self, report: Report) -> datetime | None:
        return next((comment.time for comment in self._own_comments(report)), None)

    def comments_by(self, report: Report, accounts: Collection[str]) -> list[PostedComment]:
        return [
            PostedComment(
                id=str(comment["id"]),
                time=parse_time(comment["creation_time"]),
                text=comment["text"],
                withdrawn=WITHDRAWN in comment.get("tags", ()),
            )
            for comment in self._bugs.comments(_id(report))
            if comment["count"] and comment["creator"] in accounts
        ]

    def add_comment(self, report: Report, text: str) -> str:
        return self._api.comment(_id(report), text)

    def withdraw_comment(self, report: Report) -> None:
        for comment in self._own_comments(report)[:1]:
            self.withdraw(report, comment)

    def withdraw(self, report: Report, comment: PostedComment) -> None:
        self._api.tag_comment(int(comment.id), WITHDRAWN)

    def apply(self, report: Report, edit: Edit) -> None:
        require_editable(self, edit)
        apply(self._api, self._bugs, report.id, edit)

    def check(self, edits: Collection[str]) -> list[Finding]:
        products, field = self._settings.products, self._bugs.severity_field
        return site.check(self._api, self.account(), products, field, edits)

    def places(self) -> list[Place]:
        return places(self._api, self._settings.products)

    def triager(self, key: str, login: str | None = None) -> BugzillaTriager:
        own = BugzillaTracker(self._settings.for_person(key, login))
        return BugzillaTriager(own, own._api, own._bugs, own._settings.user)

    def _own_comments(self, report: Report) -> list[PostedComment]:
        # With a wrong name the comment would go unrecognised, and be sent again.
        bot = self.account()
        return self.comments_by(report, [bot]) if bot else []


def _id(report: Report) -> str:
    if not is_id(report.id):
        raise Refused(f"{report.id!r} is not the number of a bug")
    return report.id
