"""The only code that writes to the tracker. Each write is in the ledger before it is sent."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta

import structlog

from adapters.markup import one_line
from adapters.report import Report
from adapters.tracker import Edit, Refused, Tracker, TrackerError
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import GONE
from triagebot.storage.ledger.writes import Write
from triagebot.terminal import printable
from triagebot.triage import rules
from triagebot.triage.policy import Action

# A tracker that was slow to fail may still be at work on the write, so it gets this many times
# as long again before the bot believes that the write did not arrive.
_PATIENCE = 5

log = structlog.get_logger()


def print_now(text: str) -> None:
    print(text, flush=True)  # a daemon's output is often a pipe


@dataclass(frozen=True)
class Undo:
    """One step of taking back what the bot wrote."""

    write: Write
    report: Report | None
    why_not: str | None

    def __str__(self) -> str:
        edit = self.write.edit
        step = describe(_reverse(edit)) if edit else "withdraw the comment"
        line = f"{self.report.name if self.report else self.write.id}: {step}"
        return one_line(f"{line} (skipped: {self.why_not})" if self.why_not else line)


class Outbox:
    def __init__(
        self,
        config: Config,
        tracker: Tracker,
        ledger: Ledger,
        clock: Clock,
        out: Callable[[str], None] = print_now,
    ) -> None:
        self._config = config
        self._tracker = tracker
        self._ledger = ledger
        self._writes = ledger.writes
        self._clock = clock
        self._out = out

    def has_room(self) -> bool:
        """Whether the hourly cap allows one more write. An undo is a person's, and not capped."""
        last_hour = self._writes.since(self._clock() - timedelta(hours=1))
        made = [w for w in last_hour if w.state not in ("planned", "dropped") and not w.undoes]
        return len(made) < self._config.answer.writes_per_hour

    def has_commented(self, id: str) -> bool:
        writes = self._writes.of(id)
        return any(w.kind == "comment" and w.state in ("done", "undone") for w in writes)

    def finds_comment(self, report: Report) -> bool:
        """Ask the tracker, which remembers a comment that a lost ledger does not."""
        time = self._tracker.own_comment_time(report)
        if time:
            time, note = min(time, self._clock()), "found on the tracker"
            self._writes.add(
                Write(id=report.id, kind="comment", time=time, state="done", note=note)
            )
        return time is not None

    def show(self, report: Report, text: str, actions: Iterable[Action]) -> None:
        """The dry run."""
        title = one_line(f"=== {report.name}: {report.summary}")
        lines = [title, self._tracker.url(report), "Dry run. The bot would comment:", f"\n{text}\n"]
        lines += [one_line(f"It would {describe(a.edit)}: {a.reason}.") for a in actions]
        self._out(printable("\n".join(filter(None, lines)).rstrip() + "\n"))

    def comment(self, report: Report, text: str, actions: Iterable[Action], model: str) -> None:
        """Send the comment. The edits are left planned, for `settle`."""
        id, now = report.id, self._clock()
        reason = "the report is new"
        comment = Write(id=id, kind="comment", time=now, text=text, model=model, reason=reason)
        with self._ledger.transaction():
            comment = self._writes.add(comment)
            for a in actions:
                edit = Write(
                    id=id, kind="edit", time=now, edit=a.edit, model=model, reason=a.reason
                )
                self._writes.add(edit)
        try:
            self._send(comment, lambda: self._tracker.add_comment(report, text))
        except Refused:
            self._drop(id, "the comment was refused")
            raise

    def settle(
        self, id: str, why_not_edit: Callable[[Report], str | None], bot: str | None
    ) -> None:
        """Learn what became of an unclear write, and make the planned edits that still may be.

        What is left unsettled waits: for the tracker, for the hourly cap, or for a live run.
        """
        for write in self._writes.unsettled(id):
            if write.undoes:
                continue
            if self._config.dry_run or (write.state == "planned" and not self.has_room()):
                return
            report = self._tracker.fetch(id)
            if report is None:
                self._drop(id, GONE)
                return
            if write.edit:
                self._edit(report, write, write.edit, why_not_edit(report), bot)
            elif time := self._tracker.own_comment_time(report):
                self._writes.mark(write, "done", at=min(time, self._clock()))
            else:
                if self._clock() >= write.time:
                    self._drop(id, "the comment did not arrive")
                return

    def plan_undo(self, id: str) -> list[Undo]:
        """What `undo` would do, newest write first. It only reads."""
        made = [w for w in self._writes.of(id) if w.state == "done" and not w.undoes]
        if not made:
            return []
        bot = self._tracker.account()
        report = self._tracker.fetch(id)
        return [Undo(w, report, _why_not_undo(w, report, bot)) for w in reversed(made)]

    def undo(self, steps: Iterable[Undo]) -> int:
        """Returns the number of writes made. After a failure, it is safe to run again."""
        made = 0
        for step in steps:
            if step.why_not or step.report is None:
                continue
            if not rules.is_live(step.report, self._config):
                self._out(f"Dry run, so not done: {step}")
                continue
            # Someone may have changed the field while the plan was on the screen.
            fresh = next((u for u in self.plan_undo(step.write.id) if u.write == step.write), None)
            if fresh and fresh.report and not fresh.why_not:
                self._take_back(fresh.write, fresh.report)
                made += 1
            elif fresh:
                self._out(str(fresh))
        return made

    def _take_back(self, write: Write, report: Report) -> None:
        self._drop(write.id, "overtaken by an undo")
        edit = write.edit and _reverse(write.edit)
        undoing = Write(
            id=write.id,
            kind="edit" if edit else "withdrawal",
            time=self._clock(),
            edit=edit,
            model=write.model,
            reason="undo",
            undoes=write.number,
        )
        tracker = self._tracker
        self._send(
            self._writes.add(undoing),
            lambda: tracker.apply(report, edit) if edit else tracker.withdraw_comment(report),
        )
        self._writes.mark(write, "undone")

    def _edit(
        self, report: Report, write: Write, edit: Edit, why_not: str | None, bot: str | None
    ) -> None:
        if write.state == "sending" and _holds(report, edit):
            self._writes.mark(write, "done", at=min(write.time, self._clock()))
        elif why_not := why_not or self._why_not_now(report, edit, bot):
            self._writes.mark(write, "dropped", note=why_not)
        else:
            try:
                self._send(write, lambda: self._tracker.apply(report, edit))
            except Refused as error:  # the comment and the other edits stand
                log.warning("edit refused", report=report.name, field=edit.field, cause=str(error))

    def _why_not_now(self, report: Report, edit: Edit, bot: str | None) -> str | None:
        if not rules.is_live(report, self._config):
            return "its product is not live"
        if not _holds(report, _reverse(edit)) or rules.set_by_others(report, edit.field, bot):
            return f"someone else has set the {edit.field}"
        if edit.field == "link" and edit.new and not self._tracker.visible([edit.new], report):
            return "the other report may no longer be cited"
        return None

    def _send(self, write: Write, request: Callable[[], None]) -> None:
        start = self._clock()
        timeout = timedelta(seconds=self._config.tracker.timeout_seconds)
        # If the bot is killed now, it never learns how slow the tracker was.
        self._writes.mark(write, "sending", at=start + _PATIENCE * timeout)
        try:
            request()
        except Refused:
            self._writes.mark(write, "dropped", at=start, note="the tracker refused it")
            raise
        except TrackerError:
            now = self._clock()
            self._writes.mark(write, "sending", at=now + _PATIENCE * (now - start))
            raise
        self._writes.mark(write, "done", at=start)
        log.info("wrote", report=write.id, what=write.edit.field if write.edit else write.kind)

    def _drop(self, id: str, note: str) -> None:
        with self._ledger.transaction():
            for write in self._writes.unsettled(id):
                self._writes.mark(write, "dropped", note=note)


def describe(edit: Edit) -> str:
    if edit.field in ("assignee", "severity"):
        return f"change the {edit.field} from {edit.old or 'none'} to {edit.new or 'none'}"
    thing = "the link to" if edit.field == "link" else "the label"
    return f"add {thing} {edit.new}" if edit.new else f"remove {thing} {edit.old}"


def _reverse(edit: Edit) -> Edit:
    return Edit(edit.field, old=edit.new, new=edit.old)


def _holds(report: Report, edit: Edit) -> bool:
    """Whether the report is as the edit would leave it."""
    if edit.field in ("assignee", "severity"):
        return bool(getattr(report, edit.field) == edit.new)
    values = report.links if edit.field == "link" else report.labels
    return rules.among(edit.new, values) if edit.new else not rules.among(edit.old, values)


def _why_not_undo(write: Write, report: Report | None, bot: str | None) -> str | None:
    if report is None:
        return GONE
    edit = write.edit
    if edit is None or edit.field in ("link", "label"):
        return None
    # The old value passes too: an earlier undo may have arrived without an answer.
    ours = _holds(report, edit) or _holds(report, _reverse(edit))
    if not ours or rules.set_by_others(report, edit.field, bot):
        return f"a person has changed the {edit.field} since"
    return None
