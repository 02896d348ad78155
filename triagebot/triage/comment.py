"""Spells a plan as a comment. All of a line's words go through `Markup.text`."""

import re
from collections.abc import Collection

from adapters.markup import SIGNATURE
from adapters.tracker import Markup
from triagebot.config import Config
from triagebot.formats import percent
from triagebot.tasks.registry import comment_sections
from triagebot.tasks.selection import Line
from triagebot.triage.policy import Plan

_SUMMARY_WIDTH = 100
_REASON_WIDTH = 200
_QUOTATION = re.compile(r'(: [^"]*| )".*')  # a quoted summary, or a reason that quotes words


def render(plan: Plan, config: Config, markup: Markup, *, quoting: bool = True) -> str:
    """Spell the comment. Without `quoting` it holds no report's words, and cites by number only."""
    blocks = []
    for _, section in comment_sections(config):
        lines = [
            _spell(line, markup, quoting) for line in plan.lines if line.section == section.name
        ]
        if lines:
            blocks.append("\n".join([markup.heading(section.heading), *map(markup.bullet, lines)]))
    label = markup.text(config.answer.opt_out_label)
    return "\n\n".join([*blocks, f"{SIGNATURE}, which comments once. Opt-out label: {label}"])


def redact(comment: str, references: Collection[str | None], markup: Markup) -> str:
    """Take the quoted words out of the lines that start with these references.

    A reference of None stands for every line.
    """
    starts = tuple(markup.bullet(f"{name} " if name else "") for name in references)
    return "\n".join(
        _QUOTATION.sub("", line, count=1) if line.startswith(starts) else line
        for line in comment.split("\n")
    )


def _spell(line: Line, markup: Markup, quoting: bool) -> str:
    """A line about another report starts with its reference, which is how `redact` finds it."""
    parts = []
    if other := line.report:
        parts.append(markup.reference(other))
        if quoting:
            parts.append(f'"{markup.text(_shortened(other.summary, _SUMMARY_WIDTH))}"')
    parts.append(markup.text(line.text))
    figure = [] if line.probability is None else [percent(line.probability)]
    if notes := [*figure, *map(markup.text, line.notes)]:
        parts.append(f"({', '.join(notes)})")
    words = " ".join(filter(None, parts)) + markup.text(line.tail)
    if (why := line.why) is None:
        return words
    *others, last = [markup.reference(report) for report in why.reports] or [""]
    cited = f"{', '.join(others)} and {last}" if others else last
    reason = why.text if quoting else why.plain or why.text
    return f"{words}: {markup.text(_shortened(reason, _REASON_WIDTH))} {cited}".rstrip()


def _shortened(words: str, width: int) -> str:
    """Cut before escaping, so that no escape is cut in two."""
    return words if len(words) <= width else words[: width - 3].rstrip() + "..."
