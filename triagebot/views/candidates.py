"""A suggestion laid out for a person: each candidate, its probability and its evidence."""

from collections.abc import Collection, Iterable, Mapping

from rich.table import Table
from rich.text import Text

from adapters.report import Person, Report
from triagebot.formats import percent
from triagebot.storage.predictions import Prediction, Reason, Suggestion
from triagebot.tasks.registry import TASKS
from triagebot.tasks.selection import Lookup
from triagebot.triage.advice import standing
from triagebot.views.screen import line, stack, table


def heading(report: Report) -> Text:
    return line(report.name, "bold cyan") + "  " + line(report.summary, "bold")


def evidence(reasons: Iterable[Reason], lookup: Lookup) -> str:
    """Put the reasons in words, without those that rest on a report that is no longer there."""
    phrases = []
    for reason in reasons:
        names = [report.name for report in map(lookup, reason.reports) if report]
        if len(names) == len(reason.reports):
            phrases.append(f"{reason.text} {', '.join(names)}".strip())
    return "; ".join(phrases)


def candidates(
    suggestion: Suggestion,
    calibrated: Collection[str],
    lookup: Lookup,
    people: Mapping[str, Person],
    passed_over: Mapping[str, str],
    top: int,
    said: Collection[str] = (),
) -> Table:
    """List each task's first `top`, and any value in `said`. `calibrated` kinds get a figure."""
    grid = table("", "", "")
    grid.columns[0].no_wrap = grid.columns[1].no_wrap = True
    grid.columns[1].justify = "right"
    for name, task in TASKS.items():
        title = line(task.title, "bold")
        ranked = [p for p in task.listed(suggestion.of(name)) if not p.report or lookup(p.report)]
        if not ranked:
            grid.add_row(title, "", line("no candidate", "dim"))
        for n, prediction in enumerate(ranked):
            if n < top or prediction.value in said:
                figure = percent(prediction.probability) if prediction.kind in calibrated else ""
                words = _title(prediction, task.describe(prediction, people), lookup)
                if why := passed_over.get(prediction.value):
                    words += Text("  ") + line(f"passed over: {why}", "yellow")
                reasons = line(evidence(prediction.reasons, lookup), "dim")
                grid.add_row("" if n else title, line(figure, "green"), stack(words, reasons))
    return grid


def _title(prediction: Prediction, words: str, lookup: Lookup) -> Text:
    if other := lookup(prediction.report) if prediction.report else None:
        return line(other.name, "cyan") + " " + line(f"{other.summary} ({standing(other)}) {words}")
    return line(words)
