"""The levels and resolutions in the history that the vocabulary does not know."""

from collections import Counter
from collections.abc import Iterable

from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary

_MOST_NAMED = 8


def unknown_words(reports: Iterable[Report], vocabulary: Vocabulary) -> dict[str, str]:
    """Map "levels" and "resolutions" to a line with the words, their counts and the setting."""
    levels: Counter[str] = Counter()
    resolutions: Counter[str] = Counter()
    for report in reports:
        levels[report.severity or ""] += 1
        resolutions[report.resolution or ""] += 1
    lines = {}
    if named := _named({n: c for n, c in levels.items() if not vocabulary.knows_level(n)}):
        lines["levels"] = (
            f"off the scale: {named}. Order all levels, most severe first, in vocabulary.severities"
        )
    if named := _named(
        {n: c for n, c in resolutions.items() if not vocabulary.knows_resolution(n)}
    ):
        lines["resolutions"] = (
            f"counted as no fix: {named}. Add each to vocabulary.fixed, vocabulary.duplicate or"
            " vocabulary.not_fixed"
        )
    return lines


def _named(counts: dict[str, int]) -> str:
    named = [f"{name[:60]!r} ({n:,})" for name, n in Counter(counts).most_common(_MOST_NAMED)]
    more = len(counts) - len(named)
    return ", ".join(named) + (f" and {more:,} more" if more else "")
