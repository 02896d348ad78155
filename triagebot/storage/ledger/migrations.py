"""The ledger's formats. Step n takes it from format n to format n + 1."""

import json
from datetime import datetime
from typing import Any

import msgspec

from triagebot.storage import notes
from triagebot.storage.database import Database, Migration
from triagebot.storage.ledger import feedback, predictions, quotations
from triagebot.storage.predictions import Prediction, Reason, Suggestion

_FORMAT_1 = f"""
    {notes.SCHEMA}
    CREATE TABLE decisions (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, time REAL NOT NULL, retry REAL, body BLOB NOT NULL
    );
    CREATE INDEX decisions_by_state ON decisions (state, retry);
    CREATE INDEX decisions_by_time ON decisions (time);
    CREATE TABLE mentions (mentioned TEXT, id TEXT, PRIMARY KEY (mentioned, id)) WITHOUT ROWID;
    CREATE TABLE writes (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, state TEXT NOT NULL, time REAL NOT NULL,
        body BLOB NOT NULL
    );
    CREATE INDEX writes_by_id ON writes (id);
    CREATE INDEX writes_by_time ON writes (time);
    CREATE INDEX writes_by_state ON writes (state);
    CREATE TABLE absences (name TEXT PRIMARY KEY, until REAL);
"""


def _to_format_2(db: Database) -> None:
    """Move each decision's suggestion, which had a field for each task, to the predictions."""
    db.run_script(f"DROP TABLE mentions; {predictions.SCHEMA} {quotations.SCHEMA}")
    db.run_script(f"{feedback.SCHEMA} ALTER TABLE absences ADD COLUMN since REAL")
    written = {id for (id,) in db.execute("SELECT id FROM writes WHERE state != 'dropped'")}
    for (id,) in db.execute("SELECT id FROM decisions").fetchall():
        (body,) = db.execute("SELECT body FROM decisions WHERE id = ?", (id,)).fetchone()
        try:
            decision = json.loads(body)
        except ValueError:
            raise db.damaged("a decision cannot be read") from None
        old, shown = decision.pop("suggestion", None), decision.pop("shown", {})
        if old:
            suggestion, time = _suggestion(old), datetime.fromisoformat(decision["time"])
            decision["predictions"] = predictions.Predictions(db).add(suggestion, time)
            decision["shown"] = _shown(shown, suggestion)
            for quoted in (*shown["likely"], *shown["similar"]) if id in written else ():
                purged = quoted not in suggestion.cites
                db.execute("REPLACE INTO quotations VALUES (?, ?, NULL, ?)", (quoted, id, purged))
        db.execute(
            "UPDATE decisions SET body = ? WHERE id = ?", (msgspec.json.encode(decision), id)
        )


def _suggestion(old: dict[str, Any]) -> Suggestion:
    def reasons(part: dict[str, Any]) -> tuple[Reason, ...]:
        return msgspec.convert(part["reasons"], tuple[Reason, ...])

    levels = []
    if severity := old["severity"]:
        if hint := severity["hint"]:
            kind = "raise" if hint["upwards"] else "lower"
            levels.append(Prediction(kind, hint["level"], hint["probability"], reasons(hint)))
        others = dict(severity["probabilities"])
        chosen = severity["level"]
        levels.append(Prediction("level", chosen, others.pop(chosen, 0), reasons(severity)))
        levels += [Prediction("level", level, chance) for level, chance in others.items()]
    found = {
        "duplicates": tuple(
            Prediction("duplicate", d["id"], d["probability"], reasons(d), report=d["id"])
            for d in old["duplicates"]
        ),
        "severity": tuple(levels),
        "fixers": tuple(
            Prediction("assignee", f["name"], f["probability"], reasons(f)) for f in old["fixers"]
        ),
    }
    return Suggestion(old["id"], found, old["model"])


def _shown(old: dict[str, Any], suggestion: Suggestion) -> dict[str, list[Prediction]]:
    ranked = (p for task in suggestion.predictions.values() for p in task)
    chances = {(p.kind, p.value): p.probability for p in ranked}
    sections = {
        "likely": ("duplicate", old["likely"]),
        "similar": ("duplicate", old["similar"]),
        "severity": ("raise" if old["upwards"] else "lower", [*filter(None, [old["severity"]])]),
        "fixers": ("assignee", old["fixers"]),
    }
    return {
        section: [
            Prediction(
                kind, v, chances.get((kind, v), 0), report=v if kind == "duplicate" else None
            )
            for v in values
        ]
        for section, (kind, values) in sections.items()
        if values
    }


MIGRATIONS: tuple[Migration, ...] = (_FORMAT_1, _to_format_2)

# For each older format, what takes all reports' words out of a backup in that format.
STRIP_WORDS = {
    1: """
    UPDATE decisions
        SET body = CAST(json_remove(CAST(body AS TEXT), '$.suggestion', '$.comment') AS BLOB);
    UPDATE writes SET body = CAST(json_remove(CAST(body AS TEXT), '$.text') AS BLOB);
    DELETE FROM mentions;
    """
}
