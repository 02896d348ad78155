"""What the history offers each task, and what it lacks."""

from collections import Counter

from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary
from triagebot.storage.history import History
from triagebot.tasks.interface import Requirement
from triagebot.tasks.registry import TASKS
from triagebot.views.unknown_words import unknown_words

MOST_JUDGED = 30_000  # so that a small import into a large history stays quick
_NOUNS = {
    "resolved": "a closing time",
    "duplicate_of": "a duplicate link",
    "assignee": "an assignee",
}


def coverage(history: History, vocabulary: Vocabulary) -> str:
    counts: dict[str, Counter[str]] = {name: Counter() for name in TASKS}
    absent = set(Report.__struct_fields__)
    for report in history.each(newest=MOST_JUDGED):
        absent = {field for field in absent if not getattr(report, field)}
        for name, task in TASKS.items():
            counts[name].update(
                f for f, holds in task.coverage(report, vocabulary).items() if holds
            )
    lines = [f"Reports in the history: {len(history):,}"]
    if len(history) > MOST_JUDGED:
        lines[0] += f". Of the newest {MOST_JUDGED:,}:"
    for name, task in TASKS.items():
        if needs := task.requirement:
            usable = counts[name].pop("usable", 0)
            gaps = [f"{gap}: {count:,}" for gap, count in sorted(counts[name].items())]
            have = f"{needs.examples}: {usable:,}" if usable else _lacking(needs, absent)
            lines.append(f"{name:<12}{'; '.join([have, *gaps])}")
    unknown = unknown_words(history.each(newest=MOST_JUDGED), vocabulary)
    lines += [f"{subject:<12}{line}" for subject, line in unknown.items()]
    return "\n  ".join(lines)


def _lacking(needs: Requirement, absent: set[str]) -> str:
    """Blame only the fields that no report has."""
    nouns = [_NOUNS.get(field, f"a {field}") for field in needs.fields if field in absent]
    if not nouns:
        return f"no usable {needs.examples}"
    line = f"no {needs.examples}, since no report has {' or '.join(nouns)}"
    if "severity" in absent.intersection(needs.fields) and "priority" not in absent:
        line += ' (to use the priority, set tracker.severity_field = "priority" and import again)'
    return line
