"""Ranks people by their recent work and by the scores of the base models, such as the GCN."""

import dataclasses
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache, partial

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.accounts import Accounts
from triagebot.features.places import was_moved
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import FeatureNames, check_feature_names
from triagebot.features.timeline import second
from triagebot.ml.calibration import MIN_LABELS, Labelled, fit_and_calibrate, share_score
from triagebot.ml.platt import Platt
from triagebot.ml.ranker import CandidateBatch, Ranker
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.fixers.base_models import BaseModelScores
from triagebot.tasks.fixers.candidates import candidates_for
from triagebot.tasks.fixers.destinations import destinations_of
from triagebot.tasks.fixers.feature_names import feature_names
from triagebot.tasks.fixers.graph import GraphModel
from triagebot.tasks.fixers.hyperparameters import PARAMS
from triagebot.tasks.fixers.msdbt import MsdbtModel
from triagebot.tasks.fixers.reasons import reasons
from triagebot.tasks.fixers.settings import WORTH_NAMING, FixerSettings
from triagebot.tasks.fixers.threshold_graph import ThresholdGraph
from triagebot.tasks.interface import Query
from triagebot.terminal import progress

_NEW_FOR = timedelta(days=1)  # an older report gets its fixers as of today, not of its filing
_SCORED = 5  # the card gives accuracy at this rank


