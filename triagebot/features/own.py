"""Takes the bot's own words and edits out of a report, so that it does not learn from itself."""

from collections.abc import Collection

from msgspec.structs import replace

from adapters.report import TRACKED_FIELDS, Change, Report


def without_own(report: Report, accounts: Collection[str]) -> Report:
    """The report as it would stand had the bot kept still.

    One edit survives: an assignment, from the moment that the assignee takes up the report.
    """
    history, bots = report.history or (), report.bot_accounts(accounts)
    if not (any(c.author in bots for c in report.comments) or any(c.who in bots for c in history)):
        return report
    kept: list[Change] = []
    undone: dict[str, str | None] = {}  # each field's value before the bot's edit
    for change in history:
        if change.who not in bots:
            kept.append(replace(change, old=undone.pop(change.field, change.old)))
        elif borne_out := _taken_up(report, change):
            kept.append(replace(borne_out, old=undone.pop(change.field, change.old)))
        elif change.field in TRACKED_FIELDS:
            undone.setdefault(change.field, change.old)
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
