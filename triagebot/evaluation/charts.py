"""The page's charts, as points in the unit square. The template draws them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array
from triagebot.card import Question
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.figures import FIGURES, HEADLINE, MEANINGS, judged
from triagebot.evaluation.findings import BOT
from triagebot.evaluation.statistics import Bets, curve
from triagebot.evaluation.truth import Answers, Truth

_FEWEST = 5  # reports behind a point
_MOST_POINTS = 120
_PERIODS, _REPORTS_TO_A_PERIOD = 8, 40
# What is claimed, and the reports of which a share is covered.
_CLAIMS: dict[Question, tuple[str, str]] = {
    "duplicates": ("The first candidate is the same bug", "Share of reports flagged"),
    "severity": ("The report is severe", "Share of reports called severe"),
    "fixers": ("The first choice fixes it", "Share of fixed reports assigned"),
}


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    hint: str = ""  # a point that has one is drawn as a dot
    size: float = 0  # from 0 to 1


@dataclass(frozen=True)
class Chart:
    question: Question
    subject: str
    x_label: str
    x_ticks: dict[float, str]
    lines: dict[str, list[Point]]  # the bot's first
    diagonal: bool = False


def precision_chart(run: Backtest, question: Question) -> Chart:
    everyone = np.ones((1, len(run.answers)))
    bets = {name: _bets(run.truth, question, a) for name, a in _contenders(run, question)}
    size = max(1, len(bets[BOT].at))
    # Where few claims can be right, all that matters happens at the left edge.
    wanted = 3 * bets[BOT].right.sum() / size
    width = next((w for w in (0.1, 0.2, 0.4, 0.6) if w >= wanted), 1.0)

    def line(bets: Bets) -> list[Point]:
        right, made = (counts[0] for counts in curve(everyone, bets))
        shown = np.flatnonzero((made >= _FEWEST) & (made <= width * size))
        shown = shown[:: len(shown) // _MOST_POINTS + 1]
        return [Point(made[n] / size / width, right[n] / made[n]) for n in shown]

    lines = {name: line(theirs) for name, theirs in bets.items()}
    return Chart(question, *_CLAIMS[question], _percents(width), lines)


def calibration_chart(run: Backtest, question: Question) -> Chart:
    bets = _bets(run.truth, question, run.answers)
    points = []
    for within in bets.bins.T:
        if (count := int(within.sum())) >= _FEWEST:
            said, right = bets.chance[within].mean(), bets.right[within].mean()
            hint = f"Said {said:.0%}, and was right on {right:.0%} of {count:,}"
            points.append(Point(said, right, hint, (count / len(bets.at)) ** 0.5))
    subject = _CLAIMS[question][0]
    return Chart(question, subject, "Probability given", _percents(1), {BOT: points}, diagonal=True)


def time_chart(run: Backtest, question: Question) -> Chart:
    """Periods hold equally many reports, and lie where their mean filing time does."""
    reports, counted = run.truth.reports, _behind_headline(run.truth, question)
    count = int(np.clip(counted.sum() // _REPORTS_TO_A_PERIOD, 2, _PERIODS))
    periods = np.eye(count)[np.arange(len(reports)) * count // len(reports)].T
    first, length = reports[0].created, reports[-1].created - reports[0].created
    along = np.array([(r.created - first) / length if length else 0.5 for r in reports])
    places, sizes = periods @ along / periods.sum(axis=1), periods @ counted

    def line(name: str, answers: Answers) -> list[Point]:
        values = FIGURES[question](run.truth, answers, periods)[HEADLINE[question]]
        return [
            Point(x, y, f"{y:.0%} of {size:,.0f} reports" if name == BOT else "")
            for x, y, size in zip(places, values, sizes, strict=True)
            if size >= _FEWEST and not np.isnan(y)
        ]

    spelling = "%b %Y" if length.days > 120 else "%d %b"
    ticks = {x: f"{first + x * length:{spelling}}" for x in (0.0, 0.5, 1.0)}
    lines = {name: line(name, answers) for name, answers in _contenders(run, question)}
    return Chart(question, MEANINGS[HEADLINE[question]], "Filed", ticks, lines)


def headline_by(run: Backtest, question: Question, masks: Array) -> list[tuple[float, int] | None]:
    """For each mask the headline figure and the reports behind it, unless they are too few."""
    values = FIGURES[question](run.truth, run.answers, masks)[HEADLINE[question]]
    return [
        (float(value), int(size)) if size >= _FEWEST and not np.isnan(value) else None
        for value, size in zip(values, masks @ _behind_headline(run.truth, question), strict=True)
    ]


def _behind_headline(truth: Truth, question: Question) -> Array:
    if question == "severity":  # its AUC leaves the usual level out
        return np.array([band in ("severe", "minor") for band in truth.bands])
    return judged(truth, question)


def _bets(truth: Truth, question: Question, answers: Answers) -> Bets:
    if question == "severity":
        return truth.severe(answers)
    return truth.first_fixers(answers) if question == "fixers" else truth.first_duplicates(answers)


def _contenders(run: Backtest, question: Question) -> Iterator[tuple[str, Answers]]:
    yield BOT, run.answers
    yield from ((e.name, e.answers) for e in run.baselines if e.question == question)


def _percents(width: float) -> dict[float, str]:
    steps = 5 if width == 0.1 else 4
    return {n / steps: f"{width * n / steps:.0%}" for n in range(steps + 1)}
