"""How many reports would have had a comment, and how often each section would have been right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from triagebot.config import Config
from triagebot.evaluation.judging import verdicts
from triagebot.evaluation.simulator import Turn
from triagebot.ml.truth import GroundTruth
from triagebot.tasks.evaluation import JudgedComment, TaskEvaluation
from triagebot.tasks.registry import comment_sections


@dataclass(frozen=True)
class JudgedTurn(JudgedComment):
    """A report that was due, and how its comment fared."""

    turn: Turn
    needed_help: bool  # it had no owner yet, and its reporter did not fix it


class SectionTally(Struct, frozen=True):
    """How often one section was shown, could be judged, and was right."""

    shown: int
    judged: int
    right: int


class Tally(Struct, frozen=True):
    """The comments on a set of reports."""

    reports: int
    too_late: int  # closed or touched by a person before the wait was over
    comments: int
    sections: dict[str, SectionTally]
    counts: dict[str, int]  # what the tasks count beyond that


def judge_turns(turns: Sequence[Turn], truth: GroundTruth) -> list[JudgedTurn]:
    return [
        JudgedTurn(
            at=n,
            outcome=outcome,
            verdicts=verdicts(turn.plan.shown, outcome, truth.config),
            turn=turn,
            needed_help=not turn.owned and not truth.labels.is_self_fixed(outcome.final),
        )
        for n, (turn, outcome) in enumerate(zip(turns, truth.outcomes, strict=True))
        if turn.due
    ]


def tally(
    judged: Sequence[JudgedTurn], evaluations: Iterable[TaskEvaluation], config: Config
) -> Tally:
    def section(name: str) -> SectionTally:
        found = [one.verdicts[name] for one in judged if name in one.verdicts]
        return SectionTally(len(found), len(found) - found.count(None), found.count(True))

    return Tally(
        reports=len(judged),
        too_late=sum(not one.turn.new for one in judged),
        comments=sum(bool(one.turn.plan) for one in judged),
        sections={s.name: section(s.name) for _, s in comment_sections(config)},
        counts={name: n for e in evaluations for name, n in e.comment_counts(judged).items()},
    )
