"""A suggestion laid out for a person: each candidate, its probability and its evidence."""

from collections.abc import Callable, Collection, Iterable, Iterator

from rich.table import Table
from rich.text import Text

from adapters.report import Person, Report
from triagebot.card import Claim
from triagebot.desk.screen import line, person, stack, table
from triagebot.suggestion import Duplicate, Fixer, Reason, Suggestion
from triagebot.triage.comment import percent
from triagebot.triage.policy import Lookup

_Row = tuple[Claim | None, float, Text]


def heading(report: Report) -> Text:
    return line(report.name, "bold cyan") + "  " + line(report.summary, "bold")


def fixer_title(name: str, known: Person | None, why_not: str | None) -> Text:
    title = line(person(known.display_name if known else None, name))
    return title + "  " + line(f"passed over: {why_not}", "yellow") if why_not else title


def standing(report: Report) -> str:
    if report.resolution and report.resolved:
        return f"{report.resolution.lower()}, {report.resolved:%Y-%m-%d}"
    return (report.resolution or report.status or "open").lower()


def evidence(reasons: Iterable[Reason], lookup: Lookup) -> str:
    """The reasons in words, without those that rest on a report that has since been purged."""
    phrases = []
    for reason in reasons:
        names = [report.name for report in map(lookup, reason.reports) if report]
        if len(names) == len(reason.reports):
            phrases.append(f"{reason.text} {', '.join(names)}".strip())
    return "; ".join(phrases)


def candidates(
    suggestion: Suggestion,
    calibrated: Collection[Claim],
    lookup: Lookup,
    fixer_label: Callable[[str], Text],
    top: int,
    said: Collection[str] = (),
) -> Table:
    """The first `top`, and any in `said`. Only `calibrated` claims come with their probability."""
    duplicates = (d for n, d in enumerate(suggestion.duplicates) if n < top or d.id in said)
    fixers = (f for n, f in enumerate(suggestion.fixers) if n < top or f.name in said)
    grid = table("", "", "")
    grid.columns[0].no_wrap = grid.columns[1].no_wrap = True
    grid.columns[1].justify = "right"
    sections = {
        "Duplicates": list(_duplicates(duplicates, lookup)),
        "Severity": list(_severity(suggestion, lookup)),
        "Fixers": list(_fixers(fixers, fixer_label, lookup)),
    }
    for title, rows in sections.items():
        if not rows:
            grid.add_row(line(title, "bold"), "", line("no candidate", "dim"))
        for n, (claim, probability, words) in enumerate(rows):
            figure = percent(probability) if claim in calibrated else ""
            grid.add_row(line("" if n else title, "bold"), line(figure, "green"), words)
    return grid


def _duplicates(duplicates: Iterable[Duplicate], lookup: Lookup) -> Iterator[_Row]:
    for duplicate in duplicates:
        if other := lookup(duplicate.id):
            title = line(other.name, "cyan") + " " + line(f"{other.summary} ({standing(other)})")
            yield "duplicate", duplicate.probability, _with_why(title, duplicate.reasons, lookup)


def _severity(suggestion: Suggestion, lookup: Lookup) -> Iterator[_Row]:
    if (severity := suggestion.severity) and (hint := severity.hint):
        claim: Claim = "raise" if hint.upwards else "lower"
        title = line(f"{claim} to {hint.level}")
        yield claim, hint.probability, _with_why(title, hint.reasons, lookup)
    elif severity:
        yield None, 0, _with_why(line(severity.level), severity.reasons, lookup)


def _fixers(
    fixers: Iterable[Fixer], label: Callable[[str], Text], lookup: Lookup
) -> Iterator[_Row]:
    for fixer in fixers:
        yield "assignee", fixer.probability, _with_why(label(fixer.name), fixer.reasons, lookup)


def _with_why(title: Text, reasons: Iterable[Reason], lookup: Lookup) -> Text:
    return stack(title, line(evidence(reasons, lookup), "dim"))
