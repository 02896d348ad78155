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
from triagebot.ml.calibration import MIN_LABELS, Platt, cutoffs, share_score
from triagebot.ml.ranker import CandidateBatch, Ranker, RankerHyperparameters
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.fixers.candidates import candidates_for
from triagebot.tasks.fixers.graph import GraphModel
from triagebot.tasks.fixers.msdbt import MsdbtModel
from triagebot.tasks.fixers.reasons import reasons
from triagebot.tasks.fixers.settings import FixerSettings
from triagebot.tasks.interface import Query
from triagebot.terminal import progress

_RANKER = RankerHyperparameters(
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
    def fit(cls, data: TrainingSet) -> "FitResult[FixerModel]":
        features, not_people = data.features, tuple(data.not_people)
        fixers = [data.outcomes.fixer(report) for report in data.final]
        fixed = np.flatnonzero([fixer is not None for fixer in fixers])
        if len(fixed) < _FEWEST_TO_LEARN:
            limit = f"{len(fixed)} reports fixed by a person are too few to learn from"
            return FitResult(cls(not_people), limit=f"{limit}: it goes by recent activity alone")

        positions = fixed[len(fixed) // 10 :][-_MOST_EXAMPLES:]
        model, out_of_fold = cls(not_people), []
        if data.config.get(FixerSettings).graph != "off":
            graph, oof = GraphModel.fit(data, positions)
            model, out_of_fold = replace(model, graph=graph), [oof]
        if data.config.get(FixerSettings).msdbt != "off":
            msdbt, oof = MsdbtModel.fit(data, positions)
            model, out_of_fold = replace(model, msdbt=msdbt), [*out_of_fold, oof]
        barred = _codes(features, not_people)
        codes = cache(partial(_codes, features))  # the opinions of one round share their people
        lists = []
        for k, n in enumerate(progress(positions, "Weighing fixers", len(positions))):
            all_scores = [(codes(oof[k].people), oof[k]) for oof in out_of_fold]
            lists.append(candidates_for(features, data.examples[n], all_scores, barred))
        labels = [
            np.array([name == fixers[n] for name in candidates.names], bool)
            for n, candidates in zip(positions, lists, strict=True)
        ]
        batch = CandidateBatch([candidates.candidate_list for candidates in lists], labels)

        def ranker(chosen: Array) -> Ranker:
            if len(chosen) < _FEWEST_TO_LEARN / 2:
                return Ranker()
            return Ranker.fit(batch, chosen, data.recency(positions[chosen], _HALF_LIFE), _RANKER)

        model = replace(model, ranker=ranker(np.arange(len(positions))))
        held = np.flatnonzero(data.is_held_out(positions))
        if len(held) < MIN_LABELS:
            limit = f"{len(held)} recent fixes, and {MIN_LABELS} are needed to calibrate"
            return FitResult(model, limit=limit)
        probabilities = ranker(np.flatnonzero(positions < data.train_end)).probabilities_of(
            batch, held
        )
        order = np.argsort(-probabilities, axis=1, kind="stable")
        probabilities, hits = (
            np.take_along_axis(a, order, 1) for a in (probabilities, batch.labels[held])
        )
        by_counts = np.array([labels[n][best(lists[n].by_component, 5)].any() for n in held])
        model = replace(model, calibration=Platt.fit(probabilities[:, 0], hits[:, 0]))
        probabilities, shown = (
            model._calibrated(probabilities),
            data.config.get(FixerSettings).top_n,
        )
        return FitResult(
            model,
            share_score("top-5", hits[:, :5].max(axis=1), by_counts),
            {
                "assignee": cutoffs(probabilities[:, 0], hits[:, 0], len(held)),
                "fixers": cutoffs(
                    probabilities[:, :shown].sum(1), hits[:, :shown].max(1), len(held)
                ),
            },
        )

    def check_features(self, config: Config) -> None:
        pass

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        if query.now - query.report.created >= _NEW_FOR:  # then it is a question about today
            example = dataclasses.replace(example, now=second(query.now.timestamp()))
        all_scores = [
            (_codes(features, base_model.people), base_model.predict(features, example))
            for base_model in self._base_models
        ]
        candidates = candidates_for(
            features, example, all_scores, _codes(features, self.not_people)
        )
        # A robot or an inbox can be newer than the model.
        accounts = Accounts(features.timeline, features.config.vocabulary, example.now - 1)
        if newer := [n for n in candidates.names if accounts.why_not_a_person(n)]:
            barred = _codes(features, (*self.not_people, *newer))
            candidates = candidates_for(features, example, all_scores, barred)
        if not candidates.names:
            return []
        probabilities = self.ranker.probabilities(candidates.candidate_list)
        order = best(probabilities, query.top)
        names = [candidates.names[n] for n in order]
        calibrated = self._calibrated(probabilities[order]).tolist()
        parts = zip(names, calibrated, reasons(features, example, names), strict=True)
        return [Prediction("assignee", *part) for part in parts]

    @property
    def _base_models(self) -> list[GraphModel | MsdbtModel]:
        return [base_model for base_model in (self.graph, self.msdbt) if base_model]

    def _calibrated(self, ranked: Array) -> Array:
        """The first choice is calibrated, and the others share what it leaves, in proportion."""
        first = self.calibration(ranked[..., :1])
        first = np.minimum(first, np.maximum(ranked[..., :1], first - _QUICK_FIX_BIAS))
        others = ranked[..., 1:] * (1 - first) / np.maximum(1 - ranked[..., :1], 1e-6)
        return np.concatenate([first, np.minimum(others, first)], axis=-1)


def _codes(features: FeatureStore, names: tuple[str, ...]) -> Array:
    return np.array([features.timeline.person(name) for name in names], np.int64)
