"""Runs a backtest: chooses the span, replays it, and keeps every answer for judging."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.report import Report
from triagebot.card import ModelCard
from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.evaluation.baselines import BASELINES
from triagebot.evaluation.methods import variants
from triagebot.evaluation.rehearsal import Rehearsal, Turn
from triagebot.evaluation.replay import replay
from triagebot.evaluation.rivals import Contest, Entry
from triagebot.evaluation.truth import Truth
from triagebot.evidence.own import without_own
from triagebot.storage.history import History
from triagebot.suggestion import Suggestion
from triagebot.text.library import Library
from triagebot.text.reading import source_of
from triagebot.triage.policy import depth

FEWEST_BEFORE, FEWEST_REPLAYED = 60, 20


@dataclass(frozen=True)
class Backtest:
    config: Config
    truth: Truth
    cards: list[ModelCard]  # of each training
    answers: list[Suggestion]  # like the turns, one for each of `truth.reports`
    turns: list[Turn]
    baselines: list[Entry]
    methods: list[Entry]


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
        bots, people = history.own_accounts(), history.people()
        known = [without_own(report, bots) for report in history.reports()]
        first, start = _span(len(known), last, before)
        if first:
            known, start = known[first:], start - first
            history = opened.enter_context(_younger(history, known, config))

        engine = Contest(config, history, [*BASELINES, *(variants(config) if methods else ())])
        rehearsal = Rehearsal(config, known, start, people)
        answers, turns = [], []
        for filed, answer in replay(engine, known, start, trainings=trainings, top=depth(config)):
            answers.append(answer)
            turns.append(rehearsal.turn(filed, answer, engine.cards[-1], engine))
            engine.put_to_rivals(filed)
        entries = engine.finish()
        truth = Truth(known, start, config, engine.accounts(now).not_people())
    baselines, others = entries[: len(BASELINES)], entries[len(BASELINES) :]
    return Backtest(config, truth, engine.cards, answers, turns, baselines, others)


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
        digest = Library(config.encoder, young.readings).encoder_digest
        sources = ((r.id, source_of(r.as_filed(), digest)) for r in reports)
        young.readings.store(
            (id, source, body)
            for id, source in sources
            if (body := history.readings.get(id, source))
        )
        yield young
