"""Corrects comments that are already on the tracker."""

from collections.abc import Callable, Iterator

from adapters.report import Report
from adapters.tracker import Refused, Tracker
from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage import rules
from triagebot.triage.outbox import Outbox
from triagebot.triage.stops import Paused


class Cleanup:
    """Removes purged reports' words from comments, and withdraws second comments."""

    def __init__(
        self,
        config: Config,
        tracker: Tracker,
        history: History,
        ledger: Ledger,
        outbox: Outbox,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self._config = config
        self._tracker = tracker
        self._history = history
        self._ledger = ledger
        self._outbox = outbox
        self._heartbeat = heartbeat
        self._doubled: set[str] = set()

    def notice(self, report: Report) -> None:
        """Look at a report that has changed. A slow write or another daemon shows only now."""
        if sum(c.by_bot for c in report.comments) > 1 and self._outbox.has_commented(report.id):
            self._doubled.add(report.id)

    def run(self) -> Iterator[str]:
        """Do what is due, and yield in words what could not be done."""
        due = self._ledger.quotations.due()
        for id in sorted(due.keys() | self._doubled):
            self._heartbeat()
            stored = self._history.get(id)  # one that is hidden or private waits for its return
            if stored is None:
                continue
            problem = "quotes a report that is no longer public" if id in due else "is there twice"
            try:
                if rules.may_write(stored, self._config):
                    self._correct(id, due.get(id))
                elif id in due:
                    raise Paused("a dry run may not edit it")
            except (Refused, Paused) as error:
                yield f"the comment on {stored.name} {problem}: {error}"

    def _correct(self, id: str, quoted: dict[str, str | None] | None) -> None:
        if report := self._tracker.fetch(id):
            if quoted:
                self._outbox.redact(report, quoted)
            if id in self._doubled:
                self._outbox.withdraw_second_comments(report)
        self._doubled.discard(id)
