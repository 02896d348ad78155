"""What people decided about the replayed reports, and which answers agree with it."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.config.questions import Band
from triagebot.evaluation.statistics import Bets
from triagebot.evidence.outcomes import Outcomes
from triagebot.severity.scale import BANDS, Scale
from triagebot.suggestion import Suggestion

Answers = Sequence[Suggestion]  # one for each replayed report
_TRACE = 1e-9  # of probability, so that a band that was never named divides safely


class Truth:
    def __init__(
        self, known: Sequence[Report], start: int, config: Config, not_people: Collection[str]
    ) -> None:
        """`known` is the whole history in filing order, and the replay began at `start`."""
        self.reports = known[start:]
        self.not_people = sorted(not_people)
        self.outcomes = Outcomes(known, config, not_people)
        self.scale = Scale.of((report.severity for report in known), config.vocabulary)
        self.fixers = [self.outcomes.fixer(report) for report in self.reports]
        self.bands = [self.scale.band(report.severity) for report in self.reports]

        repeats, main = self.outcomes.repeats(known), config.fixers.main_accounts()
        unlinked = np.array([*map(self.outcomes.is_unlinked_duplicate, self.reports)], bool)
        reporters = (r.reporter and main.get(r.reporter, r.reporter) for r in self.reports)
        # Masks over the replayed reports.
        self.repeated: Array = np.array([report.id in repeats for report in self.reports], bool)
        self.unlinked: Array = unlinked & ~self.repeated
        # A report cannot have been closed without a change, so an empty history is a missing one.
        self.undated: Array = np.array(
            [not r.history and (r.history is None or bool(r.resolved)) for r in self.reports]
        )
        self.fixed: Array = np.array([fixer is not None for fixer in self.fixers], bool)
        self.self_fixed: Array = self.fixed & np.array(
            [fixer == reporter for fixer, reporter in zip(self.fixers, reporters, strict=True)]
        )

    def duplicate_ranks(self, answers: Answers) -> Array:
        """Where each list first names the same bug: from 1, and infinite if nowhere."""
        same = self.outcomes.same_bug
        return np.array([_rank(same(a.id, d.id) for d in a.duplicates) for a in answers])

    def fixer_ranks(self, answers: Answers) -> Array:
        pairs = zip(answers, self.fixers, strict=True)
        return np.array([_rank(f.name == fixer for f in a.fixers) for a, fixer in pairs])

    def first_duplicates(self, answers: Answers) -> Bets:
        """On all reports, so that false alarms count."""
        return Bets.of(
            (n, a.duplicates[0].probability, self.outcomes.same_bug(a.id, a.duplicates[0].id))
            for n, a in enumerate(answers)
            if a.duplicates and not self.unlinked[n]
        )

    def first_fixers(self, answers: Answers) -> Bets:
        return Bets.of(
            (n, a.fixers[0].probability, a.fixers[0].name == self.fixers[n])
            for n, a in enumerate(answers)
            if a.fixers and self.fixed[n]
        )

    def severe(self, answers: Answers, among: Collection[Band] = BANDS) -> Bets:
        """The claim that a report is severe, given that it is in one of these bands."""
        band_of = {level: self.scale.band(level) for level in self.scale.levels}

        def chance(answer: Suggestion) -> float:
            mass: dict[Band | None, float] = dict.fromkeys((*BANDS, None), _TRACE)
            for level, p in answer.severity.probabilities.items() if answer.severity else ():
                mass[band_of.get(level)] += p
            return mass["severe"] / sum(mass[band] for band in among)

        return Bets.of(
            (n, chance(answers[n]), band == "severe")
            for n, band in enumerate(self.bands)
            if band in among
        )


def _rank(hits: Iterator[bool]) -> float:
    return next((rank for rank, hit in enumerate(hits, 1) if hit), np.inf)
