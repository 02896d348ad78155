"""Lays a record over the stored report, such that a poorer export takes nothing from it."""

from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from msgspec.structs import asdict

from adapters.exports.record import Record
from adapters.report import Comment, Report

_WIDEST_ZONE = timedelta(hours=14)
_STATE = frozenset({"status", "resolution", "resolved", "assignee", "duplicate_of"})
_time = attrgetter("time")


def merged(stored: Report | None, record: Record) -> dict[str, Any]:
    if stored is None:
        return dict(record.fields)
    fields = asdict(stored)
    if record.verbatim:
        return fields | record.fields | {"id": stored.id}
    given, rough = dict(record.fields), set(record.rough)
    if _is_older(record, stored):
        given = {name: value for name, value in given.items() if name not in _STATE}
        rough |= given.keys()
    if record.aliases and _names_differ(record, stored):
        rough |= {"reporter", "assignee"} if given.get("assignee") else {"reporter"}
    if given.get("resolution", "") is None and given.get("status", "") == stored.status:
        del given["resolution"]  # the stored one may have been implied by that very status
    if stored.resolution and given.get("resolution", stored.resolution) != stored.resolution:
        # The stored closing has been undone, so nothing that was known of it still holds.
        fields.update(resolved=None, duplicate_of=None)
    elif given.get("resolved") is None and "resolved" in given:
        reopened = given.get("status", stored.status) != stored.status and not stored.resolution
        fields["resolved"] = None if reopened else stored.resolved
        del given["resolved"]
    for name, new in given.items():
        fields[name] = _better(name, fields[name], new, record, rough=name in rough)
    return fields | {"id": stored.id}


def _better(name: str, old: Any, new: Any, record: Record, *, rough: bool) -> Any:
    if not old:
        return new if new or not rough else old
    if name == "comments":
        return _comments(old, new, record, rough=rough)
    if name in ("labels", "links") and rough:
        return tuple(dict.fromkeys((*old, *new)))
    if rough:
        return old
    if isinstance(new, datetime):
        return old if _says_no_more(new, old, record) else new
    if name in ("reporter", "assignee") and _same_person(new, old):
        return old
    if name in ("summary", "description") and new and new.split() == old.split():
        return old
    return new


def _comments(
    old: tuple[Comment, ...], new: tuple[Comment, ...], record: Record, *, rough: bool
) -> tuple[Comment, ...]:
    if rough:  # its times cannot be matched, but comments only ever come at the end
        if len(new) >= len(old) and not any(comment.time.second for comment in old):
            return new
        return tuple(sorted((*old, *new[len(old) :]), key=_time))
    twins = {comment.time.replace(microsecond=0): comment for comment in old}
    kept = set(old)

    def better(comment: Comment) -> Comment:
        twin = twins.get(comment.time, comment)
        if comment not in kept and (record.aliases or _same_person(comment.author, twin.author)):
            return twin
        return comment

    return tuple(map(better, new))


def _same_person(new: str | None, old: str | None) -> bool:
    """Bugzilla hides the domain from those who are not logged in."""
    return new == old or (old is not None and new == old.partition("@")[0])


def _grain(moment: datetime) -> timedelta:
    """How precisely a time seems to have been written."""
    if moment.microsecond:
        return timedelta(microseconds=1)
    if moment.second:
        return timedelta(seconds=1)
    return timedelta(minutes=1) if moment.minute or moment.hour else timedelta(days=1)


def _slack(moment: datetime, record: Record) -> timedelta:
    return _grain(moment) + _WIDEST_ZONE * record.zone_assumed


def _says_no_more(new: datetime, old: datetime, record: Record) -> bool:
    return _grain(old) <= _grain(new) and abs(old - new) < _slack(new, record)


def _is_older(record: Record, stored: Report) -> bool:
    """Whether the export was made before something that the stored report knows of."""
    if record.updated is None:
        return False
    latest = record.updated + _slack(record.updated, record)
    # Only the API gives a history, so only there is the zone of the stored times certain.
    times = [change.time for change in stored.history or ()]
    doubt = _WIDEST_ZONE * (stored.history is None)
    others = [stored.resolved, *map(_time, stored.comments)]
    times += [time - doubt for time in others if time]
    return any(time >= latest for time in times)


def _names_differ(record: Record, stored: Report) -> bool:
    """Reporters hardly ever change, so another name there is another way of naming people."""
    if record.fields.get("reporter") and stored.reporter:
        return bool(record.fields["reporter"] != stored.reporter)
    return stored.history is not None
