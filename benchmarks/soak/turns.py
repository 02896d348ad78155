"""Checks that every due report gets its turn, and in good time."""

from collections import deque
from datetime import timedelta

from benchmarks.soak.replay import ReplayTracker
from benchmarks.soak.world import Check, World
from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage.rules import Participants, why_no_comment

# People triage every report in the end, which would excuse a bot that has forgotten it.
_LONGEST_WAIT = timedelta(hours=13)  # twice the longest pause after a failure, and a bit


class Turns:
    """Holds the reports that the bot still owes an answer."""

    def __init__(self, world: World, tracker: ReplayTracker, config: Config) -> None:
        self._world, self._tracker, self._config = world, tracker, config
        new = (report for report in tracker.reports.values() if report.created >= world.now)
        self._coming = deque(sorted(new, key=lambda report: report.created))
        self._owed: dict[str, timedelta] = {}  # how long the bot could have answered each
        world.events["new reports"] = len(self._coming)

    def settle(self, history: History, ledger: Ledger, unhindered: timedelta) -> None:
        """After a good poll, strike off what the ledger calls finished and the tracker bears out.

        `unhindered` is for how long nothing has kept the bot from answering since the poll before.
        """
        world, tracker = self._world, self._tracker
        for id in filter(tracker.shows, self._owed):
            self._owed[id] += unhindered
        while self._coming and self._coming[0].created <= world.now:
            self._owed[self._coming.popleft().id] = timedelta()
        participants = Participants.of(history)
        for id in [*filter(tracker.shows, self._owed)]:
            decision = ledger.decisions.get(id)
            state = decision and decision.state
            if id in tracker.comments:
                rightful = {"answered"}
            elif why_no_comment(tracker.present(id), self._config, participants):
                rightful = {"skipped", "quiet"}  # people came first
            else:
                rightful = {"quiet"}
            if state in rightful:
                del self._owed[id]
            elif decision and state == "skipped":
                world.fail(Check.LOST, f"{id} was skipped, as {decision.why}")
                del self._owed[id]
            elif self._owed[id] > _LONGEST_WAIT:
                world.fail(Check.LATE, id)

    def audit(self, history: History) -> None:
        tracker = self._tracker
        unsynced = tracker.reports.keys() - set(history.ids())
        for id in sorted((unsynced | self._owed.keys()) - tracker.private):
            self._world.fail(Check.LOST, id)
        for id in (id for id, comments in tracker.comments.items() if len(comments) > 1):
            self._world.fail(Check.SECOND_COMMENT, id)
