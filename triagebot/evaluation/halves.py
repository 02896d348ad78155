"""Puts a span to the bot, its policy and the baselines, with the later half on another core."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from adapters.report import Report
from triagebot.config import Config
from triagebot.evaluation.contest import Contest, Entry
from triagebot.evaluation.methods import simple_baselines, variants
from triagebot.evaluation.replay import replay
from triagebot.evaluation.simulator import PolicySimulator, Turn
from triagebot.features.precompute import precompute
from triagebot.ml.card import ModelCard
from triagebot.ml.fork import run_in_fork
from triagebot.storage.history import History
from triagebot.storage.predictions import Suggestion
from triagebot.terminal import progress
from triagebot.triage.policy import depth
from triagebot.triage.rules import Participants

_WORTH_TWO_CORES = 500  # known reports


@dataclass
class Replayed:
    """Holds what was said about each report of a span, in filing order."""

    cards: list[ModelCard]  # of each training
    answers: list[Suggestion]
    turns: list[Turn]
    baselines: list[Entry]
    methods: list[Entry]
    not_people: dict[str, str]  # as known at the span's end

    def extend(self, later: "Replayed") -> None:
        self.cards += later.cards
        self.answers += later.answers
        self.turns += later.turns
        self.not_people = later.not_people
        ours, theirs = self.baselines + self.methods, later.baselines + later.methods
        for entry, more in zip(ours, theirs, strict=True):
            entry.extend(more)


def replay_in_halves(
    config: Config,
    folder: Path,
    known: Sequence[Report],
    bounds: Sequence[int],
    now: datetime,
    *,
    methods: bool,
) -> Replayed:
    """Replay between the `bounds`, as `replay` does, with the `known` reports' history in `folder`.

    No database may be open, since it forks.
    """
    between = partial(_replay_between, config, folder, known, now, methods)
    middle = len(bounds) // 2
    if middle == len(bounds) - 1:
        return between(bounds)
    with closing(History(folder)) as history:
        precompute(config, history)  # or both halves would encode the same texts
    worthwhile = len(known) >= _WORTH_TWO_CORES
    with run_in_fork(partial(between, bounds[middle:]), worthwhile=worthwhile) as later:
        replayed = between(bounds[: middle + 1])
        replayed.extend(later())
    return replayed


def _replay_between(
    config: Config,
    folder: Path,
    known: Sequence[Report],
    now: datetime,
    methods: bool,
    bounds: Sequence[int],
) -> Replayed:
    simple = list(simple_baselines(config))
    answers, turns = [], []
    with closing(History(config.state_dir)) as whole, closing(History(folder)) as history:
        simulator = PolicySimulator(config, known, bounds[0], Participants.of(whole))
        engine = Contest(config, history, [*simple, *(variants(config) if methods else ())])
        answered = replay(engine, known, bounds, top=depth(config))
        for filed, answer in progress(answered, "Training and replaying", bounds[-1] - bounds[0]):
            answers.append(answer)
            turns.append(simulator.turn(filed, answer, engine.cards[-1], engine))
            engine.put_to_baselines(filed)
        entries = engine.finish()
        not_people = engine.accounts(now).not_people()
    baselines, others = entries[: len(simple)], entries[len(simple) :]
    return Replayed(engine.cards, answers, turns, baselines, others, not_people)
