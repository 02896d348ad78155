"""Ranks people by the GCN's opinion and the live evidence."""

import dataclasses
from datetime import timedelta
from functools import cache, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.accounts import Accounts
from triagebot.features.store import Example, FeatureStore
from triagebot.features.timeline import second
from triagebot.ml.calibration import ENOUGH, Platt, cutoffs, share_score
from triagebot.ml.ranker import CandidateBatch, Hyperparameters, Ranker
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.fixers.candidates import candidates_for
from triagebot.tasks.fixers.graph import GraphModel
from triagebot.tasks.fixers.msdbt import MsdbtModel
from triagebot.tasks.fixers.reasons import reasons
from triagebot.tasks.fixers.settings import FixerSettings
from triagebot.tasks.interface import Query
from triagebot.terminal import progress

_REGIMEN = Hyperparameters(
    width=24, members=4, epochs=5, decay=0.3, dropout=0.05, rate=0.006, fewest_steps=30
)
_NEW_FOR = timedelta(days=1)
_FEWEST_TO_LEARN = 100
_MOST_EXAMPLES = 6000
_HALF_LIFE = 8000
# Held-out fixes are the quick ones, which are easier to foresee. Calibration may raise a
# probability only by what it finds beyond this.
_QUICK_FIX_BIAS = 0.05


class FixerModel(Struct, frozen=True):
    not_people: tuple[str, ...]
    graph: GraphModel | None = None
    msdbt: MsdbtModel | None = None
    ranker: Ranker = Ranker()
    calibration: Platt = Platt()

    @classmethod
    def fit(cls, lesson: TrainingSet) -> "FitResult[FixerModel]":
        evidence, not_people = lesson.evidence, tuple(lesson.not_people)
        fixers = [lesson.outcomes.fixer(report) for report in lesson.final]
        fixed = np.flatnonzero([fixer is not None for fixer in fixers])
        if len(fixed) < _FEWEST_TO_LEARN:
            limit = f"{len(fixed)} reports fixed by a person are too few to learn from"
            return FitResult(cls(not_people), limit=f"{limit}: it goes by recent activity alone")

        positions = fixed[len(fixed) // 10 :][-_MOST_EXAMPLES:]
        model, beliefs = cls(not_people), []
        if lesson.config.get(FixerSettings).graph != "off":
            graph, belief = GraphModel.fit(lesson, positions)
            model, beliefs = replace(model, graph=graph), [belief]
        if lesson.config.get(FixerSettings).msdbt != "off":
            msdbt, belief = MsdbtModel.fit(lesson, positions)
            model, beliefs = replace(model, msdbt=msdbt), [*beliefs, belief]
        barred = _codes(evidence, not_people)
        codes = cache(partial(_codes, evidence))  # the opinions of one round share their people
        lists = []
        for k, n in enumerate(progress(positions, "Weighing fixers", len(positions))):
            opinions = [(codes(belief[k].people), belief[k]) for belief in beliefs]
            lists.append(candidates_for(evidence, lesson.cases[n], opinions, barred))
        right = [
            np.array([name == fixers[n] for name in candidates.names], bool)
            for n, candidates in zip(positions, lists, strict=True)
        ]
        data = CandidateBatch([candidates.choice for candidates in lists], right)

        def ranker(chosen: Array) -> Ranker:
            if len(chosen) < _FEWEST_TO_LEARN / 2:
                return Ranker()
            return Ranker.fit(data, chosen, lesson.recency(positions[chosen], _HALF_LIFE), _REGIMEN)

        model = replace(model, ranker=ranker(np.arange(len(positions))))
        held = np.flatnonzero(lesson.is_held_out(positions))
        if len(held) < ENOUGH:
            limit = f"{len(held)} recent fixes, and {ENOUGH} are needed to calibrate"
            return FitResult(model, limit=limit)
        chances = ranker(np.flatnonzero(positions < lesson.older)).probabilities_of(data, held)
        order = np.argsort(-chances, axis=1, kind="stable")
        chances, hits = (np.take_along_axis(a, order, 1) for a in (chances, data.right[held]))
        by_counts = np.array([right[n][best(lists[n].by_component, 5)].any() for n in held])
        model = replace(model, calibration=Platt.fit(chances[:, 0], hits[:, 0]))
        chances, shown = model._calibrated(chances), lesson.config.get(FixerSettings).top_n
        return FitResult(
            model,
            share_score("top-5", hits[:, :5].max(axis=1), by_counts),
            {
                "assignee": cutoffs(chances[:, 0], hits[:, 0], len(held)),
                "fixers": cutoffs(chances[:, :shown].sum(1), hits[:, :shown].max(1), len(held)),
            },
        )

    def check_features(self, config: Config) -> None:
        pass

    def predict(self, evidence: FeatureStore, case: Example, query: Query) -> list[Prediction]:
        if query.now - query.report.created >= _NEW_FOR:  # then it is a question about today
            case = dataclasses.replace(case, now=second(query.now.timestamp()))
        opinions = [
            (_codes(evidence, adviser.people), adviser.opinion(evidence, case))
            for adviser in self._advisers
        ]
        candidates = candidates_for(evidence, case, opinions, _codes(evidence, self.not_people))
        # A robot or an inbox can be newer than the model.
        accounts = Accounts(evidence.timeline, evidence.config.vocabulary, case.now - 1)
        if newer := [n for n in candidates.names if accounts.why_not_a_person(n)]:
            barred = _codes(evidence, (*self.not_people, *newer))
            candidates = candidates_for(evidence, case, opinions, barred)
        if not candidates.names:
            return []
        chances = self.ranker.probabilities(candidates.choice)
        order = best(chances, query.top)
        names = [candidates.names[n] for n in order]
        calibrated = self._calibrated(chances[order]).tolist()
        parts = zip(names, calibrated, reasons(evidence, case, names), strict=True)
        return [Prediction("assignee", *part) for part in parts]

    @property
    def _advisers(self) -> list[GraphModel | MsdbtModel]:
        return [adviser for adviser in (self.graph, self.msdbt) if adviser]

    def _calibrated(self, ranked: Array) -> Array:
        """The first choice is calibrated, and the others share what it leaves, in proportion."""
        first = self.calibration(ranked[..., :1])
        first = np.minimum(first, np.maximum(ranked[..., :1], first - _QUICK_FIX_BIAS))
        others = ranked[..., 1:] * (1 - first) / np.maximum(1 - ranked[..., :1], 1e-6)
        return np.concatenate([first, np.minimum(others, first)], axis=-1)


def _codes(evidence: FeatureStore, names: tuple[str, ...]) -> Array:
    return np.array([evidence.timeline.person(name) for name in names], np.int64)
