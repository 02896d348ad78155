"""Ties a state folder to its tracker. Reports are known by id, and ids recur between trackers."""

import hashlib
import json
from datetime import timedelta

from msgspec import Struct

from adapters.tracker import Tracker
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.notes import Record

_COMPARED = 20
_ZONE_SLACK = timedelta(hours=14)  # an export's times may have been read in the wrong zone


class Identity(Struct, frozen=True):
    """The settings that tell one tracker from another."""

    kind: str
    addresses: tuple[str, ...]  # one match is enough; none where they are not known
    options: str | None = None  # a digest, since a plug-in's options are not ours to show

    def __str__(self) -> str:
        return " at ".join(filter(None, (f"the {self.kind} tracker", *self.addresses[:1])))


# Each store has it, since either may be deleted or restored alone.
_IDENTITY = Record("tracker", Identity)


def is_synced(history: History, ledger: Ledger) -> bool:
    """Tell whether the state came from a tracker, and not from imports alone."""
    return bool(_recorded(history, ledger))


def why_not_ours(config: Config, history: History, ledger: Ledger) -> str | None:
    """Say how the configured tracker differs from the state folder's, if it does."""
    ours = _identity(config)
    for known in _recorded(history, ledger):
        elsewhere = known.addresses and set(known.addresses).isdisjoint(ours.addresses)
        if known.kind != ours.kind or elsewhere:
            difference = f"{known}, and the config names {ours}"
        elif known.options not in (None, ours.options):
            difference = f"{known} with other tracker.options"
        else:
            continue
        return (
            f"{config.state_dir} belongs to {difference}: give another tracker a new state_dir,"
            " or run `triagebot relocate` if it is the same tracker"
        )
    return None


def require_ours(config: Config, history: History, ledger: Ledger) -> None:
    if why := why_not_ours(config, history, ledger):
        raise UserError(why)


def bind(config: Config, history: History, ledger: Ledger) -> None:
    """Record the configured tracker as the state folder's."""
    ours = _identity(config)
    for store in ledger, history:
        if _IDENTITY.read(store) != ours:
            _IDENTITY.write(store, ours)


def differences(tracker: Tracker, history: History, ledger: Ledger) -> list[str]:
    """Look for signs that this tracker is not the one that the state came from.

    A staging server is often an older copy, so the newest reports and comments are compared.
    """
    newest = list(history.each(newest=_COMPARED))
    pairs = [(report, fresh) for report in newest if (fresh := tracker.fetch(report.id))]
    found = [
        f"its {report.name} is another report"
        for report, fresh in pairs
        if abs(fresh.created - report.created) > _ZONE_SLACK
        or fresh.as_filed().summary != report.as_filed().summary
    ]
    if len(pairs) < len(newest) / 2:
        found.append(f"it lacks {len(newest) - len(pairs)} of the newest {len(newest)} reports")
    for decision in ledger.decisions.in_state("answered")[-_COMPARED:]:
        fresh = tracker.fetch(decision.id)
        if fresh and not (any(c.by_bot for c in fresh.comments) or tracker.own_comment_time(fresh)):
            found.append(f"its {fresh.name} lacks the bot's comment")
    return found


def _identity(config: Config) -> Identity:
    settings = config.tracker
    options = json.dumps(settings.options, sort_keys=True, default=str).encode()
    digest = hashlib.sha256(options).hexdigest()
    return Identity(settings.kind, settings.addresses(config.state_dir), digest)


def _recorded(history: History, ledger: Ledger) -> list[Identity]:
    if recorded := [known for store in (ledger, history) if (known := _IDENTITY.read(store))]:
        return recorded
    # History format 1 kept the kind and the address with the sync's cursor.
    site = json.loads(history.notes.get("sync.scope") or "{}").get("site")
    if site and len(history) and (site[1] or ledger.writes.any()):
        return [Identity(site[0], (site[1].rstrip("/").casefold(),) if site[1] else ())]
    return []
