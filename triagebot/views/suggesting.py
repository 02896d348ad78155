"""Answers reports from files, or stored ones, as if they had just been filed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import structlog
from msgspec.structs import replace

from adapters.exports import Options, read_reports
from adapters.report import Report
from adapters.tracker import Defaults
from triagebot.config.vocabulary import among
from triagebot.errors import UserError
from triagebot.storage.history import History
from triagebot.tasks.registry import suggestion_json
from triagebot.tasks.selection import Context
from triagebot.terminal import progress, to_json
from triagebot.triage import policy
from triagebot.triage.context import AppContext
from triagebot.views.candidates import candidates, heading
from triagebot.views.screen import line, show


def suggest(app: AppContext, sources: Sequence[str], *, top: int, as_json: bool) -> None:
    history = app.history
    asked: dict[str, Report] = {}
    from_files: dict[str, Report] = {}
    for source in sources:
        if Path(source).exists() and not Path(source).is_dir():
            reports = read_reports(Path(source), Options(tracker=app.config.tracker), now=app.now)
            read = {report.id: report for report in (_under_stored_id(r, history) for r in reports)}
            from_files |= read
            asked |= read
        elif stored := app.find(source):
            asked[stored.id] = stored
        else:
            raise UserError(
                f"{source} is neither a file nor a stored report: check it, or run `triagebot sync`"
            )

    if not asked:
        structlog.get_logger().warning("no report to answer", files=list(sources))
        return

    def lookup(id: str) -> Report | None:
        return from_files.get(id) or history.get(id)

    engine, card = app.engine, app.card
    from_files = _with_products(from_files, engine.features.as_filed.values())
    asked |= from_files
    engine.features.add_unstored(list(from_files.values()))
    filed = [report.as_filed() for report in asked.values()]
    suggestions = [*progress(engine.suggest_all(filed, top=top), "Answering", len(filed))]
    stored_ids = asked.keys() - from_files.keys()
    while gone := app.verify(stored_ids.union(*(s.cites for s in suggestions))):
        if private := gone & stored_ids:
            raise UserError(f"{asked[min(private)].name} is restricted or gone")
        engine.refresh()
        suggestions = [
            suggestion if all(map(lookup, suggestion.cites)) else engine.suggest(r, top=top)
            for r, suggestion in zip(filed, suggestions, strict=True)
        ]
    for report, suggestion in zip(filed, suggestions, strict=True):
        roster = app.roster(report.created)
        if as_json:
            citable = policy.citable_by_settings(lookup, app.config, report)
            context = Context(report, suggestion, card, app.config, roster, citable, Defaults())
            print(to_json(suggestion_json(suggestion, policy.plan(context).by_task)))
            continue
        passed_over = policy.passed_over(suggestion, roster)
        grid = candidates(suggestion, card.cutoffs, lookup, roster.people, passed_over, top)
        show(heading(report), grid, "")
    for task, limit in () if as_json else card.limits.items():
        show(line(f"Note on {task}: {limit}", "dim"))


def _under_stored_id(report: Report, history: History) -> Report:
    """A file may know a stored report only by its key, and it would be its own duplicate."""
    stored = history.find(report.id)
    return (
        replace(report, id=stored.id, key=stored.key)
        if stored and stored.key == report.id
        else report
    )


def _with_products(typed: dict[str, Report], stored: Iterable[Report]) -> dict[str, Report]:
    """A component counts only within its product, which people leave out when it is plain."""
    if all(report.product for report in typed.values()):
        return typed
    places = {(report.product, report.component) for report in stored}

    def placed(report: Report) -> Report:
        products = {
            p for p, component in places if component and among(report.component, [component])
        }
        products = products or {product for product, _ in places}
        if report.product or len(products) != 1:
            return report
        return replace(report, product=products.pop())

    return {id: placed(report) for id, report in typed.items()}
