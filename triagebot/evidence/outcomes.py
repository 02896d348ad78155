"""What people decided in the end. These are labels: never an input to a model."""

from collections.abc import Collection, Iterable

from adapters.report import Report
from triagebot.config import Config


class Outcomes:
    def __init__(
        self, reports: Iterable[Report], config: Config, not_people: Collection[str] = ()
    ) -> None:
        self._vocabulary = config.vocabulary
        self._main_account = config.fixers.main_accounts()
        self._not_people = not_people
        self._joined: dict[str, str] = {}
        for report in reports:
            if report.duplicate_of:
                ours, theirs = self.group(report.id), self.group(report.duplicate_of)
                if ours != theirs:
                    self._joined[ours] = theirs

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
