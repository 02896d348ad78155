"""The ledger's formats. Script n takes it from format n to format n + 1."""

from triagebot.storage import notes
from triagebot.storage.ledger import absences, decisions, quotations, writes

MIGRATIONS = (
    notes.SCHEMA + decisions.SCHEMA + writes.SCHEMA + absences.SCHEMA,
    quotations.SCHEMA
    + """
    INSERT OR IGNORE INTO quotations
        SELECT quoted.value, d.id, NULL, 0
        FROM decisions AS d, json_tree(CAST(d.body AS TEXT), '$.shown') AS quoted
        WHERE quoted.path IN ('$.shown.likely', '$.shown.similar') AND quoted.type = 'text'
            AND d.id IN (SELECT id FROM writes WHERE state != 'dropped');
    UPDATE quotations SET due = 1
        WHERE (quoted, id) NOT IN (SELECT mentioned, id FROM mentions);
    """,
)

# For each older format, what takes all reports' words out of a backup in that format.
STRIP_WORDS = {
    1: """
    UPDATE decisions
        SET body = CAST(json_remove(CAST(body AS TEXT), '$.suggestion', '$.comment') AS BLOB);
    UPDATE writes SET body = CAST(json_remove(CAST(body AS TEXT), '$.text') AS BLOB);
    DELETE FROM mentions;
    """
}
