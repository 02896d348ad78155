"""What the bot decided and wrote, and what administrators told it. It cannot be rebuilt."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from triagebot.storage import database, notes
from triagebot.storage.ledger import absences, decisions, writes

MIGRATIONS = (notes.SCHEMA + decisions.SCHEMA + writes.SCHEMA + absences.SCHEMA,)


class Ledger:
    def __init__(self, state_dir: Path) -> None:
        self._db = database.connect(state_dir / "ledger.sqlite", MIGRATIONS, back_up=True)
        self.notes = notes.Notes(self._db)
        self.decisions = decisions.Decisions(self._db)
        self.writes = writes.Writes(self._db)
        self.absences = absences.Absences(self._db)

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self._db)

    def forget(self, ids: Iterable[str]) -> None:
        """Drop every word of these reports, wherever quoted. What was done stays on record."""
        before = self._db.total_changes
        with self.transaction():
            for id in ids:
                self.writes.forget_text([id, *self.decisions.forget(id)])
                for write in self.writes.unsettled(id):
                    self.writes.mark(write, "dropped", note=decisions.GONE)
        if self._db.total_changes > before:
            database.scrub(self._db)
