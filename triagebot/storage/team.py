"""Who is in the team: they have triaged someone else's report, or closed one as its assignee."""

from collections.abc import Iterator
from datetime import datetime

from adapters.report import TRIAGE_FIELDS, Report
from triagebot.storage.database import Database

SCHEMA = """
    CREATE TABLE team (
        name TEXT, id TEXT, time REAL NOT NULL, PRIMARY KEY (id, name)
    ) WITHOUT ROWID;
    CREATE INDEX team_by_name ON team (name, time);
"""


class Team:
    """The work that makes people members, by report. It is derived from the stored reports."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def includes(self, name: str, *, apart_from: str, at: datetime) -> bool:
        """Tell whether they had worked on any report but this one by then."""
        query = "SELECT 1 FROM team WHERE name = ? AND time <= ? AND id != ?"
        return self._db.execute(query, (name, at.timestamp(), apart_from)).fetchone() is not None

    def note(self, report: Report) -> None:
        self.forget(report.id)
        if rows := [(name, report.id, time.timestamp()) for name, time in _work(report)]:
            self._db.executemany("INSERT OR IGNORE INTO team VALUES (?, ?, ?)", rows)

    def forget(self, id: str) -> None:
        self._db.execute("DELETE FROM team WHERE id = ?", (id,))


def _work(report: Report) -> Iterator[tuple[str, datetime]]:
    for change in report.history or ():
        if change.field in TRIAGE_FIELDS and change.who and change.who != report.reporter:
            yield change.who, change.time
    if report.assignee and report.resolved:
        yield report.assignee, report.resolved
