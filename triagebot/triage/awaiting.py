"""Which reports await a triager, once the decisions made on the page are counted."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from adapters.report import Report
from triagebot.config import Config
from triagebot.storage.ledger.feedback import Feedback
from triagebot.triage import rules


def awaits_triage(
    report: Report,
    feedback: Sequence[Feedback],
    config: Config,
    participants: rules.Participants,
) -> bool:
    """A report stays while a triager works on it, and returns after an undo or an answer."""
    if _is_finished(report, feedback):
        return False
    return not rules.why_not_new(_without(report, feedback), config, participants)


def _is_finished(report: Report, feedback: Sequence[Feedback]) -> bool:
    def is_answered(question: Feedback) -> bool:
        asked = max(question.acts, default=question.time)
        return any(c.author == report.reporter and c.time > asked for c in report.comments)

    standing = (f for f in feedback if f.finished and not f.undone)
    return any(f.verb != "ask" or not is_answered(f) for f in standing)


def snoozed_until(feedback: Sequence[Feedback]) -> datetime | None:
    return max((f.until for f in feedback if f.until and not f.undone), default=None)


def _without(report: Report, feedback: Sequence[Feedback]) -> Report:
    """Leave out what the tracker recorded of the decisions made on the page."""
    by_page = {(f.who, time) for f in feedback for time in f.acts}
    if not by_page:
        return report
    return replace(
        report,
        comments=tuple(c for c in report.comments if (c.author, c.time) not in by_page),
        history=tuple(c for c in report.history or () if (c.who, c.time) not in by_page),
    )
