"""The outbox and the audit trail: every write, recorded before it is sent."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adapters.tracker import Edit
from triagebot.storage.database import Database

State = Literal[
    "planned",  # an edit that follows its comment
    "sending",  # it may have reached the tracker
    "unclear",  # a person's, which got no answer; it is never sent again
    "done",
    "dropped",  # not made; `note` says why
    "undone",  # made, and taken back by a later write
]


class Write(Struct, frozen=True, kw_only=True):
    """One request that changes something on the tracker."""

    id: str  # the report's
    kind: Literal["comment", "edit", "withdrawal", "redaction", "decision"]
    time: datetime  # when it was made; while it is sending, the last moment at which it may arrive
    state: State = "planned"
    text: str | None = None  # a comment's; None if dropped, or once a report it quoted is purged
    edit: Edit | None = None  # with the old value
    model: str = ""
    reason: str = ""  # never holds a report's words
    note: str = ""
    undoes: int | None = None  # the number of the write that this one takes back
    comment_id: str | None = None  # the tracker's, where it told
    who: str | None = None  # the person whose decision it is; None for the bot
    number: int = 0  # given by `Writes.add`

    @property
    def is_suggestion(self) -> bool:
        """Whether it adds something to the tracker, as against taking something back."""
        return self.kind in ("comment", "edit") and not self.undoes


_decode = msgspec.json.Decoder(Write).decode


class Writes:
    """All writes. Lists are in the order in which the writes were planned."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, write: Write) -> Write:
        row = (write.id, write.state, write.time.timestamp(), msgspec.json.encode(write))
        added = self._db.execute("INSERT INTO writes VALUES (NULL, ?, ?, ?, ?)", row)
        return replace(write, number=added.lastrowid)

    def mark(
        self,
        write: Write,
        state: State,
        *,
        at: datetime | None = None,
        note: str = "",
        comment_id: str | None = None,
    ) -> None:
        (stored,) = self._select("number = ?", write.number)  # it may have been purged since
        text = None if state == "dropped" else stored.text  # no decision tracks what it quoted
        stored = replace(stored, state=state, time=at or stored.time, text=text, note=note)
        self._update(replace(stored, comment_id=comment_id or stored.comment_id))

    def of(self, id: str) -> list[Write]:
        return self._select("id = ?", id)

    def numbered(self, numbers: Collection[int]) -> list[Write]:
        listed = msgspec.json.encode([*numbers]).decode()
        return self._select("number IN (SELECT value FROM json_each(?))", listed)

    def since(self, moment: datetime) -> list[Write]:
        return self._select("time >= ?", moment.timestamp())

    def unsettled(self, id: str | None = None) -> list[Write]:
        """Those that are still to be made or confirmed, for one report or for all."""
        writes = self._select("state IN ('planned', 'sending')")
        return [write for write in writes if id in (None, write.id)]

    def counts(self) -> dict[str, int]:
        """Count the writes in each state."""
        return dict(self._db.execute("SELECT state, count(*) FROM writes GROUP BY 1").fetchall())

    def any(self) -> bool:
        return self._db.execute("SELECT max(number) FROM writes").fetchone()[0] is not None

    def bring_back(self, now: datetime, longest: timedelta) -> None:
        """Correct times that a fast clock left. A write may take the `longest` to arrive."""
        for write in self.since(now):
            latest = now + longest if write.state == "sending" else now
            if write.time > latest:
                self._update(replace(write, time=latest))

    def check(self) -> None:
        self._select("true")

    def forget_text(self, ids: Collection[str]) -> None:
        for id in ids:
            for write in self.of(id):
                if write.text is not None:
                    self._update(replace(write, text=None))

    def _update(self, write: Write) -> None:
        self._db.execute(
            "UPDATE writes SET state = ?, time = ?, body = ? WHERE number = ?",
            (write.state, write.time.timestamp(), msgspec.json.encode(write), write.number),
        )

    def _select(self, condition: str, *values: object) -> list[Write]:
        query = f"SELECT number, body FROM writes WHERE {condition}"
        rows = sorted(self._db.execute(query, values))  # ORDER BY number would scan the table
        try:
            return [replace(_decode(body), number=number) for number, body in rows]
        except (ValueError, TypeError):
            raise self._db.damaged("a write cannot be read") from None
