"""Runs a backtest: chooses the span, replays it, and keeps every answer for judging."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.report import Report
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.evaluation.contest import Entry
from triagebot.evaluation.halves import replay_in_halves
from triagebot.evaluation.judging import Judge
from triagebot.evaluation.simulator import Turn
from triagebot.features.outcomes import Outcomes
from triagebot.features.own import without_own
from triagebot.features.text.corpus_index import CorpusIndex
from triagebot.features.text.encoded_text import source_of
from triagebot.ingest.scale import with_tracker_scale
from triagebot.ml.card import ModelCard
from triagebot.ml.truth import GroundTruth
from triagebot.storage.history import History
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.evaluation import Answers, TaskEvaluation
from triagebot.tasks.registry import enabled_tasks
from triagebot.triage.rules import Participants

FEWEST_BEFORE, FEWEST_REPLAYED = 60, 20


@dataclass(frozen=True)
class Backtest:
    """Everything that a replay produced."""

    config: Config
    truth: GroundTruth
    evaluations: dict[str, TaskEvaluation]  # by enabled task
    cards: list[ModelCard]  # of each training
    answers: list[Suggestion]  # like the turns, one for each of `truth.reports`
    turns: list[Turn]
    baselines: list[Entry]
    methods: list[Entry]

    def answers_of(self, task: str) -> Answers:
        return [answer.of(task) for answer in self.answers]


def backtest(
    config: Config,
    now: datetime,
    *,
    last: float,
    trainings: int,
    before: int | None = None,
    methods: bool = False,
) -> Backtest:
    """Replay the `last` reports, a share or a count, knowing at most `before` older ones."""
    with TemporaryDirectory() as scratch:
        with closing(History(config.state_dir)) as history:
            config = with_tracker_scale(config, history)
            stored, bots = history.reports(), history.own_accounts()
            first, start = _span(len(stored), last, before)
            known, start = [without_own(report, bots) for report in stored[first:]], start - first
            folder = Path(scratch) if first else config.state_dir
            if first:
                _store_younger(history, known, config, folder)
        steps = {start + (len(known) - start) * n // trainings for n in range(trainings + 1)}
        run = replay_in_halves(config, folder, known, sorted(steps), now, methods=methods)
    with closing(History(config.state_dir)) as history:
        labels = Outcomes(known, config, run.not_people)
        judge = Judge(config, labels, Participants.of(history), _end(stored))
        truth = ground_truth(judge, known, stored[start - len(known) :], run.not_people)
    evaluations = {t.name: t.evaluation_class()(t, truth) for t in enabled_tasks(config)}
    return Backtest(
        config, truth, evaluations, run.cards, run.answers, run.turns, run.baselines, run.methods
    )


def ground_truth(
    judge: Judge, known: Sequence[Report], replayed: Sequence[Report], not_people: Collection[str]
) -> GroundTruth:
    wait = judge.config.schedule.wait
    outcomes = [judge.outcome(report, report.created + wait) for report in replayed]
    return GroundTruth(judge.config, known, outcomes, judge.labels, sorted(not_people))


def _end(reports: Sequence[Report]) -> datetime:
    """An export's outcomes stop at its own end, however long ago that was."""
    return max(report.resolved or report.created for report in reports)


def _span(size: int, last: float, before: int | None) -> tuple[int, int]:
    """The positions of the oldest report that is known, and of the first that is replayed."""
    if size < FEWEST_BEFORE + FEWEST_REPLAYED:
        raise UserError(
            f"the history holds {size:,} reports, and a backtest needs"
            f" {FEWEST_BEFORE + FEWEST_REPLAYED}: run `triagebot sync` or `triagebot import FILE`"
        )
    start = int(size * (1 - last)) if last < 1 else max(0, size - int(last))
    if size - start < FEWEST_REPLAYED:
        raise UserError(
            f"--last {last:g} replays {size - start} of {size:,} reports, and a backtest needs"
            f" {FEWEST_REPLAYED}: raise it"
        )
    if start < FEWEST_BEFORE:
        raise UserError(
            f"--last {last:g} leaves {start} of {size:,} reports to learn from, and a backtest"
            f" needs {FEWEST_BEFORE}: lower it"
        )
    if before is None:
        return 0, start
    if not FEWEST_BEFORE <= before <= start:
        raise UserError(f"--history {before} is out of range: give {FEWEST_BEFORE} to {start}")
    return start - before, start


def _store_younger(
    history: History, reports: Sequence[Report], config: Config, folder: Path
) -> None:
    """Make a history of these reports alone. Their readings carry over; their edges must not."""
    with closing(History(folder)) as young:
        young.store(reports)
        digest = CorpusIndex(config.encoder, young.text_cache).encoder_digest
        sources = ((r.id, source_of(r.as_filed(), digest)) for r in reports)
        young.text_cache.store(
            (id, source, body)
            for id, source in sources
            if (body := history.text_cache.get(id, source))
        )
