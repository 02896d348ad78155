"""Open reports whose assignee is not going to work on them."""

from collections.abc import Sequence

from adapters.report import Report
from triagebot.features.roster import Roster
from triagebot.storage.ledger.feedback import Feedback


def why_stale(report: Report, roster: Roster, feedback: Sequence[Feedback]) -> str | None:
    """Say why, for triagers alone: it may tell of an absence."""
    name, config = report.assignee, roster.config
    if not name or roster.not_a_person(name):
        return None
    decided = (f.time for f in feedback if f.finished and not f.undone)
    if any(roster.now - time <= config.web.stale_after for time in decided):
        return None  # a triager has seen to it
    if why := roster.why_absent(name):
        return why
    touches = [comment.time for comment in report.comments if comment.author == name]
    touches += [c.time for c in report.history or () if c.who == name or c.field == "assignee"]
    idle = roster.now - max(touches, default=report.created)
    if idle <= config.web.stale_after:
        return None
    account = roster.accounts.get(name)
    last = account.last_active if account else None
    if last and roster.now - last > config.people.inactive_after:
        return f"inactive since {last:%Y-%m-%d}"
    return f"has not touched it for {idle.days:,} days"
