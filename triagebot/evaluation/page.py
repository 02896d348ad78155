"""The findings as one web page."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

import numpy as np

from adapters.markup import PlainMarkup
from adapters.report import Report
from triagebot.evaluation import charts, tables
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.comments import JudgedTurn, judge_turns
from triagebot.evaluation.findings import Findings
from triagebot.tasks.registry import comment_sections
from triagebot.triage import comment
from triagebot.views import pages

_MOST_COMPONENTS = 15

Verify = Callable[[Collection[str]], set[str]]  # returns those that may not be shown


@dataclass(frozen=True)
class SampleComment:
    """A comment that the bot would have written, and what people then did."""

    section: str  # its title
    right: bool
    report: Report
    comment: str
    outcome: str


@dataclass(frozen=True)
class Component:
    """One row of the breakdown by component."""

    name: str
    reports: int
    figures: Sequence[tuple[float, int] | None]  # each task's headline, and its reports


def page(run: Backtest, found: Findings, now: datetime, verify: Verify = lambda ids: set()) -> str:
    """Render the page. `verify` is asked about the reports that the sample comments quote."""
    return pages.render(
        "evaluation/page.html",
        found=found,
        now=now,
        tables=tables,
        titles={section.name: section.title for _, section in comment_sections(run.config)},
        evaluations=run.evaluations.values(),
        rankings=tables.rankings(run, found),
        comparisons=tables.comparisons(run, found),
        precision=[charts.precision_chart(run, task) for task in found.tasks],
        calibration=[charts.calibration_chart(run, task) for task in found.tasks],
        over_time=[charts.time_chart(run, task) for task in found.tasks],
        headlines=[e.titles[e.headline] for e in run.evaluations.values()],
        components=_components(run),
        examples=list(_samples(run, verify)),
    )


def _components(run: Backtest) -> list[Component]:
    """Break down the busiest, going by where each report was when the bot saw it."""
    reports = [turn.report for turn in run.turns]
    places = [" / ".join(filter(None, (r.product, r.component))) or "None" for r in reports]
    busiest = Counter(places).most_common(_MOST_COMPONENTS)
    masks = np.array([[place == name for place in places] for name, _ in busiest], float)
    columns = [charts.headline_by(run, task, masks) for task in run.evaluations]
    rows = zip(busiest, zip(*columns, strict=True), strict=bool(columns))
    return [Component(name, count, figures) for (name, count), figures in rows if any(figures)]


def _samples(run: Backtest, verify: Verify) -> Iterator[SampleComment]:
    """For each section, draw by lot one comment that was right and one that was wrong."""
    judged = judge_turns(run.turns, run.truth)
    Random(0).shuffle(judged)
    judged.sort(key=lambda one: not one.needed_help)
    gone: set[str] = set()

    def is_public(one: JudgedTurn) -> bool:
        ids = {one.turn.report.id, *one.turn.plan.cited}
        gone.update(verify(ids))
        return gone.isdisjoint(ids)

    for _, section in comment_sections(run.config):
        for right in True, False:
            fitting = (one for one in judged if one.verdicts.get(section.name) is right)
            if drawn := next(filter(is_public, fitting), None):
                text = comment.render(drawn.turn.plan, run.config, PlainMarkup())
                body, _footer = text.rsplit("\n\n", 1)
                yield SampleComment(section.title, right, drawn.turn.report, body, _ending(drawn))


def _ending(judged: JudgedTurn) -> str:
    outcome = judged.outcome
    final, labels = outcome.final, outcome.labels
    if fixer := labels.fixer(final):
        ending = f"fixed by {fixer}"
    elif final.duplicate_of:
        cited = (line.report for line in judged.turn.plan.lines if line.report)
        names = (other.name for other in cited if labels.same_bug(final.id, other.id))
        ending = f"closed as the same bug as {next(names, final.duplicate_of)}"
    elif outcome.vocabulary.is_open(final):
        ending = "still open"
    else:
        ending = f"closed as {(final.resolution or 'resolved').lower()}"
    if not outcome.has_changes or not final.severity:
        return ending
    verb = "stayed" if final.severity == outcome.before.severity else "became"
    return f"{ending}; the severity {verb} {final.severity}"
