"""The requests that decide something."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, TypeVar

import msgspec
from flask import Blueprint, request
from msgspec import Meta, Struct
from werkzeug.exceptions import BadRequest, Conflict

from adapters.report import Report
from adapters.triaging import Intent
from triagebot.tasks.registry import enabled_tasks
from triagebot.triage.conflicts import version
from triagebot.triage.deciding import Decider, Result, Seen
from triagebot.web.offers import offers, visible_report
from triagebot.web.site import session, site

routes = Blueprint("decisions", __name__)

T = TypeVar("T")
Answer = dict[str, object]


class _Decision(Struct):
    versions: Annotated[dict[str, str], Meta(min_length=1, max_length=500)]  # by the report's id
    intent: Intent


class _Rejection(Struct):
    id: str
    task: str
    value: str


class _Separation(Struct):
    ids: list[str]


class _Snooze(Struct):
    id: str
    days: Annotated[int, Meta(ge=1, le=365)]


@routes.post("/decide")
def decide() -> Answer:
    asked = _body(_Decision)
    if asked.intent.verb == "duplicate":
        visible_report(asked.intent.value)
    seen = [_seen(visible_report(id), v, asked.intent) for id, v in asked.versions.items()]
    with site().writing_to(asked.versions):
        (decider := _decider()).decide(seen, asked.intent)
        return _answer(decider.result, [*asked.versions])


@routes.post("/reject")
def reject() -> Answer:
    asked = _body(_Rejection)
    report = visible_report(asked.id)
    for task, own in offers(report).items():
        for rank, offer in enumerate(own, 1):
            if (task.name, offer.line.prediction.value) == (asked.task, asked.value):
                (decider := _decider()).reject(report, task.name, offer.line.prediction, rank)
                sentence = f"{report.name}: that suggestion will not come back."
                return _answer(decider.result, [report.id], sentence)
    raise Conflict("That suggestion is no longer offered.")


@routes.post("/separate")
def separate() -> Answer:
    """Take reports out of their group, by rejecting all that ties them to another."""
    ids, decider = {visible_report(id).id for id in _body(_Separation).ids}, _decider()
    task = next(task for task in enabled_tasks(site().config) if task.verb == "duplicate")
    touched = []
    for item in site().reports.items():
        for tie in {t.value: t for t in item.ties if ids & {item.report.id, t.report}}.values():
            if len(session().visible({item.report.id, tie.value})) == 2:
                decider.reject(item.report, task.name, tie, None)
                touched.append(item.report.id)
    return _answer(decider.result, touched, "They will not be grouped so again.")


@routes.post("/snooze")
def snooze() -> Answer:
    asked = _body(_Snooze)
    report, until = visible_report(asked.id), site().clock() + timedelta(days=asked.days)
    (decider := _decider()).snooze(report, until)
    sentence = f"{report.name} is snoozed until {until:%Y-%m-%d}."
    return _answer(decider.result, [report.id], sentence)


@routes.post("/undo")
def undo() -> Answer:
    decider, reports = _decider(), site().reports
    if not (last := decider.undoable()):
        raise Conflict("There is nothing to undo.")
    ids = [feedback.id for feedback in last]
    visible = session().visible(ids)
    with site().writing_to(ids):
        standing = decider.undoable()  # another tab may have been first
        for feedback in (feedback for feedback in last if feedback in standing):
            decider.undo(feedback, reports.report(feedback.id) if feedback.id in visible else None)
        return _answer(decider.result, [id for id in ids if id in visible])


def _body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except ValueError as error:
        raise BadRequest(f"The request cannot be read: {error}") from None


def _decider() -> Decider:
    shared, own = site(), session()
    stores = shared.stores.ledger, shared.stores.history.people()
    return Decider(own.triager, own.person.name, *stores, shared.clock, shared.guard)


def _seen(report: Report, seen_as: str, intent: Intent) -> Seen:
    """Find which suggestion the decision takes, however the person came to choose it."""
    for task, own in offers(report).items():
        if task.verb == intent.verb:
            for rank, offer in enumerate(own, 1):
                if offer.intent and _agree(offer.intent, intent):
                    return Seen(report, seen_as, task.name, offer.line.prediction, rank)
            return Seen(report, seen_as, task.name)
    return Seen(report, seen_as)


def _agree(suggested: Intent, chosen: Intent) -> bool:
    same = (suggested.value, suggested.product) == (chosen.value, chosen.product)
    return same or chosen.verb == "ask"  # in whichever words


def _answer(result: Result, ids: Sequence[str], *sentences: str) -> Answer:
    site().reports.update(ids, result.fresh.values())
    return {
        "state": result.state,
        "sentences": [*result.sentences, *sentences],
        "undoable": result.undoable,
        "options": result.options,
        "unfinished": result.unfinished,
        "ids": ids,
        "versions": {
            id: version(report, session().person.name) for id, report in result.fresh.items()
        },
    }
