"""Open reports whose assignee is not going to work on them."""

from adapters.report import Report
from triagebot.features.roster import Roster


def why_stale(report: Report, roster: Roster) -> str | None:
    """Say why, for triagers alone: it may tell of an absence."""
    name, config = report.assignee, roster.config
    if not name or roster.not_a_person(name):
        return None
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
