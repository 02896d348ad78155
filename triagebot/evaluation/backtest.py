"""Runs a backtest: chooses the span, replays it, and keeps every answer for judging."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.report import Report
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.evaluation.contest import Contest, Entry
from triagebot.evaluation.judging import Judge
from triagebot.evaluation.methods import simple_baselines, variants
from triagebot.evaluation.replay import replay
from triagebot.evaluation.simulator import PolicySimulator, Turn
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
from triagebot.triage.policy import depth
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
    with ExitStack() as opened:
        history = opened.enter_context(closing(History(config.state_dir)))
        participants = Participants.of(history)
        config = with_tracker_scale(config, history)
        stored = history.reports()
        known = [without_own(report, participants.bots) for report in stored]
        first, start = _span(len(known), last, before)
        if first:
            known, start = known[first:], start - first
            history = opened.enter_context(_younger(history, known, config))

        simple = list(simple_baselines(config))
        engine = Contest(config, history, [*simple, *(variants(config) if methods else ())])
        simulator = PolicySimulator(config, known, start, participants)
        answers, turns = [], []
        for filed, answer in replay(engine, known, start, trainings=trainings, top=depth(config)):
            answers.append(answer)
            turns.append(simulator.turn(filed, answer, engine.cards[-1], engine))
            engine.put_to_baselines(filed)
        entries = engine.finish()
        not_people = engine.accounts(now).not_people()
        judge = Judge(config, Outcomes(known, config, not_people), participants, _end(stored))
        truth = ground_truth(judge, known, stored[start - len(known) :], not_people)
    evaluations = {t.name: t.evaluation_class()(t, truth) for t in enabled_tasks(config)}
    baselines, others = entries[: len(simple)], entries[len(simple) :]
    return Backtest(config, truth, evaluations, engine.cards, answers, turns, baselines, others)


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


@contextmanager
def _younger(history: History, reports: Sequence[Report], config: Config) -> Iterator[History]:
    """A history of these reports alone. Their readings carry over; their edges must not."""
    with TemporaryDirectory() as folder, closing(History(Path(folder))) as young:
        young.store(reports)
        digest = CorpusIndex(config.encoder, young.text_cache).encoder_digest
        sources = ((r.id, source_of(r.as_filed(), digest)) for r in reports)
        young.text_cache.store(
            (id, source, body)
            for id, source in sources
            if (body := history.text_cache.get(id, source))
        )
        yield young
