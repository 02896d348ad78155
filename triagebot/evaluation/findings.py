"""All that a backtest found, as plain data: what `--json` prints and the other views spell out."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.evaluation.backtest import Backtest
from triagebot.evaluation.comments import Tally, judge_turns, tally
from triagebot.evaluation.methods import CONFIGURED
from triagebot.ml.metrics import Estimate, resamples
from triagebot.tasks.evaluation import Metrics
from triagebot.tasks.registry import sections_off

BOT = "triagebot"
_SETTLING = timedelta(days=45)
_WORTH_A_NOTE = 0.05  # of the replayed reports

Estimates = dict[str, Estimate]  # by metric; one that no report stands behind is left out


class Method(Struct, frozen=True, rename={"metrics": "figures"}):
    """How one value of a task's settings did, and what it cost."""

    name: str
    metrics: Estimates
    gains: Estimates  # over the settings as configured, on the same resampled reports
    training_seconds: float
    answer_seconds: float


class Scores(Struct, frozen=True, rename={"metrics": "figures"}):
    """One task's metrics."""

    reports: int  # on which people have shown the right answer
    metrics: dict[str, Estimates]  # the bot's, then each baseline's
    methods: list[Method]


class Findings(Struct, frozen=True, rename={"tasks": "questions"}):
    """The whole result of a backtest."""

    reports: int
    first: datetime
    last: datetime
    history: int  # reports before the first
    trainings: int
    needed_help: Tally
    all_due: Tally
    tasks: dict[str, Scores]
    notes: list[str]
    not_people: list[str]
    details: dict[str, object]  # further facts from the tasks

    def as_json(self) -> dict[str, object]:
        """Return it with the tasks' own keys beside the common ones."""
        found: dict[str, Any] = msgspec.to_builtins(self)
        for name in "needed_help", "all_due":
            found[name].update(found[name].pop("counts"))
        found.update(found.pop("details"))
        return found


def findings_of(run: Backtest) -> Findings:
    truth, evaluations = run.truth, run.evaluations.values()
    judged = judge_turns(run.turns, truth)
    weights = resamples(len(truth.reports))
    return Findings(
        reports=len(truth.reports),
        first=truth.reports[0].created,
        last=truth.reports[-1].created,
        history=run.cards[0].reports,
        trainings=len(run.cards),
        needed_help=tally([one for one in judged if one.needed_help], evaluations, run.config),
        all_due=tally(judged, evaluations, run.config),
        tasks={task: _scores(run, task, weights) for task in run.evaluations},
        notes=list(_notes(run)),
        not_people=truth.not_people,
        details={key: value for e in evaluations for key, value in e.details().items()},
    )


def _scores(run: Backtest, task: str, weights: Array) -> Scores:
    evaluation = run.evaluations[task]
    metrics = {BOT: _estimates(evaluation.metrics(run.answers_of(task), weights))}
    for entry in (entry for entry in run.baselines if entry.task == task):
        found = _estimates(evaluation.metrics(entry.answers, weights))
        # Their scores do not claim to be probabilities.
        metrics[entry.name] = {k: v for k, v in found.items() if not k.endswith("_ece")}
    entries = [entry for entry in run.methods if entry.task == task]
    values = {entry.name: evaluation.metrics(entry.answers, weights) for entry in entries}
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
    return Scores(int(evaluation.judged.sum()), metrics, methods)


def _estimates(metrics: Metrics) -> Estimates:
    return {name: found for name, values in metrics.items() if (found := Estimate.of(values))}


def _notes(run: Backtest) -> Iterator[str]:
    """Yield what a reader must know before trusting the figures."""
    reports, card = run.truth.reports, run.cards[-1]
    undated = sum(not outcome.has_changes for outcome in run.truth.outcomes)
    if undated >= _WORTH_A_NOTE * len(reports):
        yield (
            f"{undated:,} of the {len(reports):,} reports came without their changes, which"
            " flatters the figures: the bot saw their text and component as people later"
            " corrected them, and took each to have no owner yet. A suggestion to change a field"
            " cannot be judged on them. `triagebot sync` fetches the changes."
        )
    for evaluation in run.evaluations.values():
        yield from evaluation.notes()
    recent = (r for r in reports if r.created > reports[-1].created - _SETTLING)
    unsettled = sum(map(run.config.vocabulary.is_open, recent))
    if unsettled >= _WORTH_A_NOTE * len(reports):
        yield (
            f"{unsettled:,} of the reports are recent and still open. In the ranked lists, what"
            " people have yet to confirm counts as wrong, so the bot may be better."
        )
    if left_out := sum(not turn.due for turn in run.turns):
        yield (
            f"Left out by the config or opted out: {left_out:,}. Those count in the rankings, and"
            " not in the comments."
        )
    off = sections_off(card, run.config)
    for task in run.evaluations:
        if task in off:
            why = card.limits.get(task, off[task])
            yield f"The newest model never shows the {task} section: {why}."
        elif task in card.limits:
            yield f"The newest model's limit on {task}: {card.limits[task]}."
