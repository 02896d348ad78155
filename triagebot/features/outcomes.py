"""What people decided in the end. These are labels: never an input to a model."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from adapters.report import FLAG, Report
from triagebot.config import Config
from triagebot.config.vocabulary import Vocabulary


class Outcomes:
    """The labels of a set of reports: which are one bug, and who fixed each."""

    def __init__(
        self, reports: Iterable[Report], config: Config, not_people: Collection[str] = ()
    ) -> None:
        self._vocabulary = config.vocabulary
        self._main_account = config.people.main_accounts()
        self._not_people = not_people
        self._joined: dict[str, str] = {}
        self.reports = {report.id: report for report in reports}
        levels: Counter[str | None] = Counter()
        for report in self.reports.values():
            levels[report.severity] += 1
            if report.duplicate_of:
                ours, theirs = self.group(report.id), self.group(report.duplicate_of)
                if ours != theirs:
                    self._joined[ours] = theirs
        on_scale = (
            name for name, _ in levels.most_common() if self._vocabulary.rank(name) is not None
        )
        self.usual_severity = next(on_scale, None)

    def group(self, id: str) -> str:
        """One id that stands for all the reports of a bug."""
        passed = []
        while id in self._joined:
            passed.append(id)
            id = self._joined[id]
        self._joined.update(dict.fromkeys(passed, id))  # so that a long chain is walked only once
        return id

    def same_bug(self, id: str, other: str) -> bool:
        return self.group(id) == self.group(other)

    def repeats(self, reports: Iterable[Report]) -> set[str]:
        """Those of `reports`, given in filing order, that an earlier one has the same bug as."""
        firsts: dict[str, str] = {}
        return {r.id for r in reports if firsts.setdefault(self.group(r.id), r.id) != r.id}

    def is_unlinked_duplicate(self, report: Report) -> bool:
        """Closed as a duplicate, but of what? No answer to it can be judged."""
        return self._vocabulary.is_duplicate(report.resolution) and not report.duplicate_of

    def fixer(self, report: Report) -> str | None:
        if not report.assignee or not self._vocabulary.is_fixed(report.resolution):
            return None
        name = self._main_account.get(report.assignee, report.assignee)
        if name in self._not_people or self._vocabulary.is_named_like_inbox(name):
            return None
        return name

    def is_self_fixed(self, report: Report) -> bool:
        reporter = report.reporter and self._main_account.get(report.reporter, report.reporter)
        return reporter is not None and self.fixer(report) == reporter


@dataclass(frozen=True)
class Outcome:
    """What became of one report after the bot saw it. A task's `judge` reads nothing else."""

    before: Report  # as the bot saw it
    final: Report  # as people left it, without the bot's own doings
    unconfirmed: frozenset[str]  # fields that the bot set, and no person's action has borne out
    settled: bool  # closed, or triaged so long ago that silence means disagreement
    labels: Outcomes
    vocabulary: Vocabulary

    @property
    def needed_info(self) -> bool:
        return needed_info(self.final, self.vocabulary)

    @property
    def has_changes(self) -> bool:
        """Whether its changes are known. A closed report with none has lost them."""
        history = self.final.history
        return bool(history) or (history is not None and not self.final.resolved)


def needed_info(report: Report, vocabulary: Vocabulary) -> bool:
    """Tell whether people asked for more, or gave up for want of it."""
    means = vocabulary.means_needs_info
    return bool(first_needed_info(report, means)) or means(report.status)


def first_needed_info(
    report: Report, means_needs_info: Callable[[str | None], bool]
) -> datetime | None:
    """Return when people first asked for more, or gave up for want of it, if that is on record.

    A flag that the reporter sets is a question to someone else, and does not count.
    """
    for change in report.history or ():
        asks = change.field == FLAG and change.who != report.reporter
        if (asks or change.field in ("status", "resolution")) and means_needs_info(change.new):
            return change.time
    return report.resolved if means_needs_info(report.resolution) else None
