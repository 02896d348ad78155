"""The ground truth of a small, made-up history."""

from datetime import UTC, datetime
from types import SimpleNamespace

from triagebot.evaluation.backtest import ground_truth
from triagebot.evaluation.judging import Judge
from triagebot.features.outcomes import Outcomes
from triagebot.tasks.registry import TASKS
from triagebot.triage.rules import Participants

LONG_AFTER = datetime(2030, 1, 1, tzinfo=UTC)


def participants(people=(), team=()):
    known = SimpleNamespace(includes=lambda name, **_: name in team)
    return Participants((), {person.name: person for person in people}, known)


def truth_of(known, start, config, not_people=()):
    judge = Judge(config, Outcomes(known, config, not_people), participants(), LONG_AFTER)
    return ground_truth(judge, known, known[start:], not_people)


def evaluations(truth):
    return {name: task.evaluation_class()(task, truth) for name, task in TASKS.items()}
