"""Spells a plan as a comment. All of a line's words go through `Markup.text`."""

import re
from collections.abc import Collection

from adapters.markup import SIGNATURE
from adapters.tracker import Markup
from triagebot.config import Config
from triagebot.formats import listed, percent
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
        lines = (line for line in plan.lines if line.section == section.name)
        if items := [_spell(line, section.meaning, markup, quoting) for line in lines]:
            heading, advice = markup.heading(section.heading), section.advice
            block = [heading, *map(markup.bullet, items)] if section.heading else items
            blocks.append("\n".join(block))
            blocks += [advice] if advice else []  # on Jira, a line right below would join the list
    if plan.actions:
        notices = listed([markup.text(action.notice) for action in plan.actions])
        blocks.append(f"The bot is {notices}. Change that if it is wrong.")
    return "\n\n".join([*blocks, _footer(config, markup)])


def redact(comment: str, references: Collection[str | None], markup: Markup) -> str:
    """Take the quoted words out of the lines that start with these references.

    A reference of None stands for every line.
    """
    starts = tuple(markup.bullet(f"{name} " if name else "") for name in references)
    return "\n".join(
        _QUOTATION.sub("", line, count=1) if line.startswith(starts) else line
        for line in comment.split("\n")
    )


def _spell(line: Line, meaning: str, markup: Markup, quoting: bool) -> str:
    """A line about another report starts with its reference, which is how `redact` finds it."""
    parts = []
    if other := line.report:
        parts.append(markup.reference(other))
        if quoting:
            parts.append(f'"{markup.text(_shortened(other.summary, _SUMMARY_WIDTH))}"')
    parts.append(markup.text(line.text))
    figure = [] if line.probability is None else [f"{percent(line.probability)} {meaning}".strip()]
    if notes := [*figure, *map(markup.text, line.notes)]:
        parts.append(f"({', '.join(notes)})")
    words = " ".join(filter(None, parts)) + markup.text(line.tail)
    if (why := line.why) is None:
        return words
    cited = listed([markup.reference(report) for report in why.reports])
    reason = (not quoting and why.plain) or why.public or why.text
    return f"{words}: {markup.text(_shortened(reason, _REASON_WIDTH))} {cited}".rstrip()


def _footer(config: Config, markup: Markup) -> str:
    """It is one line that starts with the signature, by which the bot knows its comments."""
    label = markup.text(config.tracker.label_term.format(config.answer.opt_out_label))
    about = f" About it: {config.answer.about_url}" if config.answer.about_url else ""
    return f"{SIGNATURE}, which comments once and skips reports with the {label}.{about}"


def _shortened(words: str, width: int) -> str:
    """Cut before escaping, so that no escape is cut in two."""
    return words if len(words) <= width else words[: width - 3].rstrip() + "..."
