"""What the bot decided and wrote, and what administrators told it. It cannot be rebuilt."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, closing
from pathlib import Path

from triagebot.storage import database
from triagebot.storage.ledger import (
    absences,
    decisions,
    feedback,
    migrations,
    predictions,
    quotations,
    writes,
)
from triagebot.storage.notes import Notes

_REMEDY = (
    "stop the bot and restore it from a backup. Without one, move it away with its -wal and -shm"
    " files: that loses the record of the bot's writes, but no report gets a second comment"
)


class Ledger:
    """The decisions, predictions, writes, feedback, quotations and absences of one state folder."""

    def __init__(self, state_dir: Path) -> None:
        self._db = database.Database(state_dir / "ledger.sqlite", _REMEDY)
        self._db.migrate(migrations.MIGRATIONS, back_up=True)
        self.notes = Notes(self._db)
        self.decisions = decisions.Decisions(self._db)
        self.predictions = predictions.Predictions(self._db)
        self.writes = writes.Writes(self._db)
        self.feedback = feedback.FeedbackLog(self._db)
        self.quotations = quotations.Quotations(self._db)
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
                quoting = self.predictions.forget(id)
                self.decisions.forget(id)
                self.feedback.forget(id)
                self.decisions.forget_comments(quoting)
                self.writes.forget_text([id, *quoting])
                for write in self.writes.unsettled(id):
                    self.writes.mark(write, "dropped", note=decisions.GONE)
                for commented in self.quotations.quoting(id):
                    self.quotations.mark_due(id, commented)
            if changed := self._db.total_changes > before:
                self._db.needs_scrub()
        if changed:
            self.scrub()
            self._strip_backups()

    def scrub(self) -> bool:
        """Finish a purge, and return whether it is finished."""
        return self._db.scrub()

    def check(self) -> None:
        """Read everything, and raise if any of it is damaged."""
        self._db.check()
        self.decisions.check()
        self.predictions.check()
        self.writes.check()
        self.feedback.check()

    def _strip_backups(self) -> None:
        """The copy that an upgrade left loses every report's words, and can still be restored."""
        for version, script in migrations.STRIP_WORDS.items():
            backup = self._db.path.with_suffix(f".format-{version}.bak")
            if backup.exists():
                with closing(database.Database(backup, "delete it")) as copy:
                    copy.run_script(script)
