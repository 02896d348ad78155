"""What the history offers each task, and what it lacks."""

from collections import Counter

from triagebot.config.vocabulary import Vocabulary
from triagebot.storage.history import History
from triagebot.tasks.registry import TASKS
from triagebot.views.unknown_words import unknown_words

MOST_JUDGED = 30_000  # so that a small import into a large history stays quick


def coverage(history: History, vocabulary: Vocabulary) -> str:
    counts: dict[str, Counter[str]] = {name: Counter() for name in TASKS}
    for report in history.each(newest=MOST_JUDGED):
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
            lacking = f"no {needs.examples}, so export {needs.fields}"
            gaps = [f"{gap}: {count:,}" for gap, count in sorted(counts[name].items())]
            have = f"{needs.examples}: {usable:,}" if usable else lacking
            lines.append(f"{name:<12}{'; '.join([have, *gaps])}")
    unknown = unknown_words(history.each(newest=MOST_JUDGED), vocabulary)
    lines += [f"{subject:<12}{line}" for subject, line in unknown.items()]
    return "\n  ".join(lines)
