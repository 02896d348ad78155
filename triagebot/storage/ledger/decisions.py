"""What the bot made of each report: the latest decision, dry runs included."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adapters.tracker import Edit
from triagebot.storage import database
from triagebot.storage.predictions import Prediction

State = Literal[
    "waiting",  # due, and not answered yet
    "answered",  # the comment is on the tracker
    "dry",  # the comment was printed; the report keeps its turn
    "quiet",  # the models had nothing worth saying
    "skipped",  # a rule says that the report is not the bot's to answer
    "set aside",  # answering it failed; it is tried again at `retry`
]
GONE = "it is restricted or gone"


class Decision(Struct, frozen=True, kw_only=True):
    """Where one report stands with the bot, and why."""

    id: str
    time: datetime
    state: State
    why: str = ""  # the rule that kept the bot quiet, or the cause of the wait or the failure
    live: bool = False  # made outside a dry run
    predictions: int | None = None  # their number in the ledger, if a model was asked
    calibrated: tuple[str, ...] = ()  # the kinds whose probabilities may be shown
    shown: dict[str, tuple[Prediction, ...]] = {}  # by section, and without their reasons
    left_out: dict[str, str] = {}  # task -> the rule that kept it out of the comment
    passed_over: dict[str, str] = {}  # a predicted value -> why it may not be named
    comment: str | None = None  # None if there was none, or if it quoted a report since purged
    edits: tuple[Edit, ...] = ()
    retry: datetime | None = None  # when to look at it again; None if the decision stands
    failures: int = 0
    additions: int = 0  # how often the reporter had added to the report by then


_decode = msgspec.json.Decoder(Decision).decode


class Decisions:
    """The latest decision on each report."""

    def __init__(self, db: database.Database) -> None:
        self._db = db

    def get(self, id: str) -> Decision | None:
        return next(iter(self._select("id = ?", id)), None)

    def since(self, moment: datetime) -> list[Decision]:
        """Oldest first."""
        return self._select("time >= ? ORDER BY time, rowid", moment.timestamp())

    def in_state(self, state: State) -> list[Decision]:
        return self._select("state = ? ORDER BY time, rowid", state)

    def counts(self) -> Counter[str]:
        """How many reports are in each state."""
        return Counter(dict(self._db.execute("SELECT state, count(*) FROM decisions GROUP BY 1")))

    def ready(self, now: datetime) -> list[Decision]:
        """Those whose time to be looked at has come, longest waiting first."""
        return self._select(
            "state IN ('waiting', 'set aside') AND retry <= ? ORDER BY retry, rowid",
            now.timestamp(),
        )

    def record(self, decision: Decision) -> None:
        id, retry = decision.id, decision.retry and decision.retry.timestamp()
        row = (id, decision.state, decision.time.timestamp(), retry, msgspec.json.encode(decision))
        self._db.execute("REPLACE INTO decisions VALUES (?, ?, ?, ?, ?)", row)

    def bring_back(self, now: datetime, longest: dict[State, timedelta]) -> None:
        """Correct times that a fast clock left, given the `longest` wait in each state."""
        for decision in self._select("time > ?", now.timestamp()):
            self.record(replace(decision, time=now))
        for state, wait in longest.items():
            for decision in self._select(
                "state = ? AND retry > ?", state, (now + wait).timestamp()
            ):
                self.record(replace(decision, retry=now))

    def check(self) -> None:
        for state in get_args(State):
            self.in_state(state)

    def forget(self, id: str) -> None:
        """Reduce a purged report's decision to whether it was answered."""
        if own := self.get(id):
            state: State = "answered" if own.state == "answered" else "skipped"
            bare = Decision(id=id, time=own.time, state=state, why=GONE, live=own.live)
            if own != bare:
                self.record(bare)

    def forget_comments(self, ids: Iterable[str]) -> None:
        for decision in filter(None, map(self.get, ids)):
            if decision.comment is not None:
                self.record(replace(decision, comment=None))

    def _select(self, condition: str, *values: object) -> list[Decision]:
        rows = self._db.execute(f"SELECT body FROM decisions WHERE {condition}", values)
        try:
            return [_decode(body) for (body,) in rows]
        except (ValueError, TypeError):
            raise self._db.damaged("a decision cannot be read") from None
