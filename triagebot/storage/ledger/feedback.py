"""What people decided on the triage page, and which suggestions they took or rejected."""

from collections import defaultdict
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adapters.triaging import Step, Verb
from triagebot.storage.database import Database
from triagebot.storage.predictions import Prediction

SCHEMA = """
    CREATE TABLE feedback (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, who TEXT NOT NULL, time REAL NOT NULL,
        body BLOB NOT NULL
    );
    CREATE INDEX feedback_by_id ON feedback (id);
    CREATE INDEX feedback_by_who ON feedback (who);
    CREATE INDEX feedback_by_time ON feedback (time);
"""

Rejected = frozenset[tuple[str, str]]  # each as the task, and the predicted value


class Feedback(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One person's decision on one report. It holds no report's words."""

    id: str  # the report's
    time: datetime
    who: str
    verb: Verb | Literal["reject", "snooze"]
    batch: str  # shared by the decisions that one key made, which are undone together
    finished: bool = False  # it takes the report out of the inbox
    until: datetime | None = None  # the end of a snooze
    task: str | None = None  # the one whose question it answers
    prediction: Prediction | None = None  # the suggestion that was taken or rejected
    rank: int | None = None  # that suggestion's, from 1
    undo: tuple[Step, ...] = ()  # in the order in which they are sent
    lasting: str | None = None  # what undoing cannot take back
    fields: str = ""  # a digest of the report's fields afterwards, if it could be read
    acts: tuple[datetime, ...] = ()  # when the tracker recorded it and its undo, by its own clock
    final: bool = False  # an undo was tried, and can never succeed
    undone: datetime | None = None
    number: int = 0  # given when it is read


_decode = msgspec.json.Decoder(Feedback).decode


class FeedbackLog:
    """All feedback. Lists are oldest first, and include what was undone."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, feedback: Feedback) -> int:
        """Append a decision, and return its number."""
        row = feedback.id, feedback.who, feedback.time.timestamp(), msgspec.json.encode(feedback)
        added = self._db.execute("INSERT INTO feedback VALUES (NULL, ?, ?, ?, ?)", row)
        return added.lastrowid or 0

    def amend(self, number: int, **values: object) -> None:
        (stored,) = self._select("number = ?", number)
        row = msgspec.json.encode(replace(stored, **values)), number
        self._db.execute("UPDATE feedback SET body = ? WHERE number = ?", row)

    def of(self, id: str) -> list[Feedback]:
        return self._select("id = ?", id)

    def since(self, moment: datetime) -> list[Feedback]:
        return self._select("time >= ?", moment.timestamp())

    def ids(self) -> set[str]:
        """Return the reports that have any."""
        return {id for (id,) in self._db.execute("SELECT DISTINCT id FROM feedback").fetchall()}

    def last_batch(self, who: str, since: datetime) -> list[Feedback]:
        """Return someone's latest decisions that can still be undone, made with one key."""
        theirs = self._select("who = ? AND time >= ?", who, since.timestamp())
        standing = [f for f in theirs if not f.undone and not f.final]
        return [feedback for feedback in standing if feedback.batch == standing[-1].batch]

    def rejected(self, id: str) -> Rejected:
        return _rejections(self.of(id)).get(id, frozenset())

    def all_rejected(self) -> dict[str, Rejected]:
        return _rejections(self._select("instr(body, ?)", b'"verb":"reject"'))

    def forget(self, id: str) -> None:
        """Drop the old values that an undo of a purged report's decisions would restore."""
        for feedback in self.of(id):
            if feedback.undo:
                self.amend(feedback.number, undo=(), final=True)

    def check(self) -> None:
        self._select("true")

    def _select(self, condition: str, *values: object) -> list[Feedback]:
        rows = self._db.execute(f"SELECT number, body FROM feedback WHERE {condition}", values)
        try:
            return [replace(_decode(body), number=number) for number, body in sorted(rows)]
        except (ValueError, TypeError):
            raise self._db.damaged("a person's decision cannot be read") from None


def _rejections(feedback: list[Feedback]) -> dict[str, Rejected]:
    found: dict[str, Rejected] = defaultdict(frozenset)
    for f in feedback:
        if f.verb == "reject" and f.task and f.prediction and not f.undone:
            found[f.id] |= {(f.task, f.prediction.value)}
    return dict(found)
