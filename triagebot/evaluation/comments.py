"""How many reports would have had a comment, and how often each section would have been right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from msgspec import Struct

from triagebot.config.vocabulary import Vocabulary
from triagebot.evaluation.rehearsal import Turn
from triagebot.evaluation.truth import Truth

Section = Literal["likely", "similar", "severity", "fixers"]
SECTIONS: tuple[Section, ...] = get_args(Section)


@dataclass(frozen=True)
class Marked:
    """A report that was due, and how its comment fared."""

    at: int  # its position in the replay
    turn: Turn
    needed_help: bool
    repeated: bool
    move: int | None  # people's change to the severity: 1 up, -1 down; None where it is unknown
    verdicts: dict[Section, bool | None]  # of the sections shown; None where nobody can tell


class SectionTally(Struct, frozen=True):
    shown: int
    judged: int
    right: int


class Tally(Struct, frozen=True):
    reports: int
    too_late: int  # closed or touched by a person before the wait was over
    comments: int
    sections: dict[Section, SectionTally]
    duplicates_shown: int  # reports with a likely or a similar section
    duplicates: int  # reports that repeat an older one
    duplicates_named: int  # those of them whose comment names a right older report
    left_alone_right: int  # judged severity hints where people kept the level
    raised: int  # reports whose level people raised
    raised_hinted: int


def mark(turns: Sequence[Turn], truth: Truth, vocabulary: Vocabulary) -> list[Marked]:
    return [_mark(n, turn, truth, vocabulary) for n, turn in enumerate(turns) if turn.due]


def _mark(n: int, turn: Turn, truth: Truth, vocabulary: Vocabulary) -> Marked:
    final, shown, fixer = truth.reports[n], turn.plan.shown, truth.fixers[n]
    move = None
    if not truth.undated[n]:
        move = _move(turn.report.severity, final.severity, truth, vocabulary)

    def same_bug(ids: Sequence[str]) -> bool | None:
        found = any(truth.outcomes.same_bug(final.id, id) for id in ids)
        return None if truth.unlinked[n] else found

    verdicts: dict[Section, bool | None] = {
        "likely": same_bug(shown.likely),
        "similar": same_bug(shown.similar),
        "severity": None if move is None else move == (1 if shown.upwards else -1),
        "fixers": None if fixer is None else fixer in shown.fixers,
    }
    return Marked(
        at=n,
        turn=turn,
        needed_help=not turn.owned and not truth.self_fixed[n],
        repeated=bool(truth.repeated[n]),
        move=move,
        verdicts={section: v for section, v in verdicts.items() if getattr(shown, section)},
    )


def _move(
    before: str | None, after: str | None, truth: Truth, vocabulary: Vocabulary
) -> int | None:
    """As in the hints, an unset level counts as the usual one."""
    usual = next((name for name in truth.scale.levels if truth.scale.band(name) == "normal"), None)
    old, new = (vocabulary.rank(usual if vocabulary.is_unset(x) else x) for x in (before, after))
    if old is None:
        return None
    # Off the scale, as `enhancement` is, lies below all of it.
    return -1 if new is None else (new < old) - (new > old)


def tally(marked: Sequence[Marked]) -> Tally:
    def section(name: Section) -> SectionTally:
        verdicts = [m.verdicts[name] for m in marked if name in m.verdicts]
        return SectionTally(
            len(verdicts), len(verdicts) - verdicts.count(None), verdicts.count(True)
        )

    def named(m: Marked) -> bool:
        return bool(m.verdicts.get("likely") or m.verdicts.get("similar"))

    return Tally(
        reports=len(marked),
        too_late=sum(not m.turn.new for m in marked),
        comments=sum(bool(m.turn.plan) for m in marked),
        sections={name: section(name) for name in SECTIONS},
        duplicates_shown=sum(bool(m.turn.plan.likely or m.turn.plan.similar) for m in marked),
        duplicates=sum(m.repeated for m in marked),
        duplicates_named=sum(m.repeated and named(m) for m in marked),
        left_alone_right=sum("severity" in m.verdicts and m.move == 0 for m in marked),
        raised=sum(m.move == 1 for m in marked),
        raised_hinted=sum(m.move == 1 and bool(m.verdicts.get("severity")) for m in marked),
    )
