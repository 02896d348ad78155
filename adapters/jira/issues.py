"""Reads issues whole: Cloud embeds only part of a long changelog or thread."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from adapters.jira import jql
from adapters.jira.changelog import Field
from adapters.jira.choices import Choices
from adapters.jira.connection import PAGE_SIZE, Connection, Hidden, issue_path
from adapters.jira.fields import (
    ACCESS_FIELDS,
    READ_FIELDS,
    is_cut_short,
    is_partial,
    is_restricted,
    report_fields,
    who_spoke,
)
from adapters.jira.paging import Tokens, list_all, search_all
from adapters.jira.projects import Projects
from adapters.jira.settings import JiraSettings
from adapters.jira.values import Json
from adapters.report import Report
from adapters.tracker import LoginFailed, Refused, TrackerError

AT_ONCE = 6  # requests for one person's page, as many as a browser sends
RECONCILED = 50  # how many issues Cloud will bring up to date for one search

_ID_OR_KEY = re.compile(r"(\w+-)?[0-9]{1,18}")


class Issues:
    """Reads issues, and tells which of them are public."""

    def __init__(self, settings: JiraSettings, jira: Connection, projects: Projects) -> None:
        self._settings = settings
        self._jira = jira
        self._projects = projects
        self._choices = Choices(jira, projects)

    @cached_property
    def severity(self) -> Field:
        """A custom field's id differs from site to site, and its name need not be unique."""
        wanted = self._settings.severity_field.casefold()
        if wanted in ("", "priority"):
            return Field("priority", "Priority")
        fields = [Field(field["id"], field["name"]) for field in self._jira.client.fields()]
        found = [f for f in fields if f.id == wanted] or [
            f for f in fields if f.name.casefold() == wanted
        ]
        if len(found) == 1:
            return found[0]
        ids = " or ".join(field.id for field in found)
        raise TrackerError(
            f"tracker.severity_field {self._settings.severity_field!r} "
            + (f"is ambiguous: use {ids}" if found else "is not in Jira: use a field's name or id")
        )

    def severity_scale(self) -> list[str]:
        return self._choices.in_order(self.severity.id, self._settings.products)

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys([*READ_FIELDS, self.severity.id]))

    def get(self, id: str, fields: Sequence[str], expand: str | None = None) -> Json | None:
        """From the database, not the index. None if it is restricted or gone."""
        if not _ID_OR_KEY.fullmatch(id):
            return None
        try:
            issue: Json = self._jira.get(issue_path(id), fields=",".join(fields), expand=expand)
        except Hidden:
            return None
        return None if self._is_restricted(issue) else issue

    def fetch(self, id: str) -> Report | None:
        issue = self.get(id, self.wanted, "changelog")
        reports, _ = self.read([issue] if issue else [])
        self._jira.check_login()
        if not (issue and reports):
            return None
        thread = issue["fields"].get("comment") or {"comments": []}
        return replace(reports[0], comments=who_spoke(thread["comments"]))

    def read(self, issues: Sequence[Json]) -> tuple[list[Report], list[str]]:
        """The reports, and the ids of the issues that must not be kept."""
        readable = {issue["id"]: issue for issue in issues if not self._is_restricted(issue)}
        self._fetch_changelogs_in_bulk([i for i in readable.values() if self._lacks_changes(i)])
        reports = {}
        for id, issue in readable.items():
            with suppress(Hidden):  # it went out of sight a moment ago
                self._complete(issue)
                reports[id] = self._report(issue)
        return list(reports.values()), [i["id"] for i in issues if i["id"] not in reports]

    def comments(self, id: str) -> list[Json]:
        return list_all(self._jira, f"{issue_path(id)}/comment", "comments", expand="properties")

    def visible(self, ids: Collection[str]) -> dict[str, str]:
        """Each with the key of the project that it is in now."""
        if self._settings.is_personal:
            return self._visible_to_person(ids)
        visible = {}
        for batch in _batches(ids, PAGE_SIZE):
            found = _by_id_and_key(self._look_up(batch))
            for id in batch:
                # An issue can be missing from a bulk reply by accident, so ask for it by name.
                issue = found.get(id) or self.get(id, ACCESS_FIELDS)
                if issue and not self._is_restricted(issue) and self.is_in_scope(issue):
                    visible[id] = issue["fields"]["project"]["key"]
            self._jira.check_login()
        return visible

    def matching(self, ids: Collection[str]) -> set[str]:
        if not self._settings.query:
            return set(ids)
        found: set[str] = set()
        for batch in _batches(ids, RECONCILED):
            try:
                found.update(self._select(batch))
            except Refused:  # one issue that has gone fails the whole query
                found.update(self._select_among(self.visible(batch)))
        if not found.issuperset(ids):
            self._jira.check_login()
        return found.intersection(ids)

    def _visible_to_person(self, ids: Collection[str]) -> dict[str, str]:
        """Nothing is purged on this answer, so the missing are not asked for one by one."""
        self._jira.check_login()  # it also connects, which the threads must not each do
        with ThreadPoolExecutor(AT_ONCE) as pool:
            pages = list(pool.map(self._look_up, _batches(ids, PAGE_SIZE)))
        found = _by_id_and_key(issue for page in pages for issue in page)
        return {
            id: issue["fields"]["project"]["key"]
            for id in ids
            if (issue := found.get(id))
            and not self._is_restricted(issue)
            and self.is_in_scope(issue)
        }

    def _select_among(self, existing: Collection[str]) -> Iterable[str]:
        try:
            return self._select(sorted(existing)) if existing else ()
        except Refused as error:
            raise TrackerError(f"correct tracker.query. {error}") from None

    def _select(self, ids: Sequence[str]) -> Iterable[str]:
        query = jql.narrowed(jql.with_ids(ids), self._settings.query)
        options: dict[str, Any] = {}
        if self._jira.cloud:
            options["reconcileIssues"] = [int(id) for id in ids if id.isdecimal()]
        return _by_id_and_key(search_all(self._jira, f"{query} ORDER BY id", ["key"], **options))

    def _look_up(self, ids: Sequence[str]) -> list[Json]:
        if not self._jira.cloud:
            query = f"{jql.with_ids(ids)} ORDER BY id"
            return search_all(self._jira, query, ACCESS_FIELDS, validate_query=False)
        body = {"issueIdsOrKeys": ids, "fields": ACCESS_FIELDS}
        return list(self._jira.send("POST", "issue/bulkfetch", body)["issues"])

    def _fetch_changelogs_in_bulk(self, issues: Sequence[Json]) -> None:
        if not issues:
            return
        entries: dict[str, dict[str, Json]] = defaultdict(dict)
        body: Json = {"issueIdsOrKeys": [issue["id"] for issue in issues], "maxResults": 10_000}
        tokens = Tokens()
        with suppress(Refused, LoginFailed):  # not open to everyone; `_complete` makes up for it
            while True:
                page = self._jira.send("POST", "changelog/bulkfetch", body)
                for log in page["issueChangeLogs"]:
                    entries[log["issueId"]] |= {e["id"]: e for e in log["changeHistories"]}
                body["nextPageToken"] = tokens.after(page)
                if not body["nextPageToken"]:
                    break
            for issue in issues:
                found, embedded = list(entries[issue["id"]].values()), issue["changelog"]
                if len(found) >= max(embedded["total"], len(embedded["histories"])):
                    issue["changelog"] = {"histories": found}

    def _complete(self, issue: Json) -> None:
        if self._lacks_changes(issue):
            path = f"{issue_path(issue['id'])}/changelog"
            issue["changelog"] = {"histories": list_all(self._jira, path, "values")}
        thread = issue["fields"].get("comment") or {"comments": []}
        # Data Center tells which comments are internal only when asked for their properties.
        unflagged = thread["comments"] and not self._jira.cloud
        if is_cut_short(thread, "comments") or (
            unflagged and self._projects.is_service_desk(issue["fields"]["project"])
        ):
            issue["fields"]["comment"] = {"comments": self.comments(issue["id"])}

    def _report(self, issue: Json) -> Report:
        fields = report_fields(
            {**issue, "names": {self.severity.id: self.severity.name}},
            severity_field=self.severity.id,
            readable_groups=self._settings.readable_groups,
            own_account=None if self._settings.is_personal else self._jira.me,
            names=self._choices.names_for(issue),
        )
        return Report(**{"summary": "", **fields})

    def _lacks_changes(self, issue: Json) -> bool:
        log = issue.get("changelog")
        return bool(self._jira.cloud and log and is_partial(log))

    def _is_restricted(self, issue: Json) -> bool:
        return is_restricted(issue, self._settings.readable_groups)

    def is_in_scope(self, issue: Json) -> bool:
        products = self._settings.products
        return not products or issue["fields"]["project"]["key"] in products


def _batches(ids: Collection[str], size: int) -> Iterator[list[str]]:
    """Without what cannot name an issue, such as an id that was imported from another tracker."""
    valid = sorted(filter(_ID_OR_KEY.fullmatch, set(ids)))
    return (valid[start : start + size] for start in range(0, len(valid), size))


def _by_id_and_key(issues: Iterable[Json]) -> dict[str, Json]:
    return {issue[name]: issue for issue in issues for name in ("id", "key") if name in issue}
