"""Takes back what the bot wrote, after showing how."""

from collections.abc import Callable, Sequence
from datetime import datetime

from triagebot.clock import Clock
from triagebot.terminal import printable, progress
from triagebot.triage import rules
from triagebot.triage.context import AppContext
from triagebot.triage.outbox import Outbox
from triagebot.triage.stops import Guard
from triagebot.triage.undo import Undo


def undo(
    app: AppContext,
    names: Sequence[str],
    since: datetime | None,
    clock: Clock,
    guard: Guard,
    confirm: Callable[[], bool],
) -> None:
    """With `since`, only the writes made from then on; with no `names`, on every report."""
    ids = [app.id_of(name) for name in names]
    if since and not names:
        ids = [write.id for write in app.ledger.writes.since(since)]
    ids = list(dict.fromkeys(ids))
    parts = app.config, app.tracker, app.history, app.ledger
    undoing = Undo(*parts, Outbox(*parts, clock, guard=guard))
    steps = [
        step
        for id in progress(ids, "Planning", len(ids))
        for step in undoing.plan(id)
        if since is None or step.write.time >= since
    ]
    for step in steps:
        print(step)
    for id in sorted({w.id for w in app.ledger.writes.unsettled() if w.is_suggestion} & set(ids)):
        print(printable(f"{id}: a write is still in hand; look again after the next poll"))
    possible = [step for step in steps if not step.why_not]
    if not possible:
        print("Nothing to undo.")
    elif not any(step.report and rules.may_write(step.report, app.config) for step in possible):
        setting = "dry_run is on" if app.config.dry_run else "answer.live_products leaves it out"
        print(f"Dry run: nothing was changed, because {setting}.")
    elif confirm():
        print(f"Took back {undoing.run(possible)} of {len(steps)} writes.")
    else:
        print("Nothing was changed.")
