"""The resolution of an issue whose workflow ends in a Done status and sets none."""

import re
from datetime import datetime
from typing import Any

from adapters.report import Change

# Statuses in the category Done that mean that nothing was fixed.
_DROPPED = re.compile(
    r"cancel|reject|declin|denied|abandon|abort|discard|dismiss|drop|withdr|revoked|obsolet|invalid"
    r"|archiv|defer|postpon|parked|on hold|expired|stale|supersed|removed|deleted|moved|spam|failed"
    r"|out of scope|descoped|(as|by) design|as intended|for ?me\b|incomplete|unresolved"
    r"|\b(not|no|won.?t|can.?t|cannot|unable)\b|^(won.?t|nota|cant)|reproduc"
    r"|rechaz|descart|desestim|rejeit|recusad|\bnão\b"  # Spanish and Portuguese
    r"|an+ul|rejet|refus|\bpas\b|rifiut|scartat|\bnon\b"  # French and Italian
    r"|abgebroch|abgelehnt|verworf|storn|\b(nicht|kein)|afgewez|vervallen|\b(niet|geen)\b"
    r"|odrzuc|\bnie\b|отмен|отклон|\bне\b|取消|拒绝|キャンセル|却下|中止|취소",  # noqa: RUF001
    re.IGNORECASE,
)
_DUPLICATE = re.compile("dupli|doublon|dubbel|дубл|重複|重复|중복", re.IGNORECASE)


def means_duplicate(name: str | None) -> bool:
    return bool(name and _DUPLICATE.search(name))


def implied_closing(report: dict[str, Any]) -> dict[str, Any]:
    """Return the resolution for these fields of a closed report, and a history that sets it."""
    status = report.get("status") or ""
    if report.get("duplicate_of") or means_duplicate(status):
        resolution = "Duplicate"
    else:
        resolution = status if _DROPPED.search(status) else "Done"
    if "history" not in report:
        return {"resolution": resolution}
    history: tuple[Change, ...] = report["history"]
    # It follows any real resolution that was cleared later.
    time: datetime = max(
        [report["resolved"], *(change.time for change in history if change.field == "resolution")]
    )
    transitions = (change for change in history if change.field == "status")
    nearest = min(transitions, key=lambda change: abs(change.time - time), default=None)
    who = nearest.who if nearest else None
    closing = Change(time=time, who=who, field="resolution", new=resolution)
    changes = sorted((*history, closing), key=lambda change: change.time)
    return {"resolution": resolution, "resolved": time, "history": tuple(changes)}
