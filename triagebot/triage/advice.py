"""What a triager is shown of one report: the best three of every task, and what stands out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from msgspec import structs

from adapters.report import Report
from adapters.tracker import Defaults
from triagebot.config import Config
from triagebot.features.roster import Roster
from triagebot.ml.card import ModelCard
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.feedback import Rejected
from triagebot.tasks.registry import enabled_tasks
from triagebot.tasks.selection import Context, Line, Lookup
from triagebot.triage import policy
from triagebot.triage.precomputed import Precomputed

BEST = 3


class Adviser:
    """Joins precomputed suggestions with what holds now: absences, rejections and states."""

    def __init__(
        self, config: Config, history: History, ledger: Ledger, card: ModelCard, now: datetime
    ) -> None:
        self._config, self._card = config, card
        roster = Roster.load(config, history, ledger, {}, now)
        self._roster = replace(roster, people=history.people().remembered())

    def context(
        self,
        report: Report,
        found: Precomputed,
        rejected: Rejected,
        lookup: Lookup,
        defaults: Defaults = Defaults(),  # noqa: B008, it is frozen
    ) -> Context:
        suggestion = found.suggestion.without_values(rejected)
        return Context(
            report, suggestion, self._card, self._config, self.roster(found), lookup, defaults
        )

    def roster(self, found: Precomputed) -> Roster:
        return replace(self._roster, accounts=found.accounts)


@dataclass(frozen=True)
class Advice:
    """Holds each task's lines as a comment would have them, and its best three."""

    report: Report
    sure: Mapping[str, Sequence[Line]]
    best: Mapping[str, Sequence[Line]]
    urgency: dict[str, tuple[float, ...]]  # each task's part of the sort key

    @property
    def cited(self) -> set[str]:
        lines = (line for part in (self.sure, self.best) for task in part.values() for line in task)
        return {id for line in lines for id in line.cites}


def advise(context: Context, *, best: int = BEST) -> Advice:
    """A line among the best that a comment would have too takes on its section."""
    tasks, report, sure = enabled_tasks(context.config), context.report, policy.lines(context)

    def marked(task: str, line: Line) -> Line:
        same = (x for x in sure.get(task, ()) if x.prediction.value == line.prediction.value)
        if (shown := next(same, None)) is None:
            return line
        # The label "Raise to major" does not go with the probability of the level "major".
        label = shown.label if shown.prediction.kind == line.prediction.kind else line.label
        return structs.replace(line, section=shown.section, label=label, urgent=shown.urgent)

    found = {t.name: islice(t.best(context.suggestion.of(t.name), context), best) for t in tasks}
    return Advice(
        report,
        sure,
        {task: [marked(task, line) for line in lines] for task, lines in found.items()},
        {t.name: t.urgency(report, sure.get(t.name, ()), context.config) for t in tasks},
    )


def standing(report: Report) -> str:
    """Say in a word or two whether a report is open, or how it ended."""
    if report.resolution and report.resolved:
        return f"{report.resolution.lower()}, {report.resolved:%Y-%m-%d}"
    return (report.resolution or report.status or "open").lower()
