"""Spells a plan as a comment. All words but the bot's own go through `Markup.text`."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from adapters.markup import SIGNATURE
from adapters.tracker import Markup
from triagebot.config import Config

if TYPE_CHECKING:
    from triagebot.triage.policy import Candidate, Level, Match, Plan, Why

_SUMMARY_WIDTH = 100
_REASON_WIDTH = 200
_QUOTATION = re.compile(r'(: [^"]*| )".*')  # a quoted summary, or a reason that quotes words


def render(plan: Plan, config: Config, markup: Markup, *, quoting: bool = True) -> str:
    """Spell the comment. Without `quoting` it holds no report's words, and cites by number only."""
    speller = _Speller(config, markup, quoting)
    sections = {
        "Likely a duplicate of": [*map(speller.match, plan.likely)],
        "Similar to": [*map(speller.match, plan.similar)],
        "Severity": [speller.level(plan.severity)] if plan.severity else [],
        "Who could fix it": [*map(speller.candidate, plan.fixers)],
    }
    blocks = [
        "\n".join([markup.heading(heading), *map(markup.bullet, lines)])
        for heading, lines in sections.items()
        if lines
    ]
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


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return f"{min(max(probability, 0.01), 0.99):.0%}"


@dataclass(frozen=True)
class _Speller:
    config: Config
    markup: Markup
    quoting: bool

    def match(self, match: Match) -> str:
        other, markup = match.report, self.markup
        subject = markup.reference(other)
        if self.quoting:
            subject += f' "{markup.text(_shortened(other.summary, _SUMMARY_WIDTH))}"'
        notes = [] if match.probability is None else [percent(match.probability)]
        if self.config.vocabulary.is_fixed(other.resolution):
            when = other.resolved
            notes.append(f"fixed on {when:%Y-%m-%d}" if when else "already fixed")
        elif other.resolution:
            notes.append(f"closed as {markup.text(other.resolution.lower())}")
        return self._line(subject, notes, match.why)

    def level(self, level: Level) -> str:
        """The figure is for the direction, not for the exact level, so it stands beside that."""
        advice = f"Consider {'raising' if level.upwards else 'lowering'} it"
        advice += f" ({percent(level.probability)}),"
        if level.present:
            advice += f" from {self.markup.text(level.present)}"
        return self._line(f"{advice} to {self.markup.text(level.level)}", [], level.why)

    def candidate(self, candidate: Candidate) -> str:
        # Where the only name is an e-mail address, a public comment should not spread it.
        name = candidate.display_name.partition("@")[0] or candidate.display_name
        return self._line(self.markup.text(name), [percent(candidate.probability)], candidate.why)

    def _line(self, subject: str, notes: list[str], why: Why | None) -> str:
        line = f"{subject} ({', '.join(notes)})" if notes else subject
        if why is None:
            return line
        *others, last = [self.markup.reference(report) for report in why.reports] or [""]
        cited = f"{', '.join(others)} and {last}" if others else last
        text = why.text if self.quoting else why.plain or why.text
        return f"{line}: {self.markup.text(_shortened(text, _REASON_WIDTH))} {cited}".rstrip()


def _shortened(words: str, width: int) -> str:
    """Cut before escaping, so that no escape is cut in two."""
    return words if len(words) <= width else words[: width - 3].rstrip() + "..."
