"""Whether a comment's sections were right. The backtest and live accuracy both ask here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from adapters.report import TRACKED_FIELDS, Report
from triagebot.config import Config
from triagebot.features.outcomes import Outcome, Outcomes
from triagebot.features.own import without_own
from triagebot.storage.ledger.feedback import Rejected
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import Task
from triagebot.tasks.registry import comment_sections
from triagebot.triage.rules import Participants, why_not_new

# Agreement shows within days, and disagreement often never does. Waiting for every report to
# close would count the hits long before the misses.
_PATIENCE = timedelta(days=14)
_EDITED = TRACKED_FIELDS | {"other_components"}


@dataclass(frozen=True)
class Judge:
    """Works out what became of reports by `now`."""

    config: Config
    labels: Outcomes
    participants: Participants
    now: datetime

    def outcome(self, report: Report, answered: datetime) -> Outcome:
        """`report` is as the tracker has it, and `answered` is when the bot saw it."""
        vocabulary, final = self.config.vocabulary, without_own(report, self.participants.bots)
        triaged = why_not_new(report, self.config, self.participants) is not None
        return Outcome(
            before=final.as_of(answered),
            final=final,
            unconfirmed=frozenset(f for f in _EDITED if getattr(final, f) != getattr(report, f)),
            settled=not vocabulary.is_open(report) or (triaged and self.now - answered > _PATIENCE),
            labels=self.labels,
            vocabulary=vocabulary,
        )


def verdicts(
    shown: Mapping[str, Sequence[Prediction]],
    outcome: Outcome,
    config: Config,
    rejected: Rejected = frozenset(),
) -> dict[str, bool | None]:
    """Judge each section that was shown. It is right if any of its lines is.

    A line that a triager `rejected` is wrong, unless people have borne it out all the same.
    """

    def judge(task: Task, prediction: Prediction) -> bool | None:
        verdict = task.judge(prediction, outcome)
        return bool(verdict) if (task.name, prediction.value) in rejected else verdict

    found = {}
    for task, section in comment_sections(config):
        if lines := [judge(task, p) for p in shown.get(section.name, ())]:
            found[section.name] = any(lines) or (None if None in lines else False)
    return found
