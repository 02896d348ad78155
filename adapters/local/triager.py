"""A person's decisions on the local tracker."""

from typing import TYPE_CHECKING

import msgspec

from adapters.drafting import PEOPLE_FOUND, draft_of, require_original, require_value
from adapters.local.decisions import Decision
from adapters.report import Person, Report
from adapters.triaging import Choices, Draft, Intent, Step

if TYPE_CHECKING:
    from adapters.local.tracker import LocalTracker


class LocalTriager:
    """A file has no accounts, so this person sees all that the bot sees, and may do anything."""

    def __init__(self, tracker: "LocalTracker", name: str) -> None:
        self.tracker = tracker
        self._name = name

    def person(self) -> Person:
        return Person(self._name)

    def groups(self) -> set[str]:
        return set()

    def choices(self, report: Report) -> Choices:
        levels = {other.severity for other in self.tracker.reports() if other.severity}
        return Choices(tuple(sorted(levels)), tuple(self.tracker.places()))

    def find_people(self, report: Report, words: str) -> list[Person]:
        names: set[str | None] = {self._name}
        for other in self.tracker.reports():
            names.update((other.assignee, other.reporter), (c.author for c in other.comments))
        wanted = words.strip().casefold()
        found = sorted(name for name in names if name and wanted in name.casefold())
        return [Person(name) for name in found[:PEOPLE_FOUND]]

    def draft(self, report: Report, intent: Intent) -> Draft:
        require_value(intent)
        value = intent.value
        match intent.verb:
            case "duplicate":
                original = require_original(report, value, self.tracker.fetch(value))
                return _change(
                    report,
                    f"close it as a duplicate of {original.name}",
                    "take the duplicate mark back",
                    status="RESOLVED",
                    resolution="DUPLICATE",
                    duplicate_of=original.id,
                )
            case "severity":
                back = f"set the severity back to {report.severity or 'none'}"
                return _change(report, f"set the severity to {value}", back, severity=value)
            case "move":
                product = intent.product or report.product
                words = f"move it to {' :: '.join(filter(None, (product, value)))}"
                place = {"product": product, "component": value or None}
                return _change(report, words, "move it back", **place)
            case "assign":
                back = f"assign it back to {report.assignee or 'nobody'}"
                words = f"assign it to {value or 'nobody'}"
                return _change(report, words, back, assignee=value or None)
            case "ask":
                ask = Step("post the question", {"question": value.strip()})
                return draft_of((ask, [Step("remove the question", {"retracts": True})]))
            case "accept":
                return Draft()

    def send(self, report: Report, step: Step) -> None:
        self.tracker.record(
            report.id, msgspec.convert({**step.request, "by": self._name}, Decision)
        )


def _change(report: Report, words: str, back: str, **values: str | None) -> Draft:
    pairs = {name: [getattr(report, name), new] for name, new in values.items()}
    changed = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    if not changed:
        return Draft()
    undo = Step(back, {"fields": {name: pair[::-1] for name, pair in changed.items()}})
    return draft_of((Step(words, {"fields": changed}), [undo]))
