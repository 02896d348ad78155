"""Which of the bot's comments on the tracker quote which reports."""

from collections.abc import Mapping

from triagebot.storage.database import Database

# `reference` is how the comment spells the quoted report, or NULL where that is not known.
SCHEMA = """
    CREATE TABLE quotations (
        quoted TEXT, id TEXT, reference TEXT, due INTEGER NOT NULL, PRIMARY KEY (quoted, id)
    ) WITHOUT ROWID;
    CREATE INDEX quotations_due ON quotations (due, id);
"""


class Quotations:
    """A quotation is due for removal once the quoted report has been purged."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, id: str, references: Mapping[str, str | None]) -> None:
        """Record the reports that the comment on report `id` quotes."""
        rows = ((quoted, id, reference) for quoted, reference in references.items())
        self._db.executemany("REPLACE INTO quotations VALUES (?, ?, ?, 0)", rows)

    def quoting(self, quoted: str) -> list[str]:
        rows = self._db.execute("SELECT id FROM quotations WHERE quoted = ?", (quoted,))
        return [id for (id,) in rows]

    def mark_due(self, quoted: str, id: str) -> None:
        query = "UPDATE quotations SET due = 1 WHERE quoted = ? AND id = ? AND NOT due"
        self._db.execute(query, (quoted, id))

    def due(self) -> dict[str, dict[str, str | None]]:
        """For each commented report, return the quoted ids and references that must go."""
        found: dict[str, dict[str, str | None]] = {}
        query = "SELECT id, quoted, reference FROM quotations WHERE due = 1"
        for id, quoted, reference in self._db.execute(query):
            found.setdefault(id, {})[quoted] = reference
        return found

    def remove(self, id: str, quoted: Mapping[str, object]) -> None:
        rows = ((other, id) for other in quoted)
        self._db.executemany("DELETE FROM quotations WHERE quoted = ? AND id = ?", rows)
