"""The findings in words and cells, for the terminal and the page alike."""

from collections.abc import Iterable
from dataclasses import dataclass

from scipy.stats import binomtest

from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.comments import SectionTally, Tally
from triagebot.evaluation.findings import BOT, Findings, Method, Scores
from triagebot.evaluation.methods import CONFIGURED
from triagebot.formats import out_of, share
from triagebot.ml.metrics import Estimate
from triagebot.tasks.evaluation import TaskEvaluation


@dataclass(frozen=True)
class Cell:
    """One cell of a table."""

    text: str
    aside: str = ""  # an interval or the like, shown faintly
    best: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table with its title."""

    title: str
    headers: list[str]
    rows: list[list[Cell]]


def span(found: Findings) -> str:
    times = {1: "once", 2: "twice"}.get(found.trainings, f"{found.trainings} times")
    return (
        f"{found.reports:,} reports filed from {found.first:%Y-%m-%d} to {found.last:%Y-%m-%d},"
        f" replayed after {found.history:,} older ones. The models were trained {times}, on the"
        " past alone."
    )


def groups(found: Findings) -> dict[str, Tally]:
    meaning = "(no owner yet, and not fixed by the reporter)"
    if found.needed_help == found.all_due:
        return {f"All reports: each needed help {meaning}": found.all_due}
    return {f"Reports that needed help {meaning}": found.needed_help, "All reports": found.all_due}


def sentences(tally: Tally, evaluations: Iterable[TaskEvaluation]) -> list[tuple[str, str]]:
    """Tell how the comments fared, as pairs of a label and a sentence."""
    if not tally.reports:
        return [("Comments", "There were no such reports.")]
    rows = {"Comments": [f"{out_of(tally.comments, tally.reports)} would have had one."]}
    if tally.too_late:
        rows["Comments"].append(f"On {tally.too_late:,}, a person was there before the bot.")
    for evaluation in evaluations:
        for section in evaluation.task.sections(evaluation.truth.config):
            rows[section.title] = [_section(tally.sections[section.name], tally.reports)]
        for label, words in evaluation.comment_sentences(
            {"reports": tally.reports, **tally.counts}
        ):
            rows.setdefault(label, []).append(words)
    return [(label, " ".join(words)) for label, words in rows.items()]


def _section(counts: SectionTally, reports: int) -> str:
    if not counts.shown:
        return "Never shown."
    shown = f"Shown on {counts.shown:,} ({share(counts.shown, reports)})"
    if not counts.judged:
        return f"{shown}, none of which can be judged."
    which = "" if counts.judged == counts.shown else " that can be judged"
    low, high = binomtest(counts.right, counts.judged).proportion_ci(method="wilson")
    return (
        f"{shown}. Right on {counts.right:,} of {counts.judged:,}{which}:"
        f" {share(counts.right, counts.judged)} (between {low:.0%} and {high:.0%})."
    )


def rankings(run: Backtest, found: Findings) -> list[Sheet]:
    return [ranking(run.evaluations[task], scores) for task, scores in found.tasks.items()]


def comparisons(run: Backtest, found: Findings) -> list[Sheet]:
    sheets = (comparison(run.evaluations[task], scores) for task, scores in found.tasks.items())
    return [sheet for sheet in sheets if sheet.rows]


def ranking(evaluation: TaskEvaluation, scores: Scores) -> Sheet:
    """The bot's figures beside the baselines'."""
    title = f"{evaluation.task.title}: {scores.reports:,} reports {evaluation.judged_as}"
    rows = []
    for figure in scores.metrics[BOT] if scores.reports else ():
        found = [estimates.get(figure) for estimates in scores.metrics.values()]
        values = sorted(estimate.value for estimate in found if estimate)
        lead = values[-1] if len(values) > 1 and values[-1] > values[-2] else None
        cells = (_cell(e, best=e is not None and e.value == lead) for e in found)
        rows.append([Cell(evaluation.titles[figure]), *cells])
    return Sheet(title, ["", *scores.metrics], rows)


def _cell(estimate: Estimate | None, best: bool = False) -> Cell:
    if estimate is None:
        return Cell("")
    return Cell(f"{estimate.value:.3f}", f"{estimate.low:.2f}-{estimate.high:.2f}", best)


def comparison(evaluation: TaskEvaluation, scores: Scores) -> Sheet:
    """The method settings, each beside the config as it is."""
    figures = evaluation.compared
    headers = [
        f"[{evaluation.task.name}]",
        *(evaluation.titles[figure] for figure in figures),
        "Verdict",
        "Cost",
    ]
    rows = [
        [
            Cell(method.name),
            *(_gain(method, figure) for figure in figures),
            _verdict(method, figures),
            Cell(f"{method.training_seconds:.0f} s", f"{1000 * method.answer_seconds:.0f} ms"),
        ]
        for method in (scores.methods if scores.reports else ())
    ]
    return Sheet(f"Methods for {evaluation.task.name}", headers, rows)


def _gain(method: Method, figure: str) -> Cell:
    if method.name == CONFIGURED or figure not in method.gains:
        return _cell(method.metrics.get(figure))
    gain = method.gains[figure]
    return Cell(f"{method.metrics[figure].value:.3f}", f"{gain.low:+.3f} to {gain.high:+.3f}")


def _verdict(method: Method, figures: tuple[str, ...]) -> Cell:
    gains = [method.gains[figure] for figure in figures if figure in method.gains]
    better, worse = any(gain.low > 0 for gain in gains), any(gain.high < 0 for gain in gains)
    if better != worse:
        return Cell("better" if better else "worse", best=better)
    return Cell("" if method.name == CONFIGURED else "mixed" if better else "unclear")


RANKING_KEY = "The ranked lists, whatever the thresholds, with 95% intervals."
COMPARISON_KEY = (
    "With a changed setting's figure is the 95% interval of its gain. The cost is that of one"
    " training of this task, then of one answer."
)
