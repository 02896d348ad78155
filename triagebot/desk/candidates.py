"""A suggestion laid out for a person: each candidate, its probability and its evidence."""

from collections.abc import Callable, Iterable, Iterator

from rich.table import Table
from rich.text import Text

from adapters.report import Report
from triagebot.card import Claim, ModelCard
from triagebot.desk.screen import line, stack, table
from triagebot.suggestion import Reason, Suggestion

Lookup = Callable[[str], Report | None]
_Row = tuple[Claim | None, float, Text]


def percent(probability: float) -> str:
    """Never 0% or 100%: the models are not that sure of anything."""
    if probability < 0.01:
        return "<1%"
    return f"{min(probability, 0.99):.0%}"


def heading(report: Report) -> Text:
    return line(report.name, "bold cyan") + "  " + line(report.summary, "bold")


def evidence(reasons: Iterable[Reason], lookup: Lookup) -> str:
    """The reasons in words, without those that rest on a report that has since been purged."""
    phrases = []
    for reason in reasons:
        names = [report.name for report in map(lookup, reason.reports) if report]
        if len(names) == len(reason.reports):
            phrases.append(f"{reason.text} {', '.join(names)}".strip())
    return "; ".join(phrases)


def candidates(suggestion: Suggestion, card: ModelCard | None, lookup: Lookup, top: int) -> Table:
    """A probability is shown only where `card` says that it is calibrated."""
    grid = table("", "", "")
    grid.columns[0].no_wrap = grid.columns[1].no_wrap = True
    grid.columns[1].justify = "right"
    sections = {
        "Duplicates": list(_duplicates(suggestion, lookup))[:top],
        "Severity": list(_severity(suggestion, lookup)),
        "Fixers": list(_fixers(suggestion, lookup))[:top],
    }
    for title, rows in sections.items():
        if not rows:
            grid.add_row(line(title, "bold"), "", line("no candidate", "dim"))
        for n, (claim, probability, words) in enumerate(rows):
            figure = percent(probability) if claim and card and card.calibrated(claim) else ""
            grid.add_row(line("" if n else title, "bold"), line(figure, "green"), words)
    return grid


def _duplicates(suggestion: Suggestion, lookup: Lookup) -> Iterator[_Row]:
    for duplicate in suggestion.duplicates:
        if other := lookup(duplicate.id):
            state = other.resolution or other.status or "open"
            title = line(other.name, "cyan") + " " + line(f"{other.summary} ({state})")
            yield "duplicate", duplicate.probability, _with_why(title, duplicate.reasons, lookup)


def _severity(suggestion: Suggestion, lookup: Lookup) -> Iterator[_Row]:
    if (severity := suggestion.severity) and (hint := severity.hint):
        claim: Claim = "raise" if hint.upwards else "lower"
        title = line(f"{claim} to {hint.level}")
        yield claim, hint.probability, _with_why(title, hint.reasons, lookup)
    elif severity:
        yield None, 0, _with_why(line(severity.level), severity.reasons, lookup)


def _fixers(suggestion: Suggestion, lookup: Lookup) -> Iterator[_Row]:
    for fixer in suggestion.fixers:
        yield "assignee", fixer.probability, _with_why(line(fixer.name), fixer.reasons, lookup)


def _with_why(title: Text, reasons: Iterable[Reason], lookup: Lookup) -> Text:
    return stack(title, line(evidence(reasons, lookup), "dim"))
