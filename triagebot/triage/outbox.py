"""The only code that writes as the bot. Each write is in the ledger before it is sent."""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial

import structlog

from adapters.markup import is_signed, one_line
from adapters.report import Report
from adapters.tracker import (
    Edit,
    EditsComments,
    ListsComments,
    PostedComment,
    Refused,
    Tracker,
    TrackerError,
    require_editable,
)
from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.ledger.decisions import GONE
from triagebot.storage.ledger.writes import Write
from triagebot.storage.notes import Record
from triagebot.tasks.selection import Action
from triagebot.terminal import printable
from triagebot.triage import rules
from triagebot.triage.comment import redact
from triagebot.triage.stops import COLLISION, REFUSED, Collision, Guard, Paused, always

# A tracker may still be at work on a write that got no clear answer. The bot allows it this many
# times the timeout before it believes that the write did not arrive.
_PATIENCE = 5
_LATE = "the comment did not arrive"
_BEATEN = "another daemon had answered it"
_HOUR = timedelta(hours=1)
# When the latest comments and edits were sent, by their numbers and on the monotonic clock. That
# clock is the machine's, so it outlasts a restart, and no step of the wall clock moves it.
_SENT = Record("recently sent", dict[int, float])

log = structlog.get_logger()


def print_now(text: str) -> None:
    print(text, flush=True)  # a daemon's output is often a pipe


def patience(config: Config) -> timedelta:
    """Return how long a write with an unclear outcome is waited for."""
    return _PATIENCE * timedelta(seconds=config.tracker.timeout_seconds)


