"""The bot's past suggestions, dry runs included, scored against what people later did.

`status` imports this, so it must stay light.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from statistics import fmean

from msgspec import Struct

from adapters.report import Report
from triagebot.config import Config
from triagebot.evaluation.judging import Judge, verdicts
from triagebot.features.outcomes import Outcomes
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import comment_sections
from triagebot.triage.rules import Participants

WINDOWS = (30, 90)  # days


class Tally(Struct, frozen=True):
    """How one section of the comment fared over the last so many days."""

    section: str
    days: int
    right: int
    wrong: int
    undecided: int
    wanted: float = 0  # the section's precision in the config; 0 if it is switched off

    def __str__(self) -> str:
        judged = self.right + self.wrong
        parts = []
        if judged:
            parts.append(f"{self.right} of {judged} right ({self.right / judged:.0%})")
        if self.undecided:
            parts.append(f"{self.undecided} undecided")
        return ", ".join(parts) or "none suggested"


def live_accuracy(
    config: Config,
    history: History,
    ledger: Ledger,
    now: datetime,
    not_people: Collection[str] = (),
) -> list[Tally]:
    """One tally for each section and window. A fix credited to `not_people` is not scored."""
    decisions = [
        decision
        for decision in ledger.decisions.since(now - timedelta(days=max(WINDOWS)))
        if decision.state in ("answered", "dry")
    ]
    cited = (p.report for d in decisions for shown in d.shown.values() for p in shown if p.report)
    reports = _with_originals([*(decision.id for decision in decisions), *cited], history)
    labels = Outcomes(reports.values(), config, not_people)
    judge = Judge(config, labels, Participants.of(history), now)
    judged = []
    for decision in (decision for decision in decisions if decision.id in reports):
        outcome = judge.outcome(reports[decision.id], decision.time)
        rejected = ledger.feedback.rejected(decision.id)
        for name, verdict in verdicts(decision.shown, outcome, config, rejected).items():
            if verdict is not None or config.vocabulary.is_open(outcome.final):  # it may yet show
                promised = sum(p.probability for p in decision.shown[name])
                judged.append((name, now - decision.time, verdict, promised))

    tallies = []
    for task, section in comment_sections(config):
        for days in WINDOWS:
            span = timedelta(days=days)
            found = [(v, p) for name, age, v, p in judged if name == section.name and age <= span]
            right, wrong, undecided = ([p for v, p in found if v is x] for x in (True, False, None))
            # A section without a precision of its own is held to the figures that it gave.
            wanted = section.precision or fmean([*right, *wrong] or [0])
            counts = len(right), len(wrong), len(undecided)
            tallies.append(
                Tally(section.title.lower(), days, *counts, wanted * task.is_enabled(config))
            )
    return tallies


def _with_originals(ids: Iterable[str], history: History) -> dict[str, Report]:
    """These reports, and those that they were marked as duplicates of."""
    reports: dict[str, Report] = {}
    wanted = list(ids)
    while wanted:
        id = wanted.pop()
        if id not in reports and (report := history.get(id)):
            reports[id] = report
            if report.duplicate_of:
                wanted.append(report.duplicate_of)
    return reports
