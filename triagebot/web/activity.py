"""The Report view."""

from datetime import UTC, date, datetime, time, timedelta

from flask import Blueprint, render_template, request

from triagebot.errors import UserError
from triagebot.evaluation.activity import activity
from triagebot.web.site import session, site

routes = Blueprint("activity", __name__)

_USUAL_SPAN = timedelta(days=29)


@routes.get("/report")
def report() -> str:
    shared, now = site(), site().clock()
    last = _day("until", now.astimezone(UTC).date())
    first = _day("since", last - _USUAL_SPAN)
    history, product = shared.stores.history, request.args.get("product") or None
    start, end = (datetime.combine(day, time(), UTC) for day in (first, last + timedelta(days=1)))
    parts = shared.config, history, shared.stores.ledger, start, end, product
    return render_template(
        "report.html",
        found=(found := activity(*parts, visible=session().visible)),
        wait=found.median_hours is not None and timedelta(hours=found.median_hours),
        first=first,
        last=last,
        products=sorted(session().readable_products([*filter(None, history.products())])),
    )


def _day(name: str, default: date) -> date:
    typed = request.args.get(name)
    if not typed:
        return default
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        day = date.min
    if not 1970 <= day.year <= 2999:
        raise UserError(f'"{typed}" is not a date: write it as {default}')
    return day