class Outbox:
    """Sends comments and edits, and finds out what became of them.

    `guard` is asked just before every write, and raises `Paused` to stop it. The hourly cap and
    the wait for an unclear write hold until both `clock` and `monotonic` have moved on.
    """

    def __init__(
        self,
        config: Config,
        tracker: Tracker,
        history: History,
        ledger: Ledger,
        clock: Clock,
        out: Callable[[str], None] = print_now,
        guard: Guard = always,
        monotonic: Callable[[], float] | None = None,
    ) -> None:
        self._config = config
        self._tracker = tracker
        self._history = history
        self._ledger = ledger
        self._writes = ledger.writes
        self._clock = clock
        self._out = out
        self._guard = guard
        self._monotonic = monotonic or (lambda: clock().timestamp())

    @property
    def quotes(self) -> bool:
        """Whether comments may hold reports' words, which takes a way to remove them again."""
        return self._config.privacy.always_quote or isinstance(self._tracker, EditsComments)

    def room(self) -> int:
        """Return how many more writes the hourly cap allows. Taking words back is not capped."""
        last_hour = self._writes.since(self._clock() - _HOUR)
        last_hour += self._writes.numbered(self._sent_within(_HOUR))
        suggestions = (write for write in last_hour if write.is_suggestion)
        made = {w.number for w in suggestions if w.state not in ("planned", "dropped")}
        return max(0, self._config.answer.writes_per_hour - len(made))

    def require_permission(self, report: Report) -> None:
        """Raise `Paused` if no comment or edit may be sent to this report now."""
        if collision := COLLISION.read(self._ledger):
            raise Paused(str(collision))
        self._guard(report)

    def has_commented(self, id: str) -> bool:
        writes = self._writes.of(id)
        return any(w.kind == "comment" and w.state in ("done", "undone") for w in writes)

    def finds_comment(self, report: Report) -> bool:
        """Ask the tracker, which remembers a comment that a lost ledger does not."""
        time = self._comment_time(report)
        if time:
            time, note = min(time, self._clock()), "found on the tracker"
            self._writes.add(
                Write(id=report.id, kind="comment", time=time, state="done", note=note)
            )
        return time is not None

    def posted(self, report: Report) -> list[PostedComment]:
        """Return the bot's comments on a freshly read report, where the adapter can list them."""
        if not isinstance(self._tracker, ListsComments):
            return []
        accounts = report.bot_accounts(self._history.own_accounts())
        return [c for c in self._tracker.comments_by(report, accounts) if is_signed(c.text)]

    def show(self, report: Report, text: str, actions: Iterable[Action]) -> None:
        """Print what a live run would write."""
        title = one_line(f"=== {report.name}: {report.summary}")
        lines = [title, self._tracker.url(report), "Dry run. The bot would comment:", f"\n{text}\n"]
        lines += [one_line(f"It would {a.edit}: {a.reason}.") for a in actions]
        self._out(printable("\n".join(filter(None, lines)).rstrip() + "\n"))

    def comment(
        self,
        report: Report,
        text: str,
        quoted: Collection[Report],
        actions: Iterable[Action],
        model: str,
    ) -> None:
        """Send the comment. The edits are left planned, for `settle`."""
        self.require_permission(report)
        id, now, reference = report.id, self._clock(), self._tracker.markup.reference
        reason = "the report is new"
        comment = Write(id=id, kind="comment", time=now, text=text, model=model, reason=reason)
        with self._ledger.transaction():
            comment = self._writes.add(comment)
            self._ledger.quotations.add(id, {other.id: reference(other) for other in quoted})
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
        self.withdraw_second_comments(report)

    def settle(self, id: str, why_not_edit: Callable[[Report], str | None]) -> None:
        """Learn what became of an unclear write, and make the planned edits that still may be.

        What is left unsettled waits: for the tracker, for the hourly cap, or for a live run.
        """
        while write := next((w for w in self._writes.unsettled(id) if w.is_suggestion), None):
            if self._config.bot_is_dry or (write.state == "planned" and not self.room()):
                return
            report = self._tracker.fetch(id)
            if write.state == "sending" and report and (time := self._arrival(report, write)):
                self._writes.mark(write, "done", at=min(time, self._clock()))
                self.withdraw_second_comments(report)
            elif write.state == "sending" and self._may_yet_arrive(write):
                return
            elif report is None or write.edit is None:
                self._drop(id, _LATE if report else GONE)
            else:
                self._edit(report, write, write.edit, why_not_edit(report))

    def withdraw_second_comments(self, report: Report) -> None:
        """Leave only the bot's first comment. If that is another daemon's, stand down."""
        posted, writes = self.posted(report), self._writes.of(report.id)
        if len(posted) < 2 or not isinstance(tracker := self._tracker, ListsComments):
            return
        sent = [w for w in writes if w.kind == "comment" and w.reason and w.note != REFUSED]
        beaten = len(sent) < len(posted) and posted[0].id not in {w.comment_id for w in sent}
        if beaten and sent and sent[-1].state == "done":
            with self._ledger.transaction():
                COLLISION.write(self._ledger, collision := Collision(self._clock(), report.name))
                self._writes.mark(sent[-1], "undone", note=_BEATEN)
                self._drop(report.id, _BEATEN)
            log.error(str(collision))
        for second in (comment for comment in posted[1:] if not comment.withdrawn):
            self._guard(report)
            reason = "it was a second comment"
            write = Write(id=report.id, kind="withdrawal", time=self._clock(), reason=reason)
            self._take_back(write, partial(tracker.withdraw, report, second))

    def redact(self, report: Report, quoted: Mapping[str, str | None]) -> None:
        """Take the words of the `quoted` reports, given with their references, out of a comment."""
        tracker = self._tracker
        for comment in self.posted(report):
            text = redact(comment.text, quoted.values(), tracker.markup)
            if text != comment.text and isinstance(tracker, EditsComments):
                self._guard(report)
                reason = "it quoted a report that is no longer public"
                write = Write(id=report.id, kind="redaction", time=self._clock(), reason=reason)
                self._take_back(write, partial(tracker.edit_comment, report, comment, text))
            elif text != comment.text:
                log.warning(
                    "a comment quotes a report that is no longer public, and this tracker cannot"
                    " edit it: make the comment private by hand",
                    report=report.name,
                )
        self._ledger.quotations.remove(report.id, quoted)

    def undo(self, write: Write, report: Report) -> None:
        """Take back one write, which `Undo` has found to be the bot's still."""
        self._guard(report)
        self._drop(write.id, "overtaken by an undo")
        edit = write.edit and write.edit.reversed()
        undoing = Write(
            id=write.id,
            kind="edit" if edit else "withdrawal",
            time=self._clock(),
            edit=edit,
            model=write.model,
            reason="undo",
            undoes=write.number,
        )
        request = partial(self._apply, report, edit) if edit else partial(self._withdraw, report)
        self._take_back(undoing, request)
        self._writes.mark(write, "undone")

    def _apply(self, report: Report, edit: Edit) -> None:
        require_editable(self._tracker, edit)
        self._tracker.apply(report, edit)

    def _withdraw(self, report: Report) -> None:
        if isinstance(self._tracker, ListsComments):  # also one written under an earlier account
            for comment in self.posted(report):
                self._tracker.withdraw(report, comment)
        else:
            self._tracker.withdraw_comment(report)

    def _take_back(self, write: Write, request: Callable[[], None]) -> None:
        """Such a write may be made twice, so the next try need not wait for an unclear one."""
        for earlier in self._writes.unsettled(write.id):
            if not earlier.is_suggestion:
                self._writes.mark(earlier, "dropped", note="it was sent again")
        self._send(self._writes.add(write), request)

    def _comment_time(self, report: Report) -> datetime | None:
        signed = (comment.time for comment in report.comments if comment.by_bot)
        return next(signed, None) or self._tracker.own_comment_time(report)

    def _arrival(self, report: Report, write: Write) -> datetime | None:
        if write.edit:
            return write.time if write.edit.holds(report) else None
        return self._comment_time(report)

    def _may_yet_arrive(self, write: Write) -> bool:
        is_recent = write.number in self._sent_within(patience(self._config))
        return is_recent or self._clock() < write.time

    def _sent_within(self, span: timedelta) -> dict[int, float]:
        """A time in the future is from before the machine was started again."""
        now, sent = self._monotonic(), _SENT.read(self._ledger) or {}
        return {n: time for n, time in sent.items() if 0 <= now - time < span.total_seconds()}

    def _edit(self, report: Report, write: Write, edit: Edit, why_not: str | None) -> None:
        if why_not := why_not or self._why_not_now(report, edit):
            self._writes.mark(write, "dropped", note=why_not)
            return
        self.require_permission(report)
        try:
            self._send(write, partial(self._apply, report, edit))
        except Refused as error:  # the comment and the other edits stand
            self._writes.mark(write, "dropped", note=f"{REFUSED}: {error}")
            log.warning("edit refused", report=report.name, field=edit.field, cause=str(error))

    def _why_not_now(self, report: Report, edit: Edit) -> str | None:
        if not rules.is_live(report, self._config):
            return "its product is not live"
        by_others = report.set_by_others(edit.field, self._history.own_accounts())
        if by_others or not edit.reversed().holds(report):
            return f"someone else has set the {edit.field}"
        if edit.field == "link" and edit.new and not self._tracker.visible([edit.new], report):
            return "the other report may no longer be cited"
        return None

    def _send(self, write: Write, request: Callable[[], str | None]) -> None:
        start = self._clock()
        self._mark_sending(write)
        try:
            comment_id = request()
        except Refused:
            self._writes.mark(write, "dropped", at=start, note=REFUSED)
            raise
        except TrackerError:
            self._mark_sending(write)
            raise
        self._writes.mark(write, "done", at=start, comment_id=comment_id and str(comment_id))
        log.info("wrote", report=write.id, what=write.edit.field if write.edit else write.kind)

    def _mark_sending(self, write: Write) -> None:
        wait = patience(self._config)
        with self._ledger.transaction():
            self._writes.mark(write, "sending", at=self._clock() + wait)
            if write.is_suggestion:
                recent = self._sent_within(max(_HOUR, wait))
                _SENT.write(self._ledger, recent | {write.number: self._monotonic()})

    def _drop(self, id: str, note: str) -> None:
        with self._ledger.transaction():
            for write in self._writes.unsettled(id):
                self._writes.mark(write, "dropped", note=note)
