"""Why the bot said what it did about a report, or nothing."""

from collections.abc import Iterator

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from adapters.report import Report
from triagebot.desk.candidates import candidates, fixer_title, heading
from triagebot.desk.desk import Desk
from triagebot.desk.screen import line, table
from triagebot.desk.times import stamp
from triagebot.storage.ledger.decisions import Decision, State, mentioned
from triagebot.storage.ledger.writes import Write
from triagebot.terminal import printable
from triagebot.triage import rules
from triagebot.triage.edits import describe

_TOP = 3
_VERDICTS: dict[State, str] = {
    "waiting": "Waiting",
    "answered": "Answered",
    "dry": "Answered in a dry run, so nothing was written",
    "quiet": "Stayed quiet",
    "skipped": "Not answered",
    "set aside": "Set aside",
}


def explain(desk: Desk, id: str) -> Group:
    """It tells what is on record, so a later model or config does not change the answer."""
    decision = desk.ledger.decisions.get(id)
    desk.verify({id, *mentioned(decision.suggestion if decision else None)})
    report, decision = desk.history.get(id), desk.ledger.decisions.get(id)
    if decision and not report:  # the ledger keeps the words of a hidden product's reports
        decision = replace(decision, suggestion=None, comment=None)
    elif decision and not all(map(desk.history.get, mentioned(decision.suggestion))):
        decision = replace(decision, comment=None)
    parts: list[RenderableType] = [heading(report) if report else line(id, "bold cyan")]
    if decision:
        parts += _decision(desk, decision)
    elif report:
        parts.append(line(f"Not answered: {_why_unseen(desk, report)}."))
    if report and not (decision and decision.suggestion):
        parts.append(line(f"No model was asked. To ask now: triagebot suggest {report.name}"))
    if writes := desk.ledger.writes.of(id):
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


def _decision(desk: Desk, decision: Decision) -> Iterator[RenderableType]:
    yield line(f"{verdict(decision)} ({stamp(decision.time)}).")
    if decision.retry and decision.retry > desk.now:
        yield line(f"The bot looks at it again at {stamp(decision.retry)}.")
    if suggestion := decision.suggestion:
        shown = decision.shown
        said = {*shown.likely, *shown.similar, *shown.fixers}
        people = desk.history.people()

        def title(name: str) -> Text:
            return fixer_title(name, people.get(name), decision.passed_over.get(name))

        grid = candidates(suggestion, decision.calibrated, desk.history.get, title, _TOP, said)
        yield from _section(f"Candidates of model {suggestion.model}", grid)
    if decision.left_out:
        rows = table("", "")
        for section, why in decision.left_out.items():
            rows.add_row(line(section.capitalize(), "bold"), line(why))
        yield from _section("Left out", rows)
    if decision.suggestion and decision.state in ("answered", "dry"):
        yield from _section("Comment", comment_of(decision))
    if decision.state == "dry" and decision.edits:
        edits = (line(describe(edit)) for edit in decision.edits)
        yield from _section("It would also", Group(*edits))


def _why_unseen(desk: Desk, report: Report) -> str:
    config, history = desk.config, desk.history
    why = rules.why_not_due(report, config) or rules.why_not_new(
        report, config, history.own_accounts(), history.people()
    )
    if why:
        return why
    if config.answer_from is None:
        return "no run has come to it; without answer_from, a dry run takes only the newest reports"
    return "the bot has not polled since it was stored"


def _write(write: Write) -> str:
    what = describe(write.edit) if write.edit else write.kind
    details = "; ".join(filter(None, (write.state, write.note, write.reason)))
    return f"{what} ({details})"


def _section(title: str, body: RenderableType) -> Iterator[RenderableType]:
    yield Text()
    yield line(title, "bold underline")
    yield Padding(body, (0, 0, 0, 2), expand=False)
