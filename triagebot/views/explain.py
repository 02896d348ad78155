"""Why the bot said what it did about a report, or nothing."""

from collections.abc import Iterator

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from adapters.report import Report
from triagebot.formats import stamp
from triagebot.storage.ledger.decisions import Decision, State
from triagebot.storage.ledger.writes import Write
from triagebot.storage.predictions import Suggestion
from triagebot.terminal import printable
from triagebot.triage import rules
from triagebot.triage.context import AppContext
from triagebot.views.candidates import candidates, heading
from triagebot.views.screen import line, table

_TOP = 3
_VERDICTS: dict[State, str] = {
    "waiting": "Waiting",
    "answered": "Answered",
    "dry": "Answered in a dry run, so nothing was written",
    "quiet": "Stayed quiet",
    "skipped": "Not answered",
    "set aside": "Set aside",
}


def explain(app: AppContext, id: str) -> Group:
    """It tells what is on record, so a later model or config does not change the answer."""
    app.verify({id, *_suggestion(app, app.ledger.decisions.get(id)).cites})
    report, decision = app.history.get(id), app.ledger.decisions.get(id)
    if decision and not report:  # the ledger keeps the words of a hidden product's reports
        decision = replace(decision, predictions=None, comment=None)
    elif decision and any(id in app.history.withheld for id in _suggestion(app, decision).cites):
        decision = replace(decision, comment=None)
    parts: list[RenderableType] = [heading(report) if report else line(id, "bold cyan")]
    if decision:
        parts += _decision(app, decision)
    elif report:
        parts.append(line(f"Not answered: {_why_unseen(app, report)}."))
    if report and not (decision and decision.predictions):
        parts.append(line(f"No model was asked. To ask now: triagebot suggest {report.name}"))
    if writes := app.ledger.writes.of(id):
        rows = table("", "")
        rows.columns[0].no_wrap = True
        for write in writes:
            rows.add_row(stamp(write.time), line(_write(write)))
        parts += _section("Writes to the tracker", rows)
    return Group(*parts)


def comment_of(decision: Decision) -> Group:
    comment = printable(
        decision.comment or "(Not shown: it quoted a report that is no longer public.)"
    )
    return Group(*map(_with_hanging_indent, comment.split("\n")))


def _with_hanging_indent(row: str) -> RenderableType:
    bullet, _, words = row.partition(" ")
    if bullet not in ("-", "*"):
        return Text(row)
    item = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    item.add_row(Text(bullet), Text(words))
    return item


def verdict(decision: Decision) -> str:
    return _VERDICTS[decision.state] + (f": {decision.why}" if decision.why else "")


def _decision(app: AppContext, decision: Decision) -> Iterator[RenderableType]:
    yield line(f"{verdict(decision)} ({stamp(decision.time)}).")
    if decision.retry and decision.retry > app.now:
        yield line(f"The bot looks at it again at {stamp(decision.retry)}.")
    if decision.predictions:
        suggestion, history = _suggestion(app, decision), app.history
        said = {prediction.value for shown in decision.shown.values() for prediction in shown}
        grid = candidates(
            suggestion,
            decision.calibrated,
            history.get,
            history.people(),
            decision.passed_over,
            _TOP,
            said,
        )
        yield from _section(f"Candidates of model {suggestion.model}", grid)
    if decision.left_out:
        rows = table("", "")
        for section, why in decision.left_out.items():
            rows.add_row(line(section.replace("_", " ").capitalize(), "bold"), line(why))
        yield from _section("Left out", rows)
    if decision.predictions and decision.state in ("answered", "dry"):
        yield from _section("Comment", comment_of(decision))
    if decision.state == "dry" and decision.edits:
        edits = (line(str(edit)) for edit in decision.edits)
        yield from _section("It would also", Group(*edits))


def _suggestion(app: AppContext, decision: Decision | None) -> Suggestion:
    number = decision.predictions if decision else None
    return app.ledger.predictions.get(number) if number else Suggestion("")


def _why_unseen(app: AppContext, report: Report) -> str:
    config, history = app.config, app.history
    known = rules.Participants.of(history)
    why = rules.why_not_due(report, config) or rules.why_no_comment(report, config, known)
    if why:
        return why
    if config.answer_from is None:
        return "no run has come to it; without answer_from, a dry run takes only the newest reports"
    return "the bot has not polled since it was stored"


def _write(write: Write) -> str:
    what = str(write.edit) if write.edit else write.kind
    what += f" by {write.who}" if write.who else ""
    details = "; ".join(filter(None, (write.state, write.note, write.reason)))
    return f"{what} ({details})"


def _section(title: str, body: RenderableType) -> Iterator[RenderableType]:
    yield Text()
    yield line(title, "bold underline")
    yield Padding(body, (0, 0, 0, 2), expand=False)
