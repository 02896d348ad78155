"""Every prediction that the daemon has made, dry runs included. Rows are only ever added.

A purge is the one exception: it removes the reasons that hold a report's words. The claims and
their probabilities stay, so that people's feedback can always refer to them.
"""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from triagebot.storage.database import Database, transaction
from triagebot.storage.predictions import Prediction, Suggestion

SCHEMA = """
    CREATE TABLE predictions (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, time REAL NOT NULL, body BLOB NOT NULL
    );
    CREATE INDEX predictions_by_id ON predictions (id);
    CREATE TABLE citations (cited TEXT, number INTEGER, PRIMARY KEY (cited, number)) WITHOUT ROWID;
"""

_decode = msgspec.json.Decoder(Suggestion).decode


class Predictions:
    """One row holds all tasks' predictions from one look at one report."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, suggestion: Suggestion, time: datetime) -> int:
        """Append a suggestion, and return its number."""
        row = suggestion.id, time.timestamp(), msgspec.json.encode(suggestion)
        with transaction(self._db):
            number = self._db.execute(
                "INSERT INTO predictions VALUES (NULL, ?, ?, ?)", row
            ).lastrowid
            rows = ((id, number) for id in {suggestion.id, *suggestion.cites})
            self._db.executemany("INSERT INTO citations VALUES (?, ?)", rows)
        return number or 0

    def get(self, number: int) -> Suggestion:
        return self._select("number = ?", number)[number]

    def of(self, id: str) -> list[Suggestion]:
        """Return everything that was ever predicted for a report, oldest first."""
        return [suggestion for _, suggestion in sorted(self._select("id = ?", id).items())]

    def cited_ids(self) -> set[str]:
        """Return every report whose words a prediction may hold."""
        return {id for (id,) in self._db.execute("SELECT DISTINCT cited FROM citations")}

    def forget(self, id: str) -> set[str]:
        """Drop the report's words. Returns the reports whose comments may have quoted them."""
        citing = self._select("number IN (SELECT number FROM citations WHERE cited = ?)", id)
        for number, suggestion in citing.items():
            body = msgspec.json.encode(_without_words_of(id, suggestion))
            self._db.execute("UPDATE predictions SET body = ? WHERE number = ?", (body, number))
        self._db.execute("DELETE FROM citations WHERE cited = ?", (id,))
        return {suggestion.id for suggestion in citing.values()}

    def check(self) -> None:
        for (number,) in self._db.execute("SELECT number FROM predictions").fetchall():
            self.get(number)

    def _select(self, condition: str, *values: object) -> dict[int, Suggestion]:
        rows = self._db.execute(f"SELECT number, body FROM predictions WHERE {condition}", values)
        try:
            return {number: _decode(body) for number, body in rows}
        except (ValueError, TypeError):
            raise self._db.damaged("a prediction cannot be read") from None


def _without_words_of(id: str, suggestion: Suggestion) -> Suggestion:
    def stripped(prediction: Prediction) -> Prediction:
        if id in (suggestion.id, prediction.report):
            return replace(prediction, reasons=())
        reasons = tuple(reason for reason in prediction.reasons if id not in reason.reports)
        return replace(prediction, reasons=reasons)

    predictions = {task: tuple(map(stripped, r)) for task, r in suggestion.predictions.items()}
    return replace(suggestion, predictions=predictions)
