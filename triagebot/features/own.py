"""Takes the bot's own words and edits out of a report, so that it does not learn from itself."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from adapters.report import TRACKED_FIELDS, Change, Report


def without_own(report: Report, accounts: Collection[str]) -> Report:
    """The report as it would stand had the bot kept still.

    Two edits survive: an assignment, from the moment that the assignee takes up the report, and a
    move, from the moment that a person closes the report there.
    """
    history, bots = report.history or (), report.bot_accounts(accounts)
    if not (any(c.author in bots for c in report.comments) or any(c.who in bots for c in history)):
        return report
    kept: list[Change] = []
    undone: dict[str, Any] = {}  # each field's value before the bot's edit
    for change in history:
        if change.who not in bots:
            kept.append(replace(change, old=undone.pop(change.field, change.old)))
        elif borne_out := _taken_up(report, change) or _closed_there(report, change):
            kept.append(replace(borne_out, old=undone.pop(change.field, change.old)))
        elif change.field in TRACKED_FIELDS:
            undone.setdefault(change.field, change.old)
    if "component" in undone:
        undone["other_components"] = ()
    return replace(
        report,
        comments=tuple(c for c in report.comments if c.author not in bots),
        history=None if report.history is None else tuple(sorted(kept, key=lambda c: c.time)),
        **undone,
    )


def _taken_up(report: Report, edit: Change) -> Change | None:
    if edit.field != "assignee" or edit.new is None:
        return None
    later = [c for c in report.history or () if c.time > edit.time]
    handed_on = min((c.time for c in later if c.field == "assignee"), default=None)
    acts = [c.time for c in later if c.who == edit.new]
    acts += [c.time for c in report.comments if c.author == edit.new and c.time > edit.time]
    if not acts or (handed_on and handed_on <= min(acts)):
        return None
    return replace(edit, time=min(acts), who=edit.new)


def _closed_there(report: Report, edit: Change) -> Change | None:
    if edit.field != "component":
        return None
    later = [c for c in report.history or () if c.time > edit.time]
    closing = next((c for c in later if c.field == "resolution" and c.new), None)
    moves = (c.time for c in later if c.field in ("product", "component"))
    if closing is None or any(time <= closing.time for time in moves):
        return None
    return replace(edit, time=closing.time, who=closing.who)
