"""People's decisions, as the local tracker keeps them in the bot's file."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from adapters.report import TRACKED_FIELDS, Change, Comment, Report


class Decision(Struct, frozen=True, omit_defaults=True):
    """One write by a person."""

    by: str
    fields: dict[str, tuple[str | None, str | None]] = {}  # the old and the new value of each
    question: str | None = None
    retracts: bool = False  # it removes this person's latest comment

    def fits(self, report: Report) -> bool:
        """Tell whether the report still has the values that this decision changes."""
        return all(getattr(report, name) == old for name, (old, _) in self.fields.items())

    def applied_to(self, report: Report, time: datetime) -> Report:
        """Return the report after this decision. A value changed in the user's file wins."""
        if not self.fits(report):
            return report
        values: dict[str, Any] = {name: new for name, (_, new) in self.fields.items()}
        if "resolution" in values:
            values["resolved"] = time if values["resolution"] else None
        if changes := [
            Change(time=time, who=self.by, field=name, old=old, new=new)
            for name, (old, new) in self.fields.items()
            if name in TRACKED_FIELDS
        ]:
            history = (*(report.history or ()), *changes)
            values["history"] = tuple(sorted(history, key=lambda change: change.time))
        comments = list(report.comments)
        if self.question:
            comments.append(Comment(author=self.by, time=time))
        if self.retracts and (
            own := [c for c in comments if c.author == self.by and c.time <= time]
        ):
            comments.remove(own[-1])
        return replace(report, **values, comments=tuple(sorted(comments, key=lambda c: c.time)))
