"""What the page's script loads beside the list: a report, a group, and the values to pick from."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from flask import Blueprint, render_template, request
from werkzeug.exceptions import NotFound

from adapters.report import Report
from adapters.tracker import ReadsFollowUps
from triagebot.formats import person
from triagebot.tasks.registry import TASKS
from triagebot.triage.conflicts import version
from triagebot.web.highlight import marked, shared_stems
from triagebot.web.lists import visible_groups
from triagebot.web.offers import offers, visible_report
from triagebot.web.site import session, site

routes = Blueprint("panels", __name__)

_CHOICES = 30


@routes.get("/panel")
def panel() -> str:
    if "group" in request.args:
        return _group(request.args["group"])
    report = visible_report(request.args.get("id", ""))
    config, people = site().config, site().stores.history.people()
    drafts = (task.draft(report, config) for task in TASKS.values() if task.verb == "ask")
    return render_template(
        "panel_report.html",
        report=report,
        version=version(report, session().person.name),
        offers=offers(report),
        draft=next(drafts, ""),
        named=lambda name: (name in people and people[name].display_name) or name,
        has_follow_ups=any(comment.author == report.reporter for comment in report.comments),
    )


@routes.get("/compare")
def compare() -> str:
    ours, theirs = (visible_report(request.args.get(name, "")) for name in ("id", "other"))
    mark = partial(marked, stems=shared_stems(ours, theirs))
    return render_template("compare.html", reports=(ours, theirs), mark=mark)


@routes.get("/follow-ups")
def follow_ups() -> str:
    """These are read from the tracker as this person, and never stored."""
    report, tracker = visible_report(request.args.get("id", "")), session().triager.tracker
    texts = tracker.follow_ups(report) if isinstance(tracker, ReadsFollowUps) else []
    return render_template("follow_ups.html", texts=texts)


@routes.get("/choices")
def choices() -> list[dict[str, str | None]]:
    report, typed = visible_report(request.args.get("id", "")), request.args.get("q", "").strip()
    found = _choices(report, request.args.get("verb", ""), typed)
    return [
        dict(zip(("label", "value", "product"), c, strict=False)) for c in islice(found, _CHOICES)
    ]


def _choices(report: Report, verb: str, typed: str) -> Iterator[tuple[str | None, ...]]:
    triager, words = session().triager, typed.casefold().split()

    def matches(text: str) -> bool:
        return all(word in text.casefold() for word in words)

    if verb == "severity":
        yield from (
            (level, level) for level in triager.choices(report).severities if matches(level)
        )
    elif verb == "move":
        places = sorted(triager.choices(report).places, key=lambda p: p.product != report.product)
        for place in places:
            if matches(label := " / ".join(filter(None, (place.product, place.component)))):
                yield label, place.component or "", place.product
    elif verb == "assign":
        found = triager.find_people(report, typed) if typed else [session().person]
        yield from ((person(p.display_name, p.name), p.name) for p in found)
    elif verb == "duplicate" and typed:
        exact = site().stores.history.find(typed.removeprefix("#").upper())
        alike = [i.report for i in site().reports.items() if matches(i.report.summary)][-_CHOICES:]
        others = {r.id: r for r in (exact, *reversed(alike)) if r and r.id != report.id}
        visible = session().visible(others)
        yield from ((f"{r.name} {r.summary}", id) for id, r in others.items() if id in visible)


def _group(id: str) -> str:
    items = site().reports.items()
    for found in visible_groups(items):
        if id in (ids := {member.id for member in found.reports}):
            reports = {item.report.id: item.report for item in items if item.report.id in ids}
            return render_template(
                "panel_group.html",
                group=found,
                reports=reports,
                version=partial(version, reader=session().person.name),
            )
    raise NotFound("These reports are no longer a group.")
