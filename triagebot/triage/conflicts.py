"""Tells whether a report has changed since a person looked at it."""

from collections.abc import Iterator, Mapping
from hashlib import blake2b

from adapters.report import TRIAGE_FIELDS, Person, Report

_FIELDS = (*sorted(TRIAGE_FIELDS), "summary", "description", "duplicate_of")


def fields_digest(report: Report) -> str:
    values = repr([getattr(report, field) for field in _FIELDS])
    return blake2b(values.encode(), digest_size=8).hexdigest()


def version(report: Report, reader: str) -> str:
    """Name what a decision rests on: the fields, and other people's comments.

    Marking a duplicate leaves a comment by the reader on the original.
    """
    comments = sum(not c.by_bot and c.author != reader for c in report.comments)
    return f"{fields_digest(report)}-{comments}"


def differences(before: Report, after: Report, people: Mapping[str, Person]) -> Iterator[str]:
    """Say who changed what, as far as the tracker tells."""

    def named(account: str | None) -> str:
        person = people.get(account or "")
        return (person and person.display_name) or account or "Someone"

    for field in _FIELDS[:-1]:
        if (new := getattr(after, field)) != (old := getattr(before, field)):
            changes = (c for c in reversed(after.history or ()) if c.field == field)
            who = named(next((change.who for change in changes), None))
            is_text = field in ("summary", "description")
            how = "" if is_text else f" from {old or 'none'} to {new or 'none'}"
            yield f"{who} changed the {field}{how}."
    added = (c for c in after.comments if c not in before.comments and not c.by_bot)
    for author in dict.fromkeys(comment.author for comment in added):
        yield f"{named(author)} has written a comment, which may be private."
