"""The bot's past suggestions, dry runs included, scored against what people later did.

`status` imports this, so it must stay light.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from adapters.report import Report
from triagebot.config import Config
from triagebot.evidence.outcomes import Outcomes
from triagebot.evidence.own import without_own
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import Decision
from triagebot.triage.rules import why_not_new

WINDOWS = (30, 90)  # days
# Agreement shows within days, and disagreement often never does. Waiting for every report to
# close would count the hits long before the misses.
_PATIENCE = timedelta(days=14)

Verdict = bool | None  # None while people have not shown what they think


class Tally(Struct, frozen=True):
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
    ids = (id for d in decisions for id in (d.id, *d.shown.likely, *d.shown.similar))
    reports = _with_originals(ids, history)
    judge = _Judge(config, Outcomes(reports.values(), config, not_people), history, now)
    verdicts = [
        (section, now - decision.time, verdict)
        for decision in decisions
        if decision.id in reports
        for section, verdict in judge.verdicts(decision, reports[decision.id])
    ]

    def tally(section: str, days: int) -> Tally:
        found = [v for s, age, v in verdicts if s == section and age <= timedelta(days=days)]
        return Tally(
            section, days, found.count(True), found.count(False), found.count(None), wanted[section]
        )

    wanted = {
        "likely duplicates": config.duplicates.likely_precision * config.duplicates.enabled,
        "similar reports": config.duplicates.similar_precision * config.duplicates.enabled,
        "severity": config.severity.precision * config.severity.enabled,
        "fixers": config.fixers.precision * config.fixers.enabled,
    }
    return [tally(section, days) for section in wanted for days in WINDOWS]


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


class _Judge:
    def __init__(self, config: Config, outcomes: Outcomes, history: History, now: datetime) -> None:
        self._config = config
        self._outcomes = outcomes
        self._bots = history.own_accounts()
        self._people = history.people()
        self._now = now

    def verdicts(self, decision: Decision, report: Report) -> Iterator[tuple[str, Verdict]]:
        shown = decision.shown
        if shown.likely:
            yield "likely duplicates", self._duplicate(decision, report, shown.likely)
        if shown.similar:
            yield "similar reports", self._duplicate(decision, report, shown.similar)
        # A value that the bot set, and that no person's action has borne out, proves nothing.
        peoples = without_own(report, self._bots)
        if shown.severity:
            own = peoples.severity != report.severity
            yield "severity", None if own else self._severity(decision, report)
        if shown.fixers and peoples.assignee != report.assignee:
            yield "fixers", None
        elif shown.fixers and (fixer := self._outcomes.fixer(report)):
            yield "fixers", fixer in shown.fixers
        elif shown.fixers and self._config.vocabulary.is_open(report):
            yield "fixers", None  # once closed without a fix, it has no fixer to compare with

    def _duplicate(self, decision: Decision, report: Report, offered: Iterable[str]) -> Verdict:
        if any(self._outcomes.same_bug(report.id, other) for other in offered):
            return True
        if self._outcomes.is_unlinked_duplicate(report):
            return None
        return False if self._settled(decision, report) else None

    def _severity(self, decision: Decision, report: Report) -> Verdict:
        sign = -1 if decision.shown.upwards else 1  # rank 0 is the most severe
        before, suggested, present = map(
            self._config.vocabulary.rank,
            (report.as_of(decision.time).severity, decision.shown.severity, report.severity),
        )
        moved = present is not None and (
            present == suggested or (before is not None and sign * (present - before) > 0)
        )
        return moved if moved or self._settled(decision, report) else None

    def _settled(self, decision: Decision, report: Report) -> bool:
        """Closed, or triaged by a person who has had time to act on the suggestion."""
        if not self._config.vocabulary.is_open(report):
            return True
        triaged = why_not_new(report, self._config, self._bots, self._people) is not None
        return triaged and self._now - decision.time > _PATIENCE
