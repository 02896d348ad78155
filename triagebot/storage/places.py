"""What the history knows of components: which are open, and which have been renamed."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from adapters.report import Change, Report
from adapters.tracker import Place
from triagebot.storage.notes import Record, Store


class Listing(Struct, frozen=True):
    """The places that took new reports when the tracker was last asked."""

    time: datetime
    places: tuple[Place, ...]


class Rename(Struct, frozen=True):
    """A component's change of name, and a time by which it had happened."""

    product: str | None
    old: str
    new: str
    time: datetime


LISTING = Record("places", Listing)
RENAMES = Record("renamed components", tuple[Rename, ...])


class Renames:
    """Maps the names that components once had to those that they have now."""

    def __init__(self, renames: tuple[Rename, ...] = ()) -> None:
        self._new = {(rename.product, rename.old): rename.new for rename in renames}

    @classmethod
    def of(cls, history: Store) -> "Renames":
        return cls(RENAMES.read(history) or ())

    def name(self, product: str | None, component: str | None) -> str | None:
        return component and self._new.get((product, component), component)

    def apply(self, report: Report) -> Report:
        """Return the report with today's names, also in its history."""
        if not self._new:
            return report
        others = (self.name(report.product, name) for name in report.other_components)
        return replace(
            report,
            component=self.name(report.product, report.component),
            other_components=tuple(filter(None, others)),
            history=report.history and tuple(self._change(report, c) for c in report.history),
        )

    def _change(self, report: Report, change: Change) -> Change:
        if change.field != "component":
            return change
        before, after = products_around(report, change)
        return replace(change, old=self.name(before, change.old), new=self.name(after, change.new))


def products_around(report: Report, change: Change) -> tuple[str | None, str | None]:
    """Return the report's product just before the change, and just after it."""
    moves = [c for c in report.history or () if c.field == "product"]
    return (
        next((c.old for c in moves if c.time >= change.time), report.product),
        next((c.old for c in moves if c.time > change.time), report.product),
    )
