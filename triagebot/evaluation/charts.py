"""The page's charts, as points in the unit square. The template draws them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.findings import BOT
from triagebot.ml.metrics import ScoredPredictions, curve
from triagebot.tasks.evaluation import Answers

_FEWEST = 5  # reports behind a point
_MOST_POINTS = 120
_PERIODS, _REPORTS_TO_A_PERIOD = 8, 40


@dataclass(frozen=True)
class Point:
    """A place in the unit square."""

    x: float
    y: float
    hint: str = ""  # a point that has one is drawn as a dot
    size: float = 0  # from 0 to 1


@dataclass(frozen=True)
class Chart:
    """One chart about one task."""

    task: str
    subject: str
    x_label: str
    x_ticks: dict[float, str]
    lines: dict[str, list[Point]]  # the bot's first
    diagonal: bool = False


def precision_chart(run: Backtest, task: str) -> Chart:
    evaluation = run.evaluations[task]
    everyone = np.ones((1, len(run.answers)))
    scored = {name: evaluation.scored(a) for name, a in _contenders(run, task)}
    size = max(1, len(scored[BOT].at))
    # Where few claims can be right, all that matters happens at the left edge.
    wanted = 3 * scored[BOT].labels.sum() / size
    width = next((w for w in (0.1, 0.2, 0.4, 0.6) if w >= wanted), 1.0)

    def line(scored: ScoredPredictions) -> list[Point]:
        right, made = (counts[0] for counts in curve(everyone, scored))
        shown = np.flatnonzero((made >= _FEWEST) & (made <= width * size))
        shown = shown[:: len(shown) // _MOST_POINTS + 1]
        return [Point(made[n] / size / width, right[n] / made[n]) for n in shown]

    lines = {name: line(theirs) for name, theirs in scored.items()}
    return Chart(task, evaluation.claim, evaluation.coverage, _percents(width), lines)


def calibration_chart(run: Backtest, task: str) -> Chart:
    evaluation = run.evaluations[task]
    scored = evaluation.scored(run.answers_of(task))
    points = []
    for within in scored.bins.T:
        if (count := int(within.sum())) >= _FEWEST:
            said, right = scored.probabilities[within].mean(), scored.labels[within].mean()
            hint = f"Said {said:.0%}, and was right on {right:.0%} of {count:,}"
            points.append(Point(said, right, hint, (count / len(scored.at)) ** 0.5))
    subject = evaluation.claim
    return Chart(task, subject, "Probability given", _percents(1), {BOT: points}, diagonal=True)


def time_chart(run: Backtest, task: str) -> Chart:
    """Periods hold equally many reports, and lie where their mean filing time does."""
    evaluation = run.evaluations[task]
    reports, counted = run.truth.reports, evaluation.behind_headline
    count = int(np.clip(counted.sum() // _REPORTS_TO_A_PERIOD, 2, _PERIODS))
    periods = np.eye(count)[np.arange(len(reports)) * count // len(reports)].T
    first, length = reports[0].created, reports[-1].created - reports[0].created
    along = np.array([(r.created - first) / length if length else 0.5 for r in reports])
    places, sizes = periods @ along / periods.sum(axis=1), periods @ counted

    def line(name: str, answers: Answers) -> list[Point]:
        values = evaluation.metrics(answers, periods)[evaluation.headline]
        return [
            Point(x, y, f"{y:.0%} of {size:,.0f} reports" if name == BOT else "")
            for x, y, size in zip(places, values, sizes, strict=True)
            if size >= _FEWEST and not np.isnan(y)
        ]

    spelling = "%b %Y" if length.days > 120 else "%d %b"
    ticks = {x: f"{first + x * length:{spelling}}" for x in (0.0, 0.5, 1.0)}
    lines = {name: line(name, answers) for name, answers in _contenders(run, task)}
    return Chart(task, evaluation.titles[evaluation.headline], "Filed", ticks, lines)


def headline_by(run: Backtest, task: str, masks: Array) -> list[tuple[float, int] | None]:
    """For each mask the headline figure and the reports behind it, unless they are too few."""
    evaluation = run.evaluations[task]
    values = evaluation.metrics(run.answers_of(task), masks)[evaluation.headline]
    return [
        (float(value), int(size)) if size >= _FEWEST and not np.isnan(value) else None
        for value, size in zip(values, masks @ evaluation.behind_headline, strict=True)
    ]


def _contenders(run: Backtest, task: str) -> Iterator[tuple[str, Answers]]:
    yield BOT, run.answers_of(task)
    yield from ((e.name, e.answers) for e in run.baselines if e.task == task)


def _percents(width: float) -> dict[float, str]:
    steps = 5 if width == 0.1 else 4
    return {n / steps: f"{width * n / steps:.0%}" for n in range(steps + 1)}
