"""What the tests of people's decisions share."""

import msgspec

from adapters.registry import open_tracker
from adapters.triaging import Draft, Intent


def sign_in(site, name="tess", *, settings=None, **rights):
    tracker = open_tracker(site.settings().model_copy(update=settings))
    return tracker.triager(*site.add_triager(name, **rights))


def draft_for(triager, id, *intent, **more):
    """Draft a decision, and pass it through JSON as the ledger does."""
    draft = triager.draft(triager.tracker.fetch(id), Intent(*intent, **more))
    return msgspec.json.decode(msgspec.json.encode(draft), type=Draft)


def send(triager, id, steps):
    report = triager.tracker.fetch(id)
    for step in steps:
        triager.send(report, step)


def decide(triager, id, *intent, **more):
    draft = draft_for(triager, id, *intent, **more)
    assert len(draft.undo) == len(draft.steps)
    send(triager, id, draft.steps)
    return draft


def undo(triager, id, draft):
    send(triager, id, [step for steps in reversed(draft.undo) for step in steps])


def state(triager, id):
    """Return the report without the traces that any change leaves."""
    return msgspec.structs.replace(triager.tracker.fetch(id), comments=(), history=())
