"""What the bot made of each report: the latest decision, dry runs included."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adapters.tracker import Edit
from triagebot.card import Claim
from triagebot.storage import database
from triagebot.suggestion import Reason, Suggestion

SCHEMA = """
    CREATE TABLE decisions (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, time REAL NOT NULL, retry REAL, body BLOB NOT NULL
    );
    CREATE INDEX decisions_by_state ON decisions (state, retry);
    CREATE INDEX decisions_by_time ON decisions (time);
    CREATE TABLE mentions (mentioned TEXT, id TEXT, PRIMARY KEY (mentioned, id)) WITHOUT ROWID;
    CREATE INDEX mentions_by_id ON mentions (id);
"""

State = Literal[
    "waiting",  # due, and not answered yet
    "answered",  # the comment is on the tracker
    "dry",  # the comment was printed; the report keeps its turn
    "quiet",  # the models had nothing worth saying
    "skipped",  # a rule says that the report is not the bot's to answer
    "set aside",  # answering it failed; it is tried again at `retry`
]
GONE = "it is restricted or gone"


class Shown(Struct, frozen=True):
    """What the comment offered, section by section."""

    likely: tuple[str, ...] = ()  # ids
    similar: tuple[str, ...] = ()
    severity: str | None = None  # the level suggested
    upwards: bool = True
    fixers: tuple[str, ...] = ()


class Decision(Struct, frozen=True, kw_only=True):
    id: str
    time: datetime
    state: State
    why: str = ""  # the rule that kept the bot quiet, or the cause of the wait or the failure
    live: bool = False  # made outside a dry run
    suggestion: Suggestion | None = None  # its `model` is the version that answered
    calibrated: tuple[Claim, ...] = ()  # the claims whose probabilities may be shown
    shown: Shown = Shown()
    left_out: dict[str, str] = {}  # section -> the rule that kept it out of the comment
    passed_over: dict[str, str] = {}  # ranked fixer -> why they may not be named
    comment: str | None = None  # None if there was none, or if it quoted a report since purged
    edits: tuple[Edit, ...] = ()
    retry: datetime | None = None  # when to look at it again; None if the decision stands
    failures: int = 0


_decode = msgspec.json.Decoder(Decision).decode


class Decisions:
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
        with database.transaction(self._db):
            self._db.execute("REPLACE INTO decisions VALUES (?, ?, ?, ?, ?)", row)
            self._db.execute("DELETE FROM mentions WHERE id = ?", (id,))
            mentions = [(other, id) for other in mentioned(decision.suggestion)]
            self._db.executemany("INSERT INTO mentions VALUES (?, ?)", mentions)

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

    def known_ids(self) -> set[str]:
        """Every report whose words a decision may hold."""
        query = "SELECT id FROM decisions UNION SELECT mentioned FROM mentions"
        return {id for (id,) in self._db.execute(query)}

    def forget(self, id: str) -> list[str]:
        """Drop the report's words. Returns the reports whose comments may have quoted them."""
        quoting = self._select("id IN (SELECT id FROM mentions WHERE mentioned = ?)", id)
        for decision in quoting:
            assert decision.suggestion
            suggestion = without(decision.suggestion, id)
            self.record(replace(decision, suggestion=suggestion, comment=None))
        if own := self.get(id):
            state: State = "answered" if own.state == "answered" else "skipped"
            bare = Decision(id=id, time=own.time, state=state, why=GONE, live=own.live)
            if own != bare:
                self.record(bare)
        return [decision.id for decision in quoting]

    def _select(self, condition: str, *values: object) -> list[Decision]:
        rows = self._db.execute(f"SELECT body FROM decisions WHERE {condition}", values)
        try:
            return [_decode(body) for (body,) in rows]
        except (ValueError, TypeError):
            raise self._db.damaged("a decision cannot be read") from None


def mentioned(suggestion: Suggestion | None) -> set[str]:
    """The candidates, and the reports that any reason rests on."""
    if suggestion is None:
        return set()
    severity = suggestion.severity
    parts = (*suggestion.duplicates, *suggestion.fixers, severity, severity and severity.hint)
    cited = {id for part in parts if part for reason in part.reasons for id in reason.reports}
    return cited | {duplicate.id for duplicate in suggestion.duplicates}


def without(suggestion: Suggestion, id: str) -> Suggestion:
    """The suggestion less this candidate, and less every reason that rests on it."""

    def kept(reasons: Collection[Reason]) -> tuple[Reason, ...]:
        return tuple(reason for reason in reasons if id not in reason.reports)

    if severity := suggestion.severity:
        hint = severity.hint and replace(severity.hint, reasons=kept(severity.hint.reasons))
        severity = replace(severity, reasons=kept(severity.reasons), hint=hint)
    return replace(
        suggestion,
        duplicates=tuple(
            replace(d, reasons=kept(d.reasons)) for d in suggestion.duplicates if d.id != id
        ),
        severity=severity,
        fixers=tuple(replace(f, reasons=kept(f.reasons)) for f in suggestion.fixers),
    )
