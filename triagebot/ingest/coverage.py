"""What the history offers each of the three questions, and what it lacks."""

from collections import Counter

from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary
from triagebot.storage.history import History

_MOST_JUDGED = 30_000  # so that a small import into a large history stays quick
# For each question: what it learns from, and the fields to export where there is none of that.
_NEEDS = {
    "duplicates": ("linked duplicates", "the resolution, its time and the duplicate links"),
    "severity": ("reports with a severity", "the severity (on Jira, the priority)"),
    "fixers": ("fixes with an assignee", "the resolution, its time and the assignee"),
}


def coverage(history: History, vocabulary: Vocabulary) -> str:
    counts: Counter[tuple[str, str]] = Counter()
    for report in history.each(newest=_MOST_JUDGED):
        counts.update([fact for fact, holds in _facts(report, vocabulary).items() if holds])
    lines = [f"Reports in the history: {len(history):,}"]
    if len(history) > _MOST_JUDGED:
        lines[0] += f". Of the newest {_MOST_JUDGED:,}:"
    for question, (examples, fields) in _NEEDS.items():
        usable = counts.pop((question, "usable"), 0)
        have = f"{examples}: {usable:,}" if usable else f"no {examples}, so export {fields}"
        gaps = [f"{gap}: {n:,}" for (of, gap), n in sorted(counts.items()) if of == question]
        lines.append(f"{question:<12}{'; '.join([have, *gaps])}")
    return "\n  ".join(lines)


def _facts(report: Report, vocabulary: Vocabulary) -> dict[tuple[str, str], object]:
    fixed = vocabulary.is_fixed(report.resolution)
    duplicate = vocabulary.is_duplicate(report.resolution)
    unset = vocabulary.is_unset(report.severity)
    ranked = vocabulary.rank(report.severity) is not None
    return {
        ("duplicates", "usable"): report.duplicate_of and report.resolved,
        ("duplicates", "without a link"): duplicate and not report.duplicate_of,
        ("duplicates", "without a closing time"): report.duplicate_of and not report.resolved,
        ("duplicates", "reports without a description"): not report.description,
        ("severity", "usable"): ranked,
        ("severity", "without one"): unset,
        ("severity", "outside vocabulary.severities"): not (ranked or unset),
        ("severity", "without a change history"): report.history is None,
        ("fixers", "usable"): fixed and report.assignee and report.resolved,
        ("fixers", "without an assignee"): fixed and not report.assignee,
        ("fixers", "without a closing time"): fixed and not report.resolved,
        ("fixers", "reports without a component"): not report.component,
    }
