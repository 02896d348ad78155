"""The findings as one web page."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

import numpy as np

from adapters.markup import PlainMarkup
from adapters.report import Report
from triagebot import pages
from triagebot.card import Question
from triagebot.evaluation import charts, wording
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.comments import SECTIONS, Marked, Section, mark
from triagebot.evaluation.figures import HEADLINE, MEANINGS
from triagebot.evaluation.findings import Findings
from triagebot.triage import comment

_MOST_COMPONENTS = 15

Verify = Callable[[Collection[str]], set[str]]  # returns those that may not be shown


@dataclass(frozen=True)
class Example:
    section: Section
    right: bool
    report: Report
    comment: str
    outcome: str


@dataclass(frozen=True)
class Component:
    name: str
    reports: int
    figures: Sequence[tuple[float, int] | None]  # each question's headline, and its reports


def page(run: Backtest, found: Findings, now: datetime, verify: Verify = lambda ids: set()) -> str:
    """Render the page. `verify` is asked about the reports that the examples quote."""
    questions = found.questions.items()
    compared = (wording.comparison(*pair) for pair in questions)
    return pages.render(
        "evaluation/page.html",
        found=found,
        now=now,
        wording=wording,
        rankings=[wording.ranking(*pair) for pair in questions],
        comparisons=[sheet for sheet in compared if sheet.rows],
        precision=[charts.precision_chart(run, question) for question in found.questions],
        calibration=[charts.calibration_chart(run, question) for question in found.questions],
        over_time=[charts.time_chart(run, question) for question in found.questions],
        headlines=[MEANINGS[HEADLINE[question]] for question in found.questions],
        components=_components(run, found.questions),
        examples=list(_examples(run, verify)),
    )


def _components(run: Backtest, questions: Iterable[Question]) -> list[Component]:
    """The busiest, going by where each report was when the bot saw it."""
    reports = [turn.report for turn in run.turns]
    places = [" / ".join(filter(None, (r.product, r.component))) or "None" for r in reports]
    busiest = Counter(places).most_common(_MOST_COMPONENTS)
    masks = np.array([[place == name for place in places] for name, _ in busiest], float)
    columns = [charts.headline_by(run, question, masks) for question in questions]
    rows = zip(busiest, zip(*columns, strict=True), strict=bool(columns))
    return [Component(name, count, figures) for (name, count), figures in rows if any(figures)]


def _examples(run: Backtest, verify: Verify) -> Iterator[Example]:
    """For each section one right and one wrong, drawn by lot so that they are not the pick."""
    marked = mark(run.turns, run.truth, run.config.vocabulary)
    Random(0).shuffle(marked)
    marked.sort(key=lambda m: not m.needed_help)
    gone: set[str] = set()

    def is_public(m: Marked) -> bool:
        ids = {m.turn.report.id, *m.turn.plan.cited}
        gone.update(verify(ids))
        return gone.isdisjoint(ids)

    for section in SECTIONS:
        for right in True, False:
            fitting = (m for m in marked if m.verdicts.get(section) is right)
            if drawn := next(filter(is_public, fitting), None):
                text = comment.render(drawn.turn.plan, run.config, PlainMarkup())
                body, _footer = text.rsplit("\n\n", 1)
                yield Example(section, right, drawn.turn.report, body, _outcome(run, drawn))


def _outcome(run: Backtest, marked: Marked) -> str:
    seen, final = marked.turn.report, run.truth.reports[marked.at]
    if fixer := run.truth.fixers[marked.at]:
        ending = f"fixed by {fixer}"
    elif final.duplicate_of:
        cited = (match.report for match in (*marked.turn.plan.likely, *marked.turn.plan.similar))
        names = (r.name for r in cited if run.truth.outcomes.same_bug(final.id, r.id))
        ending = f"closed as the same bug as {next(names, final.duplicate_of)}"
    elif run.config.vocabulary.is_open(final):
        ending = "still open"
    else:
        ending = f"closed as {(final.resolution or 'resolved').lower()}"
    if marked.move is None or not final.severity:
        return ending
    verb = "stayed" if final.severity == seen.severity else "became"
    return f"{ending}; the severity {verb} {final.severity}"
