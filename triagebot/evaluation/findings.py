"""All that a backtest found, as plain data: what `--json` prints and the other views spell out."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from triagebot.arrays import Array
from triagebot.card import Question
from triagebot.config.questions import Band
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.comments import Tally, mark, tally
from triagebot.evaluation.figures import FIGURES, Figures, judged
from triagebot.evaluation.methods import CONFIGURED
from triagebot.evaluation.statistics import Estimate, resamples
from triagebot.severity.scale import BANDS
from triagebot.triage.policy import sections_off

BOT = "triagebot"
_SETTLING = timedelta(days=45)
_WORTH_A_NOTE = 0.05  # of the replayed reports

Estimates = dict[str, Estimate]  # by figure; one that no report stands behind is left out


class Method(Struct, frozen=True):
    name: str
    figures: Estimates
    gains: Estimates  # over the settings as configured, on the same resampled reports
    training_seconds: float
    answer_seconds: float


class Scores(Struct, frozen=True):
    reports: int  # on which people have answered this question
    figures: dict[str, Estimates]  # the bot's, then each baseline's
    methods: list[Method]


class Findings(Struct, frozen=True):
    reports: int
    first: datetime
    last: datetime
    history: int  # reports before the first
    trainings: int
    needed_help: Tally
    all_due: Tally
    questions: dict[Question, Scores]
    notes: list[str]
    bands: dict[Band, list[str]]
    not_people: list[str]


def findings_of(run: Backtest) -> Findings:
    truth, scale = run.truth, run.truth.scale
    marked = mark(run.turns, truth, run.config.vocabulary)
    weights = resamples(len(truth.reports))
    enabled = [question for question in FIGURES if getattr(run.config, question).enabled]
    return Findings(
        reports=len(truth.reports),
        first=truth.reports[0].created,
        last=truth.reports[-1].created,
        history=run.cards[0].reports,
        trainings=len(run.cards),
        needed_help=tally([m for m in marked if m.needed_help]),
        all_due=tally(marked),
        questions={question: _scores(run, question, weights) for question in enabled},
        notes=list(_notes(run)),
        bands={band: [x for x in scale.levels if scale.band(x) == band] for band in BANDS},
        not_people=truth.not_people,
    )


def _scores(run: Backtest, question: Question, weights: Array) -> Scores:
    measure, truth = FIGURES[question], run.truth
    figures = {BOT: _estimates(measure(truth, run.answers, weights))}
    for entry in run.baselines:
        if entry.question == question:
            found = _estimates(measure(truth, entry.answers, weights))
            # Their scores do not claim to be probabilities.
            figures[entry.name] = {k: v for k, v in found.items() if not k.endswith("_ece")}
    entries = [entry for entry in run.methods if entry.question == question]
    values = {entry.name: measure(truth, entry.answers, weights) for entry in entries}
    methods = [
        Method(
            entry.name,
            _estimates(values[entry.name]),
            _estimates({k: v - values[CONFIGURED][k] for k, v in values[entry.name].items()}),
            entry.training_seconds,
            entry.answering_seconds / len(entry.answers),
        )
        for entry in entries
    ]
    return Scores(int(judged(truth, question).sum()), figures, methods)


def _estimates(figures: Figures) -> Estimates:
    return {name: found for name, values in figures.items() if (found := Estimate.of(values))}


def _notes(run: Backtest) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    truth, reports, card = run.truth, run.truth.reports, run.cards[-1]
    if (undated := truth.undated.sum()) >= _WORTH_A_NOTE * len(reports):
        yield (
            f"{undated:,} of the {len(reports):,} reports came without their changes, which"
            " flatters the figures: the bot saw their text and component as people later"
            " corrected them, and took each to have no owner yet. Severity hints cannot be judged"
            " on them. `triagebot sync` fetches the changes."
        )
    if truth.unlinked.any():
        yield (
            f"Closed as a duplicate, without saying of what: {truth.unlinked.sum():,}. What the"
            " bot offered for those is counted neither right nor wrong."
        )
    recent = (r for r in reports if r.created > reports[-1].created - _SETTLING)
    unsettled = sum(map(run.config.vocabulary.is_open, recent))
    if unsettled >= _WORTH_A_NOTE * len(reports):
        yield (
            f"{unsettled:,} of the reports are recent and still open. Duplicates and severity"
            " hints that people have yet to confirm count as wrong, so the bot may be better."
        )
    if left_out := sum(not turn.due for turn in run.turns):
        yield (
            f"Left out by the config or opted out: {left_out:,}. Those count in the rankings, and"
            " not in the comments."
        )
    off = sections_off(card, run.config)
    for question in FIGURES:
        if question in off:
            why = card.limits.get(question, off[question])
            yield f"The newest model never shows the {question} section: {why}."
        elif question in card.limits:
            yield f"The newest model's limit on {question}: {card.limits[question]}."
