"""Plans the taking back of what the bot wrote, and carries the plan out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from adapters.markup import one_line
from adapters.report import TRACKED_FIELDS, Report
from adapters.tracker import ListsComments, Tracker
from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import GONE
from triagebot.storage.ledger.writes import Write
from triagebot.triage import rules
from triagebot.triage.outbox import Outbox, print_now


@dataclass(frozen=True)
class UndoStep:
    """One write to take back, or with `why_not`, one to leave."""

    write: Write
    report: Report | None
    why_not: str | None

    def __str__(self) -> str:
        edit = self.write.edit
        step = str(edit.reversed()) if edit else "withdraw the comment"
        line = f"{self.report.name if self.report else self.write.id}: {step}"
        return one_line(f"{line} (skipped: {self.why_not})" if self.why_not else line)


@dataclass(frozen=True)
class Undo:
    """Takes back only what the tracker still shows to be the bot's doing."""

    config: Config
    tracker: Tracker
    history: History
    ledger: Ledger
    outbox: Outbox
    out: Callable[[str], None] = print_now

    def plan(self, id: str) -> list[UndoStep]:
        """Return what `run` would do on a report, newest write first. It only reads."""
        made = [w for w in self.ledger.writes.of(id) if w.state == "done" and w.is_suggestion]
        if not made:
            return []
        bots = self.history.own_accounts().union(filter(None, [self.tracker.account()]))
        report = self.tracker.fetch(id)
        return [
            UndoStep(write, report, self._why_not(write, report, bots) if report else GONE)
            for write in reversed(made)
        ]

    def run(self, steps: Iterable[UndoStep]) -> int:
        """Return the number of writes made. After a failure, it is safe to run again."""
        made = 0
        for step in steps:
            if step.why_not or step.report is None:
                continue
            if not rules.may_write(step.report, self.config):
                self.out(f"Dry run, so not done: {step}")
                continue
            # Someone may have changed the field while the plan was on the screen.
            fresh = next((s for s in self.plan(step.write.id) if s.write == step.write), None)
            if fresh and fresh.report and not fresh.why_not:
                self.outbox.undo(fresh.write, fresh.report)
                made += 1
            elif fresh:
                self.out(str(fresh))
        return made

    def _why_not(self, write: Write, report: Report, bots: frozenset[str]) -> str | None:
        if isinstance(self.tracker, ListsComments):
            commented = bool(self.outbox.posted(report))
        else:
            commented = self.tracker.own_comment_time(report) is not None
        edit = write.edit
        if edit is None:
            return None if commented else "the tracker shows no comment of the bot's"
        if not commented and report.bot_accounts(bots).isdisjoint(
            change.who for change in report.history or ()
        ):
            return "the tracker does not show that the bot made this change"
        if edit.field not in TRACKED_FIELDS:
            return None
        # The old value passes too: an earlier undo may have arrived without an answer.
        ours = edit.holds(report) or edit.reversed().holds(report)
        if not ours or report.set_by_others(edit.field, bots):
            return f"a person has changed the {edit.field} since"
        return None
