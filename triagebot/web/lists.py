"""The Inbox, Groups and Stale views: a list beside the selected entry."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from flask import Blueprint, render_template, request

from adapters.report import Report
from triagebot.formats import percent
from triagebot.service.records import LAST_POLL
from triagebot.tasks.selection import Line
from triagebot.triage.groups import Group, group
from triagebot.web.open_reports import Item
from triagebot.web.site import session, site

routes = Blueprint("lists", __name__)

_ROWS = 100
_DAY = timedelta(days=1)
AGES: dict[str, tuple[str, Callable[[timedelta], bool]]] = {
    "day": ("Last 24 hours", lambda age: age <= _DAY),
    "week": ("Last 7 days", lambda age: age <= 7 * _DAY),
    "month": ("Last 30 days", lambda age: age <= 30 * _DAY),
    "older": ("Older", lambda age: age > 30 * _DAY),
}


@dataclass(frozen=True)
class Row:
    """One entry of a list. `kind` and `id` name its panel."""

    kind: str  # "id" for a report, or "group"
    id: str
    name: str
    summary: str
    created: datetime
    detail: str
    badges: Sequence[str] = ()


@routes.get("/")
def inbox() -> str:
    everything = site().reports.items()
    bursts = [found for found in visible_groups(everything) if found.burst]
    seen = _visible([item for item in everything if item.awaits_triage and _is_awake(item)])
    items = _sorted(_matching(seen))
    waiting = {item.report.id for item in items}
    bursts = [b for b in bursts if sum(member.id in waiting for member in b.reports) > 1]
    in_bursts = {member.id for burst in bursts for member in burst.reports}
    alone = [item for item in items if item.report.id not in in_bursts]
    shown = alone[: _limit()]
    visible = session().visible({id for item in shown for x in _urgent(item) for id in _about(x)})
    rows = [
        *map(_group_row, bursts),
        *(_row(item.report, _facts(item.report), _badges(item, visible)) for item in shown),
    ]
    return _page("inbox", rows, len(items), len(alone) - len(shown), seen, everything)


@routes.get("/groups")
def groups() -> str:
    everything = site().reports.items()
    found = visible_groups(everything)
    members = {member.id for one in found for member in one.reports}
    seen = [item for item in everything if item.report.id in members]
    wanted = {item.report.id for item in _matching(seen)}
    found = [one for one in found if any(member.id in wanted for member in one.reports)]
    rows = [*map(_group_row, found[: _limit()])]
    return _page("groups", rows, len(found), len(found) - len(rows), seen, everything)


@routes.get("/stale")
def stale() -> str:
    everything = site().reports.items()
    seen = _visible([item for item in everything if item.stale and _is_awake(item)])
    items = sorted(_matching(seen), key=lambda item: item.report.created, reverse=True)
    people = site().stores.history.people()

    def holder(item: Item) -> str:
        name = item.report.assignee or ""
        return f"{(name in people and people[name].display_name) or name}: {item.stale}"

    rows = [_row(item.report, holder(item)) for item in items[: _limit()]]
    return _page("stale", rows, len(items), len(items) - len(rows), seen, everything)


def groups_among(items: Iterable[Item], among: set[str] | None = None) -> list[Group]:
    shared = site()
    items = [item for item in items if among is None or item.report.id in among]
    reports = {item.report.id: item.report for item in items}
    ties = {item.report.id: item.ties for item in items if item.ties}
    card = shared.reports.card
    return group(reports, ties, card, shared.url, shared.clock()) if card else []


def visible_groups(items: Sequence[Item]) -> list[Group]:
    """Group only what this person sees, so that no hidden report joins two or adds to a count."""
    tied = {id for i in items for tie in i.ties for id in (i.report.id, tie.report) if id}
    return groups_among(items, session().visible(tied))


def _page(
    view: str, rows: list[Row], total: int, more: int, seen: list[Item], everything: list[Item]
) -> str:
    product = request.args.get("product")
    reports = [item.report for item in seen]
    return render_template(
        "list.html",
        view=view,
        rows=rows,
        total=total,
        more=more,
        limit=_limit() + 4 * _ROWS,
        filtered=any(request.args.get(name) for name in ("q", "product", "component", "age")),
        products=sorted({r.product for r in reports if r.product}),
        components=sorted({r.component or "" for r in reports if product in ("", None, r.product)}),
        ages={name: title for name, (title, _) in AGES.items()},
        working=bool(site().reports.card) and not all(item.is_answered for item in everything),
        poll=LAST_POLL.read(site().stores.ledger),
    )


def _visible(items: list[Item]) -> list[Item]:
    session().listed = ids = [item.report.id for item in items]
    visible = session().visible(ids)
    return [item for item in items if item.report.id in visible]


def _is_awake(item: Item) -> bool:
    return item.snoozed_until is None or item.snoozed_until <= site().clock()


def _matching(items: list[Item]) -> list[Item]:
    now, asked = site().clock(), request.args
    for field in "product", "component":
        if wanted := asked.get(field):
            items = [item for item in items if getattr(item.report, field) == wanted]
    if age := AGES.get(asked.get("age", "")):
        items = [item for item in items if age[1](now - item.report.created)]
    if words := asked.get("q", "").casefold().split():
        items = [item for item in items if all(map(_text(item.report).__contains__, words))]
    return items


def _text(report: Report) -> str:
    parts = report.name, report.summary, report.reporter, report.assignee, report.description
    return " ".join(filter(None, parts)).casefold()


def _sorted(items: list[Item]) -> list[Item]:
    order = request.args.get("sort")
    items = sorted(items, key=lambda item: item.report.created, reverse=order != "oldest")
    if order not in ("oldest", "newest"):  # one that is not answered yet is new, and comes first
        items.sort(key=lambda item: [*item.advice.urgency.values()] if item.advice else [])
    return items


def _limit() -> int:
    return max(1, request.args.get("rows", _ROWS, type=int))


def _urgent(item: Item) -> list[Line]:
    """Return each task's first line, if that stands out."""
    tasks = item.advice.sure.values() if item.advice else ()
    return [lines[0] for lines in tasks if lines and lines[0].urgent]


def _about(line: Line) -> set[str]:
    return {line.report.id} if line.report else set()


def _badges(item: Item, visible: set[str]) -> list[str]:
    def badge(line: Line) -> str:
        figure = line.probability is not None and percent(line.probability)
        parts = line.label or line.text, line.report and line.report.name, figure
        return " ".join(part for part in parts if part)

    return [badge(line) for line in _urgent(item) if _about(line) <= visible]


def _facts(report: Report) -> str:
    return " · ".join(filter(None, (report.severity, report.component, report.product)))


def _row(report: Report, detail: str, badges: Sequence[str] = ()) -> Row:
    return Row("id", report.id, report.name, report.summary, report.created, detail, badges)


def _group_row(found: Group) -> Row:
    first, count = found.reports[0], len(found.reports)
    badges = [f"Burst of {found.burst:,}"] if found.burst else []
    created = found.since or first.created
    return Row("group", first.id, first.name, first.summary, created, f"{count:,} reports", badges)
