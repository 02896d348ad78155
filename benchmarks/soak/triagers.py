"""People who work through the queue, and keep their own record of what they decided."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from adapters.report import Report
from adapters.triaging import Intent
from benchmarks.soak.accounts import FIELDS, Account
from benchmarks.soak.replay import ReplayTracker
from benchmarks.soak.training import Learnt
from benchmarks.soak.world import DAY, Check, World
from triagebot.config import Config
from triagebot.storage.ledger import Ledger
from triagebot.storage.predictions import Prediction
from triagebot.tasks.registry import TASKS, comment_sections
from triagebot.triage import queue
from triagebot.triage.conflicts import version
from triagebot.triage.context import AppContext
from triagebot.triage.deciding import Decider, Seen
from triagebot.triage.stops import always

_NAMES = ("ada@example.org", "ben@example.org")
_LOOKS_BACK = 2 * DAY
_DECISIONS = 3  # at each sitting
_UNDONE = 0.25  # of the decisions


@dataclass
class Made:
    """A decision that the person has seen go through, or that the tracker has confirmed."""

    id: str
    who: str
    verb: str
    rejected: tuple[str, str] | None = None  # the task and the value
    until: datetime | None = None
    undone: bool = False


class Triagers:
    """They see the product's queue, and decide through the code that is behind its page."""

    def __init__(self, world: World, tracker: ReplayTracker, config: Config) -> None:
        self._world, self._tracker = world, tracker
        self._accounts = [Account(name, world, tracker) for name in _NAMES]
        self._tasks = {section.name: task.name for task, section in comment_sections(config)}
        self._made: list[Made] = []

    def sit(self, app: AppContext) -> None:
        """Decide on the newest report in the queue, and on a few others."""
        random = self._world.random
        entries, _ = queue.build(app, since=self._world.now - _LOOKS_BACK, order="oldest")
        if app.unreachable or not entries:
            return
        for entry in entries:
            self._check_entry(entry, app)
        *others, newest = entries
        account = random.choice(self._accounts)
        for entry in newest, *random.sample(others, min(len(others), _DECISIONS - 1)):
            report, count = app.history.get(entry.id), len(self._made)
            assert report is not None
            random.choice((self._accept, self._reject, self._reject, self._snooze))(
                account, report, entry, app
            )
            if len(self._made) > count and random.random() < _UNDONE:
                self._undo(account, report, app)

    def check_comment(self, id: str, ledger: Ledger) -> None:
        decision, rejected = ledger.decisions.get(id), self._rejected(id)
        self._world.events["comments after a rejection"] += bool(rejected)
        for section, shown in decision.shown.items() if decision else ():
            for task, value in rejected & {(self._tasks[section], p.value) for p in shown}:
                self._world.fail(Check.REJECTED_RETURNED, f"{task} {value} in the comment on {id}")

    def check_training(self, learnt: Learnt) -> None:
        """Call this before any more decisions are made."""
        world = self._world
        standing = (m for m in self._made if not m.undone and m.id in learnt.reports)
        rejections = {(made.id, made.rejected[0]) for made in standing if made.rejected}
        world.events["rejections in trainings"] += len(rejections)
        for id, task in rejections ^ learnt.corrected:
            world.fail(Check.NOT_LEARNT, f"the rejection, or its undo, of {task} on {id}")
        for account in self._accounts:
            for write in (write for write in account.arrivals if write.id in learnt.reports):
                seen, present = learnt.reports[write.id], self._tracker.present(write.id)
                if getattr(seen, write.field) != getattr(present, write.field):
                    world.fail(Check.NOT_LEARNT, f"{write.words} on {write.id}")

    def audit(self, ledger: Ledger) -> None:
        world = self._world
        stored = (f for id in ledger.feedback.ids() for f in ledger.feedback.of(id))
        recorded = Counter((f.id, f.who, str(f.verb), bool(f.undone)) for f in stored)
        made = Counter((m.id, m.who, m.verb, m.undone) for m in self._made)
        for check, odd in (
            (Check.DECISION_LOST, made - recorded),
            (Check.DECISION_REPEATED, recorded - made),
        ):
            for id, who, verb, undone in odd:
                world.fail(check, f"{'the undone ' * undone}{verb} on {id} by {who}")
        for account in self._accounts:
            for arrival in account.arrivals:
                writes = [w for w in ledger.writes.of(arrival.id) if w.reason == arrival.words]
                if not writes:
                    world.fail(Check.DECISION_LOST, f"{arrival.words} on {arrival.id}")
                elif any(write.who != account.name for write in writes):
                    world.fail(Check.DECISION_AS_BOT, f"{arrival.words} on {arrival.id}")

    def _check_entry(self, entry: queue.Entry, app: AppContext) -> None:
        world, rejected = self._world, self._rejected(entry.id)
        offers = [*_offers(entry, app)]
        for id in {entry.id}.union(p.report for _, p in offers if p.report):
            if not self._tracker.shows(id):
                world.fail(Check.PRIVATE_CITED, f"{id} in the queue")
        for task, value in rejected & {(task, p.value) for task, p in offers}:
            world.fail(Check.REJECTED_RETURNED, f"{task} {value} in the queue for {entry.id}")
        for made in (m for m in self._made if m.id == entry.id and not m.undone):
            if made.verb in ("accept", "assign") or (made.until and made.until > app.now):
                world.fail(Check.DECIDED_RETURNED, f"{entry.id}, after {made.verb}")

    def _accept(
        self, account: Account, report: Report, entry: queue.Entry, app: AppContext
    ) -> None:
        """Take a suggestion that sets a field, or else accept the report as it is."""
        as_seen = version(report, account.name)
        choices = [(Seen(report, as_seen), Intent("accept"))]
        for task, prediction in _offers(entry, app):
            intent = TASKS[task].intent(prediction, report)
            if intent and intent.verb in FIELDS and intent.product in (None, report.product):
                choices.append((Seen(report, as_seen, task, prediction), intent))
        seen, intent = self._world.random.choice(choices)
        decider, confirmed = self._decider(account, app), account.confirmed
        try:
            decider.decide([seen], intent)
        finally:  # a kill may come after the tracker's answer
            if account.confirmed > confirmed or decider.result.undoable:
                self._note("acceptances", Made(report.id, account.name, intent.verb))

    def _reject(
        self, account: Account, report: Report, entry: queue.Entry, app: AppContext
    ) -> None:
        """Reject what the bot is likeliest to say."""
        if offer := next(_offers(entry, app), None):
            task, prediction = offer
            self._decider(account, app).reject(report, task, prediction, 1)
            self._note(
                "rejections", Made(report.id, account.name, "reject", (task, prediction.value))
            )

    def _snooze(
        self, account: Account, report: Report, entry: queue.Entry, app: AppContext
    ) -> None:
        until = app.now + self._world.random.randint(1, 3) * DAY
        self._decider(account, app).snooze(report, until)
        self._note("snoozes", Made(report.id, account.name, "snooze", until=until))

    def _undo(self, account: Account, report: Report, app: AppContext) -> None:
        decider, confirmed, is_undone = self._decider(account, app), account.confirmed, False
        try:
            for feedback in decider.undoable():
                decider.undo(feedback, report)
            is_undone = decider.result.state == "done"
        finally:
            if is_undone or account.confirmed > confirmed:
                self._made[-1].undone = True
                self._world.events["undos"] += 1

    def _decider(self, account: Account, app: AppContext) -> Decider:
        people, clock = app.history.people(), self._world.wall_clock
        return Decider(account, account.name, app.ledger, people, clock, always)

    def _note(self, event: str, made: Made) -> None:
        self._world.events[event] += 1
        self._made.append(made)

    def _rejected(self, id: str) -> set[tuple[str, str]]:
        return {m.rejected for m in self._made if m.id == id and m.rejected and not m.undone}


def _offers(entry: queue.Entry, app: AppContext) -> Iterator[tuple[str, Prediction]]:
    """Yield the predictions behind an entry's hints, first those that a comment would hold."""
    if (report := app.history.get(entry.id)) is None:
        return
    suggestion = app.precomputed([report])[1][entry.id].suggestion
    for task, hints in *entry.hints.items(), *entry.best.items():
        for hint in hints:
            cited = app.history.find(hint.name)
            for p in suggestion.of(task):
                if p.kind == hint.kind and (
                    p.value == hint.name or (cited and p.report == cited.id)
                ):
                    yield task, p
