"""A change of one field of a report."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from adapters.report import TRACKED_FIELDS, Report

Operation = Literal["set", "add", "remove"]
Editable = Mapping[str, Collection[Operation]]  # what an adapter can do, by field

# What an adapter that declares no `editable` is taken to support.
USUAL_FIELDS: Editable = {
    "assignee": ("set",),
    "severity": ("set",),
    "link": ("add", "remove"),
    "label": ("add", "remove"),
}


@dataclass(frozen=True)
class Edit:
    """Sets a field from `old` to `new`. On a list, it adds `new` or removes `old`.

    The fields with one value are the `TRACKED_FIELDS`. A list is named in the singular, so "link"
    stands for `Report.links`. A component is set where both are given, and else added or removed.
    """

    field: str
    old: str | None
    new: str | None

    @property
    def operation(self) -> Operation:
        is_list = self.field == "component" and not (self.old and self.new)
        if self.field in TRACKED_FIELDS and not is_list:
            return "set"
        return "add" if self.new else "remove"

    def reversed(self) -> "Edit":
        return Edit(self.field, old=self.new, new=self.old)

    def holds(self, report: Report) -> bool:
        """Tell whether the report is as this edit would leave it."""
        if self.operation == "set":
            return bool(getattr(report, self.field) == self.new)
        values = map(str.casefold, getattr(report, f"{self.field}s"))
        return ((self.new or self.old or "").casefold() in values) == (self.operation == "add")

    def __str__(self) -> str:
        if self.operation == "set":
            return f"change the {self.field} from {self.old or 'none'} to {self.new or 'none'}"
        thing = "link to" if self.field == "link" else self.field
        return f"{self.operation} the {thing} {self.new or self.old}"