class FixerModel(Struct, frozen=True):
    """Ranks a shortlist of people. The ranker is stacked on out-of-fold base model scores."""

    feature_names: FeatureNames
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
        if len(fixed) < PARAMS.min_examples:
            limit = (
                f"Ranked by recent activity alone: {len(fixed)} reports were fixed by a person,"
                f" which is too few to learn from ({PARAMS.min_examples} are needed)"
            )
            return FitResult(cls(feature_names(()), not_people), limit=limit)

        positions = fixed[len(fixed) // 10 :][-PARAMS.max_examples :]
        graph, msdbt, out_of_fold = _fit_base_models(data, positions)
        barred = _codes(features, not_people)
        codes = cache(partial(_codes, features))  # the scores of one round share their people
        placed = data.results["components"].out_of_fold if "components" in data.results else {}
        lists = []
        for k, n in enumerate(progress(positions, "Computing fixer features", len(positions))):
            base_scores = {name: (codes(s[k].people), s[k]) for name, s in out_of_fold.items()}
            example = data.examples[n]
            destinations = destinations_of(example.report, placed.get(int(n), ()))
            lists.append(candidates_for(features, example, base_scores, barred, destinations))
        labels = [
            np.array([name == fixers[n] for name in candidates.names], bool)
            for n, candidates in zip(positions, lists, strict=True)
        ]
        batch = CandidateBatch([candidates.candidate_list for candidates in lists], labels)

        def fit(rows: Array) -> Ranker:
            if len(rows) < PARAMS.min_examples / 2:
                return Ranker()
            weight = data.recency(positions[rows], PARAMS.half_life)
            return Ranker.fit(batch, rows, weight, PARAMS.ranker)

        split = data.split(positions)
        known = [_no_news(data, positions[n], lists[n].names) for n in split.held_out]
        top_n = data.config.get(FixerSettings).top_n
        fitted = fit_and_calibrate(
            split,
            fit,
            lambda ranker, rows: ranker.predict(batch, rows),
            {"assignee": lambda output: output.ranked().first_choice()},
            derived_kinds={"fixers": partial(_any_named, top_n, known)},
            margin=PARAMS.quick_fix_bias,
        )
        calibration = fitted.calibrators.get("assignee", Platt())
        model = cls(feature_names(out_of_fold), not_people, graph, msdbt, fitted.model, calibration)
        if fitted.held_out is None:
            limit = (
                f"No percentages yet: {len(split.held_out)} recent reports were fixed by a person,"
                f" and {MIN_LABELS} are needed"
            )
            return FitResult(model, limit=limit)
        hits = fitted.held_out.ranked().labels[:, :_SCORED].max(axis=1)
        by_counts = [labels[n][best(lists[n].by_component, _SCORED)].any() for n in split.held_out]
        score = share_score(f"top-{_SCORED}", hits, np.array(by_counts))
        return FitResult(model, score, fitted.cutoffs)

    def check_features(self, config: Config) -> None:
        """Compare the names under the model's own base models: new settings wait for a training."""
        check_feature_names(self.feature_names, feature_names(self._base_models))

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        if query.now - query.report.created >= _NEW_FOR:
            example = dataclasses.replace(example, now=second(query.now.timestamp()))
        base_scores = {
            name: (_codes(features, model.people), model.predict(features, example))
            for name, model in self._base_models.items()
        }
        barred = _codes(features, self.not_people)
        # Whoever has moved the report knows better than the model where it belongs.
        places = () if was_moved(query.report) else query.predictions.get("components", ())
        destinations = destinations_of(example.report, places)
        candidates = candidates_for(features, example, base_scores, barred, destinations)
        # A robot or an inbox can be newer than the model.
        accounts = Accounts(features.timeline, features.config.vocabulary, example.now - 1)
        if newer := [n for n in candidates.names if accounts.why_not_a_person(n)]:
            barred = _codes(features, (*self.not_people, *newer))
            candidates = candidates_for(features, example, base_scores, barred, destinations)
        if not candidates.names:
            return []
        probabilities = self.ranker.probabilities(candidates.candidate_list)
        order = best(probabilities, query.top)
        names = [candidates.names[n] for n in order]
        calibrated = self.calibration.of_ranking(probabilities[order]).tolist()
        parts = zip(names, calibrated, reasons(features, example, names), strict=True)
        return [Prediction("assignee", *part) for part in parts]

    @property
    def _base_models(self) -> dict[str, GraphModel | MsdbtModel]:
        return {n: model for n, model in (("gcn", self.graph), ("msdbt", self.msdbt)) if model}


def _fit_base_models(
    data: TrainingSet, positions: Array
) -> tuple[GraphModel | None, MsdbtModel | None, dict[str, list[BaseModelScores]]]:
    """Fit those that are on, and score `positions` out of fold. The optional methods enter here."""
    settings = data.config.get(FixerSettings)
    graph, msdbt, out_of_fold = None, None, {}
    if settings.graph != "off":
        published = settings.graph == "threshold"
        threshold = ThresholdGraph(settings.alpha, settings.weighted) if published else None
        graph, out_of_fold["gcn"] = GraphModel.fit(data, positions, threshold)
    if settings.msdbt != "off":
        msdbt, out_of_fold["msdbt"] = MsdbtModel.fit(data, positions)
    return graph, msdbt, out_of_fold


def _no_news(data: TrainingSet, position: int, names: Sequence[str]) -> list[int]:
    """Return where the reporter and the assignee at the filing stand among the candidates."""
    filed = data.features.as_filed[data.examples[position].text.row]
    main = data.config.people.main_accounts()
    known = {main.get(name, name) for name in (filed.reporter, filed.assignee) if name}
    return [n for n, name in enumerate(names) if name in known]


def _any_named(
    top_n: int, known: Sequence[list[int]], output: Labelled, calibrators: Mapping[str, Platt]
) -> Labelled:
    """Predict that the fixer is one of those whom a comment would name.

    The `known` ones are the easy cases, and would flatter the precision of the rest.
    """
    is_news = np.ones_like(output.labels, bool)
    for row, places in zip(is_news, known, strict=True):
        row[places] = False
    is_news, ranked = Labelled(output.probabilities, is_news).ranked().labels, output.ranked()
    chances = (calibrators["assignee"].of_ranking(ranked.probabilities) * is_news)[:, :top_n]
    named = chances >= WORTH_NAMING
    return Labelled((chances * named).sum(axis=1), (ranked.labels[:, :top_n] & named).any(axis=1))


def _codes(features: FeatureStore, names: tuple[str, ...]) -> Array:
    return np.array([features.timeline.person(name) for name in names], np.int64)
