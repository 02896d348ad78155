"""Jira Cloud and Data Center as a `Tracker`."""

from collections.abc import Collection, Iterator
from datetime import datetime
from urllib.parse import quote

from adapters.edit import USUAL_FIELDS, Editable
from adapters.jira import estimate, people, polling
from adapters.jira.checks import Checks
from adapters.jira.connection import Connection, expecting_jira
from adapters.jira.fields import is_public
from adapters.jira.issues import Issues
from adapters.jira.markup import WikiMarkup
from adapters.jira.places import places
from adapters.jira.projects import HINT, Projects
from adapters.jira.settings import JiraSettings
from adapters.jira.triager import JiraTriager, login_label
from adapters.jira.values import account, text
from adapters.jira.writing import Writer
from adapters.markup import WITHDRAWN
from adapters.period import Cost, Period
from adapters.report import Person, Report
from adapters.tracker import (
    Defaults,
    Edit,
    Finding,
    Page,
    Place,
    PostedComment,
    Refused,
    TrackerError,
    require_editable,
)


class JiraTracker:
    """Reads and writes one Jira through its REST API, version 2."""

    markup = WikiMarkup()
    editable: Editable = {**USUAL_FIELDS, "component": ("add", "remove")}

    def __init__(self, settings: JiraSettings) -> None:
        self.login_label = login_label(settings)
        self._settings = settings
        self._jira = Connection(settings)
        self._projects = Projects(self._jira)
        self._issues = Issues(settings, self._jira, self._projects)
        self._writer = Writer(settings, self._jira, self._issues, self._projects)

    @expecting_jira()
    def account(self) -> str | None:
        return self._jira.check_login()

    def changes(self, cursor: str | None) -> Iterator[Page]:
        return self.changes_in(Period(), cursor)

    def changes_in(self, period: Period, cursor: str | None) -> Iterator[Page]:
        parts = self._settings, self._jira, self._issues, self._projects
        pages = polling.changes(*parts, period, cursor)
        try:
            with expecting_jira():
                yield from pages
        except Refused as error:
            raise TrackerError(f"cannot search: {HINT}. {error}") from None

    @expecting_jira()
    def count_in(self, period: Period) -> int | None:
        return estimate.count(self._jira, self._settings.products, period)

    def cost_in(self, period: Period) -> Cost:
        return estimate.cost(self._jira)

    @expecting_jira()
    def fetch(self, id: str) -> Report | None:
        return self._issues.fetch(id)

    @expecting_jira()
    def visible(self, ids: Collection[str], cited_in: Report | None = None) -> set[str]:
        projects = self._issues.visible(ids)
        if cited_in is None:
            return set(projects)
        shares_readers = self._settings.shares_readers
        return {id for id in projects if shares_readers(cited_in.product, projects[id])}

    @expecting_jira()
    def matching(self, ids: Collection[str]) -> set[str]:
        return self._issues.matching(ids)

    def may_cite(self, report: Report, other: Report) -> bool:
        return not other.restricted and self._settings.shares_readers(report.product, other.product)

    @expecting_jira()
    def people(self, names: Collection[str]) -> list[Person]:
        return people.look_up(self._jira, names)

    @expecting_jira()
    def defaults(self, report: Report) -> Defaults:
        if not report.product:
            return Defaults()
        return Defaults(
            self._projects.default_assignee(report.product, report.component),
            self._projects.default_level(report.product, report.type, self._issues.severity.id),
        )

    @expecting_jira()
    def severity_scale(self) -> list[str]:
        return self._issues.severity_scale()

    @expecting_jira()
    def url(self, report: Report) -> str | None:
        return report.key and f"{self._jira.site_url}/browse/{quote(report.key, safe='')}"

    @expecting_jira()
    def follow_ups(self, report: Report) -> list[str]:
        return [
            text(comment.get("body")) or ""
            for comment in self._issues.comments(report.id)
            if account(comment.get("author")) == report.reporter
            and is_public(comment, self._settings.readable_groups)
        ]

    @expecting_jira()
    def own_comment_time(self, report: Report) -> datetime | None:
        return self._writer.own_comment_time(report)

    @expecting_jira()
    def readable_products(self, names: Collection[str]) -> set[str]:
        return set(self._projects.readable(sorted(names)))

    @expecting_jira()
    def comments_by(self, report: Report, accounts: Collection[str]) -> list[PostedComment]:
        return self._writer.comments_by(report, accounts)

    @expecting_jira()
    def add_comment(self, report: Report, text: str) -> str:
        return self._writer.add_comment(report, text)

    @expecting_jira()
    def edit_comment(self, report: Report, comment: PostedComment, text: str) -> None:
        self._writer.edit_comment(report, comment, text)

    def withdraw(self, report: Report, comment: PostedComment) -> None:
        self.edit_comment(report, comment, WITHDRAWN)

    def withdraw_comment(self, report: Report) -> None:
        bot = self.account()
        for comment in self.comments_by(report, [bot]) if bot else ():
            self.withdraw(report, comment)

    @expecting_jira()
    def apply(self, report: Report, edit: Edit) -> None:
        require_editable(self, edit)
        self._writer.apply(report, edit)

    @expecting_jira()
    def check(self, edits: Collection[str]) -> list[Finding]:
        return Checks(self._settings, self._jira, self._issues, self._projects).run(edits)

    @expecting_jira()
    def places(self) -> list[Place]:
        return places(self._jira, self._projects, self._settings.products)

    def triager(self, key: str, login: str | None = None) -> JiraTriager:
        own = JiraTracker(self._settings.for_person(key, login))
        return JiraTriager(own, own._settings, own._jira, own._issues)
