"""A report's best suggestions, as the person who is signed in may see and take them."""

from dataclasses import dataclass, replace
from itertools import islice

from flask import abort

from adapters.report import Report
from adapters.triaging import Intent
from triagebot.tasks.interface import Task
from triagebot.tasks.registry import enabled_tasks
from triagebot.tasks.selection import Line
from triagebot.triage.advice import BEST, advise
from triagebot.web.site import session, site

_SPARE = 3  # to take the place of suggestions that this person may not see


@dataclass(frozen=True)
class Offer:
    """One suggestion, and what taking it means."""

    task: Task
    line: Line
    intent: Intent | None  # None where the report is already so


def visible_report(id: str) -> Report:
    """A report that this person may not see is answered like one that does not exist."""
    report = site().reports.report(id)
    if report is None or not session().visible([id]):
        abort(404, "There is no such report, or your account may not see it.")
    return report


def offers(report: Report) -> dict[Task, list[Offer]]:
    """Return the best three of each task. It is empty while there is no model."""
    shared = site()
    reports, card = shared.reports, shared.reports.card
    if card is None or (found := reports.found(report)) is None:
        return {}
    visible = session().visible(cites := found.suggestion.cites)
    rejected = shared.stores.ledger.feedback.rejected(report.id)
    context = reports.adviser(card).context(
        report, found, rejected, lambda id: reports.report(id) if id in visible else None
    )
    products = {*filter(None, shared.stores.history.products())}
    sees_all = visible == cites and session().readable_products(products) == products
    best = advise(replace(context, sees_all=sees_all), best=BEST + _SPARE).best
    listed = {
        task: [Offer(task, line, task.intent(line.prediction, report)) for line in best[task.name]]
        for task in enabled_tasks(shared.config)
    }
    named = {_product(offer, report) for task in listed.values() for offer in task} - {""}
    readable = {"", *session().readable_products(named)}
    return {
        task: [*islice((offer for offer in own if _product(offer, report) in readable), BEST)]
        for task, own in listed.items()
    }


def _product(offer: Offer, report: Report) -> str:
    """Name the other product that the suggestion speaks of, if any."""
    product = offer.intent and offer.intent.product
    return product if product and product != report.product else ""
