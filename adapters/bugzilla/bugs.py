"""Reading bugs in bulk."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from adapters.bugzilla.api import GONE, Api, Rejected
from adapters.bugzilla.fields import WANTED, Json, is_restricted, report_fields, who_spoke
from adapters.report import Report
from adapters.settings import TrackerSettings
from adapters.tracker import Unavailable

PAGE = 100  # Red Hat cuts off larger queries
IDS_PER_URL = 500  # Apache refuses a URL of over 8 KB
COMMENT_FIELDS = "id,count,creator,creation_time,is_private,private_groups,text,raw_text"

T = TypeVar("T")


class Bugs:
    """Searches for bugs, and reads them with their comments and history."""

    def __init__(self, api: Api, settings: TrackerSettings) -> None:
        self.severity_field = settings.severity_field or "severity"
        self.fields = (*WANTED, self.severity_field)
        self._api = api
        self._settings = settings

    def search(
        self, fields: Sequence[str], *, after: int = 0, limit: int = PAGE, **filters: str | None
    ) -> Iterator[list[Json]]:
        """Pages of the configured products' bugs, by rising id.

        A server may cut any page short without a sign, so only an empty one is the end.
        """
        while bugs := self._api.get(
            "bug",
            "bugs",
            **filters,
            **self._above(after),
            limit=limit,
            include_fields=",".join(fields),
        ):
            for bug in bugs:
                self._require(bug, fields)
                if bug["id"] <= after:
                    raise Unavailable(f"{self._api.site} ignored the order of a search: try again")
                after = bug["id"]
            yield bugs

    def has_at_least(self, number: int, **filters: str | None) -> bool:
        """Tell whether a search finds so many bugs, by asking for the last of them alone."""
        wanted = {"offset": number - 1, "limit": 1, "include_fields": "id"}
        return bool(self._api.get("bug", "bugs", **filters, **self._above(0), **wanted))

    def get(self, id: str) -> Json | None:
        """One bug's fields, unless it is restricted or gone."""
        if not is_id(id):
            return None
        fields = ",".join(self.fields)
        for bug in each_known(
            [id], GONE, lambda _: self._api.get(f"bug/{id}", "bugs", include_fields=fields)
        ):
            self._require(bug, self.fields)
            return bug if self.is_public(bug) else None
        return None

    def visible(self, ids: Collection[str]) -> set[str]:
        found: set[str] = set()
        # No batch is empty, which matters: a search for no id matches every bug.
        for batch in batches(sorted(filter(is_id, ids), key=int), IDS_PER_URL):
            for page in self.search(("id", "groups"), limit=len(batch), id=",".join(batch)):
                found.update(str(bug["id"]) for bug in page if self.is_public(bug))
                if str(page[-1]["id"]) == batch[-1]:
                    break
        return found.intersection(ids)

    def is_public(self, bug: Json) -> bool:
        return not is_restricted(bug, self._settings.readable_groups)

    def reports(self, bugs: Iterable[Json], *, all_comments: bool = False) -> list[Report]:
        """The public bugs among these, with comments and history. One may have gone meanwhile."""
        public = {str(bug["id"]): bug for bug in bugs if self.is_public(bug)}
        try:
            comments = dict(each_known(list(public), GONE, self._comments))
            histories = dict(each_known(list(comments), GONE, self._histories))
            return [
                self._report(
                    {**public[id], "comments": comments[id], "history": history}, all_comments
                )
                for id, history in histories.items()
            ]
        except (KeyError, TypeError, ValueError):
            pass
        raise self._api.garbled()

    def comments(self, id: str) -> list[Json]:
        """Return the bug's comments, private ones included."""
        try:
            return self._comments([id], f"{COMMENT_FIELDS},tags")[0][1]
        except (KeyError, TypeError):
            raise self._api.garbled() from None

    def _above(self, id: int) -> dict[str, Any]:
        condition = {"f1": "bug_id", "o1": "greaterthan", "v1": id}
        return {"product": self._settings.products, **condition, "order": "bug_id"}

    def _comments(
        self, ids: list[str], fields: str = COMMENT_FIELDS
    ) -> list[tuple[str, list[Json]]]:
        bugs = self._api.get(
            f"bug/{ids[0]}/comment", "bugs", dict, ids=ids[1:], include_fields=fields
        )
        return [(id, bugs[id]["comments"]) for id in ids]

    def _histories(self, ids: list[str]) -> list[tuple[str, Any]]:
        bugs = self._api.get(f"bug/{ids[0]}/history", "bugs", ids=ids[1:])
        histories = {str(bug["id"]): bug["history"] for bug in bugs}
        return [(id, histories[id]) for id in ids]

    def _report(self, bug: Json, all_comments: bool) -> Report:
        fields = report_fields(
            bug,
            severity_field=self.severity_field,
            readable_groups=self._settings.readable_groups,
            site=self._api.urlbase if bug.get("see_also") else None,
        )
        if all_comments:
            fields["comments"] = who_spoke(bug["comments"])
        return Report(**fields)

    def _require(self, bug: Json, fields: Sequence[str]) -> None:
        """Without these, paging would skip bugs, or a restricted one would pass for public."""
        if not {"id", "last_change_time", "groups"}.intersection(fields).issubset(bug):
            raise self._api.garbled()


def is_id(text: str) -> bool:
    """Anything else would be taken for an alias, a list or a part of the path."""
    return re.fullmatch(r"[1-9][0-9]{0,8}", text) is not None


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def each_known(
    keys: list[str], unknown: Collection[int], read: Callable[[list[str]], list[T]]
) -> list[T]:
    """Read in bulk. One key that the server calls `unknown` fails them all, so halve around it."""
    try:
        return read(keys) if keys else []
    except Rejected as error:
        if error.code not in unknown:
            raise
    if len(keys) == 1:
        return []
    half = len(keys) // 2
    return each_known(keys[:half], unknown, read) + each_known(keys[half:], unknown, read)
