"""The findings in words and cells, for the terminal and the page alike."""

from dataclasses import dataclass

from scipy.stats import binomtest

from triagebot.card import Question
from triagebot.evaluation.comments import Section, Tally
from triagebot.evaluation.figures import HEADLINE, MEANINGS
from triagebot.evaluation.findings import BOT, Findings, Method, Scores
from triagebot.evaluation.methods import CONFIGURED
from triagebot.evaluation.statistics import Estimate

TITLES: dict[Section, str] = {
    "likely": "Likely duplicates",
    "similar": "Similar reports",
    "severity": "Severity",
    "fixers": "Fixers",
}
_JUDGED: dict[Question, str] = {
    "duplicates": "repeat an older one",
    "severity": "have a level on the scale",
    "fixers": "were fixed by a person",
}
# What a setting is judged by: the headline first.
_COMPARED: dict[Question, tuple[str, str]] = {
    "duplicates": (HEADLINE["duplicates"], "dup_flag_ap"),
    "severity": (HEADLINE["severity"], "sev_ap"),
    "fixers": (HEADLINE["fixers"], "fixer_top1"),
}


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # an interval or the like, shown faintly
    best: bool = False


@dataclass(frozen=True)
class Sheet:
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


def share(part: int, whole: int) -> str:
    """Rounding never turns some into none, or most into all."""
    if 0 < part < whole / 100:
        return "<1%"
    return f"{min(part / whole, 0.99 if part < whole else 1):.0%}" if whole else "0%"


def sentences(tally: Tally) -> list[tuple[str, str]]:
    """A label and a sentence each."""
    if not tally.reports:
        return [("Comments", "There were no such reports.")]
    comments = f"{_of(tally.comments, tally.reports)} would have had one."
    if tally.too_late:
        comments += f" On {tally.too_late:,}, a person was there before the bot."
    duplicates = f"Offered on {_of(tally.duplicates_shown, tally.reports)}."
    if tally.duplicates:
        named = _of(tally.duplicates_named, tally.duplicates, " true duplicates")
        duplicates += f" The comment names a right older report for {named}."
    lines = [("Comments", comments), ("Duplicates", duplicates)]
    return lines + [(title, _section(tally, section)) for section, title in TITLES.items()]


def _section(tally: Tally, section: Section) -> str:
    counts = tally.sections[section]
    if not counts.shown:
        words = "Never shown."
    elif not counts.judged:
        words = f"Shown on {counts.shown:,}, none of which can be judged."
    else:
        which = "" if counts.judged == counts.shown else " that can be judged"
        if section == "fixers":
            which = " that were fixed"
        low, high = binomtest(counts.right, counts.judged).proportion_ci(method="wilson")
        words = (
            f"Shown on {counts.shown:,}. Right on {counts.right:,} of {counts.judged:,}{which}:"
            f" {share(counts.right, counts.judged)} (between {low:.0%} and {high:.0%})."
        )
    if section == "severity" and counts.judged:
        alone = _of(tally.left_alone_right, counts.judged)
        words += f" Leaving the level alone was right on {alone}."
    if section == "severity" and tally.raised:
        words += f" Of {tally.raised:,} that people raised, it foresaw {tally.raised_hinted:,}."
    return words


def _of(part: int, whole: int, what: str = "") -> str:
    return f"{part:,} of {whole:,}{what} ({share(part, whole)})"


def ranking(question: Question, scores: Scores) -> Sheet:
    """The bot's figures beside the baselines'."""
    title = f"{question.capitalize()}: {scores.reports:,} reports {_JUDGED[question]}"
    rows = []
    for figure in scores.figures[BOT] if scores.reports else ():
        found = [estimates.get(figure) for estimates in scores.figures.values()]
        values = sorted(estimate.value for estimate in found if estimate)
        lead = values[-1] if len(values) > 1 and values[-1] > values[-2] else None
        cells = (_cell(e, best=e is not None and e.value == lead) for e in found)
        rows.append([Cell(MEANINGS[figure]), *cells])
    return Sheet(title, ["", *scores.figures], rows)


def _cell(estimate: Estimate | None, best: bool = False) -> Cell:
    if estimate is None:
        return Cell("")
    return Cell(f"{estimate.value:.3f}", f"{estimate.low:.2f}-{estimate.high:.2f}", best)


def comparison(question: Question, scores: Scores) -> Sheet:
    """The method settings, each beside the config as it is."""
    figures = _COMPARED[question]
    headers = [f"[{question}]", *(MEANINGS[figure] for figure in figures), "Verdict", "Cost"]
    rows = [
        [
            Cell(method.name),
            *(_gain(method, figure) for figure in figures),
            _verdict(method, figures),
            Cell(f"{method.training_seconds:.0f} s", f"{1000 * method.answer_seconds:.0f} ms"),
        ]
        for method in (scores.methods if scores.reports else ())
    ]
    return Sheet(f"Methods for {question}", headers, rows)


def _gain(method: Method, figure: str) -> Cell:
    if method.name == CONFIGURED or figure not in method.gains:
        return _cell(method.figures.get(figure))
    gain = method.gains[figure]
    return Cell(f"{method.figures[figure].value:.3f}", f"{gain.low:+.3f} to {gain.high:+.3f}")


def _verdict(method: Method, figures: tuple[str, ...]) -> Cell:
    gains = [method.gains[figure] for figure in figures if figure in method.gains]
    better, worse = any(gain.low > 0 for gain in gains), any(gain.high < 0 for gain in gains)
    if better != worse:
        return Cell("better" if better else "worse", best=better)
    return Cell("" if method.name == CONFIGURED else "mixed" if better else "unclear")


RANKING_KEY = "The ranked lists, whatever the thresholds, with 95% intervals."
COMPARISON_KEY = (
    "With a changed setting's figure is the 95% interval of its gain. The cost is that of one"
    " training of this question, then of one answer."
)
