"""Spells a plan as a comment. All words but the bot's own go through `Markup.text`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adapters.tracker import Markup
from triagebot.config import Config

if TYPE_CHECKING:
    from triagebot.triage.policy import Candidate, Level, Match, Plan, Why

_SUMMARY_WIDTH = 100
_REASON_WIDTH = 200


def render(plan: Plan, config: Config, markup: Markup) -> str:
    sections = {
        "Likely a duplicate of": [_match(m, config, markup) for m in plan.likely],
        "Similar to": [_match(m, config, markup) for m in plan.similar],
        "Severity": [_level(plan.severity, markup)] if plan.severity else [],
        "Who could fix it": [_candidate(c, markup) for c in plan.fixers],
    }
    blocks = [
        "\n".join([markup.heading(heading), *map(markup.bullet, lines)])
        for heading, lines in sections.items()
        if lines
    ]
    label = markup.text(config.answer.opt_out_label)
    footer = f"Automatic suggestions by triagebot, which comments once. Opt-out label: {label}"
    return "\n\n".join([*blocks, footer])


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return f"{min(max(probability, 0.01), 0.99):.0%}"


def _match(match: Match, config: Config, markup: Markup) -> str:
    other = match.report
    summary = markup.text(_shortened(other.summary, _SUMMARY_WIDTH))
    notes = [] if match.probability is None else [percent(match.probability)]
    if config.vocabulary.is_fixed(other.resolution):
        notes.append(f"fixed on {other.resolved:%Y-%m-%d}" if other.resolved else "already fixed")
    elif other.resolution:
        notes.append(f"closed as {markup.text(other.resolution.lower())}")
    return _line(f'{markup.reference(other)} "{summary}"', notes, match.why, markup)


def _level(level: Level, markup: Markup) -> str:
    """The figure is for the direction, not for the exact level, so it stands beside that."""
    advice = f"Consider {'raising' if level.upwards else 'lowering'} it"
    advice += f" ({percent(level.probability)}),"
    if level.present:
        advice += f" from {markup.text(level.present)}"
    return _line(f"{advice} to {markup.text(level.level)}", [], level.why, markup)


def _candidate(candidate: Candidate, markup: Markup) -> str:
    # Where the only name is an e-mail address, a public comment should not spread it.
    name = candidate.display_name.partition("@")[0] or candidate.display_name
    return _line(markup.text(name), [percent(candidate.probability)], candidate.why, markup)


def _line(subject: str, notes: list[str], why: Why | None, markup: Markup) -> str:
    line = f"{subject} ({', '.join(notes)})" if notes else subject
    if why is None:
        return line
    *others, last = [markup.reference(report) for report in why.reports] or [""]
    cited = f"{', '.join(others)} and {last}" if others else last
    return f"{line}: {markup.text(_shortened(why.text, _REASON_WIDTH))} {cited}".rstrip()


def _shortened(words: str, width: int) -> str:
    """Cut before escaping, so that no escape is cut in two."""
    return words if len(words) <= width else words[: width - 3].rstrip() + "..."
