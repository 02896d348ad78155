"""Ranks places by a text classifier's scores, and by where related reports ended up."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.place_index import NOWHERE
from triagebot.features.places import place_name
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import FeatureNames, check_feature_names
from triagebot.features.timeline import second
from triagebot.ml.calibration import MIN_LABELS, Labelled, fit_and_calibrate, share_score
from triagebot.ml.platt import Platt
from triagebot.ml.ranker import CandidateBatch, Ranker
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.components.candidates import Candidates, candidates_for
from triagebot.tasks.components.classifier import PlaceClassifier
from triagebot.tasks.components.feature_names import FEATURE_NAMES
from triagebot.tasks.components.hyperparameters import PARAMS
from triagebot.tasks.components.labels import labels_at
from triagebot.tasks.components.out_of_fold import LazyPredictions
from triagebot.tasks.components.reasons import reasons
from triagebot.tasks.interface import READ_DEPTH, Query
from triagebot.terminal import progress

_SCORED = 3  # the card gives accuracy at this rank
_FEWEST_REPORTS = 3  # in a second component, for there to be a choice to learn
_NO_SCORES = np.zeros(0, np.int64), np.zeros(0)


class ComponentModel(Struct, frozen=True):
    """Ranks a shortlist of places. The ranker is stacked on out-of-fold classifier scores.

    It learns from each report twice: as it was filed, and with its component hidden.
    """

    feature_names: FeatureNames
    classifier: PlaceClassifier | None = None
    ranker: Ranker = Ranker()
    calibrators: dict[str, Platt] = {}

    @classmethod
    def fit(cls, data: TrainingSet) -> "FitResult[ComponentModel]":
        features = data.features
        rows = np.array([example.text.row for example in data.examples], np.int64)
        ended = labels_at(features.timeline, rows, second(data.now) + 1)
        placed = np.flatnonzero(ended != NOWHERE)
        if len(placed) < PARAMS.min_examples:
            limit = (
                f"Ranked by similar reports alone: {len(placed)} reports have a component,"
                f" which is too few to learn from ({PARAMS.min_examples} are needed)"
            )
            return FitResult(cls(FEATURE_NAMES), limit=limit)
        if np.count_nonzero(np.bincount(ended[placed]) >= _FEWEST_REPORTS) < 2:
            return FitResult(cls(FEATURE_NAMES), limit="Nearly all reports are in one component")

        classifier, scores = PlaceClassifier.fit(data)
        codes = features.place_codes(classifier.places)

        @cache
        def shortlist(position: int, hidden: bool) -> Candidates:
            example = data.examples[position]
            example = _without_component(features, example) if hidden else example
            return candidates_for(features, example, (codes, scores[position]))

        asked = _sample(data, placed)
        lists = [shortlist(*a) for a in progress(asked, "Computing component features", len(asked))]
        positions = np.array([n for n, _ in asked])
        labels = [found.codes == code for found, code in zip(lists, ended[positions], strict=True)]
        batch = CandidateBatch([found.candidate_list for found in lists], labels)
        has_component = np.array([found.has_component for found in lists])

        def fit(rows: Array) -> Ranker:
            if len(rows) < PARAMS.min_examples:
                return Ranker()
            weight = data.recency(positions[rows], PARAMS.half_life)
            return Ranker.fit(batch, rows, weight, PARAMS.ranker)

        split = data.split(positions)

        @cache
        def fold(newer: bool) -> ComponentModel:
            """Return a model whose ranker has learnt from the other side of the split alone."""
            rows = np.flatnonzero((positions >= data.train_end) != newer)
            return cls(FEATURE_NAMES, ranker=fit(rows))

        def unseen(position: int) -> list[Prediction]:
            model, example = fold(position >= data.train_end), data.examples[position]
            return model._ranked(features, example, shortlist(position, False), READ_DEPTH)[1]

        def fit_once(rows: Array) -> Ranker:
            return fold(True).ranker if rows is split.train else fit(rows)

        out_of_fold = LazyPredictions(unseen, len(data.examples))
        fitted = fit_and_calibrate(
            split,
            fit_once,
            lambda ranker, rows: ranker.predict(batch, rows),
            _kinds(has_component[split.held_out]),
            min_positives=PARAMS.min_moves,
        )
        model = cls(FEATURE_NAMES, classifier, fitted.model, fitted.calibrators)
        if fitted.held_out is None:
            limit = f"No percentages yet: they need {MIN_LABELS} recent reports with a component"
            return FitResult(model, limit=limit, out_of_fold=out_of_fold)
        blind = ~has_component[split.held_out]
        hits = fitted.held_out.ranked().labels[blind, :_SCORED].max(axis=1)
        by_counts = [
            labels[n][best(lists[n].by_counts, _SCORED)].any() for n in split.held_out[blind]
        ]
        score = share_score(f"top-{_SCORED}", hits, np.array(by_counts))
        cutoffs, no_moves = dict(fitted.cutoffs), None
        if "route" in cutoffs:  # on some trackers nobody files a report with a component
            cutoffs.setdefault("component", cutoffs["route"])
        if "move" not in fitted.cutoffs:
            no_moves = "No moves are suggested: too few recent reports are known to have been moved"
        return FitResult(model, score, cutoffs, no_moves, out_of_fold=out_of_fold)

    def check_features(self, config: Config) -> None:
        check_feature_names(self.feature_names, FEATURE_NAMES)

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        """Return the likeliest places, and after them the present one if it is not among them."""
        scores = _NO_SCORES
        if self.classifier:
            scores = (
                features.place_codes(self.classifier.places),
                self.classifier.probabilities(example),
            )
        candidates = candidates_for(features, example, scores, features.open_places)
        codes, ranked = self._ranked(features, example, candidates, query.top)
        parts = zip(ranked, reasons(features, example, codes), strict=True)
        return [replace(prediction, reasons=why) for prediction, why in parts]

    def _ranked(
        self, features: FeatureStore, example: Example, candidates: Candidates, top: int
    ) -> tuple[list[int], list[Prediction]]:
        """Return the chosen places' codes, and their predictions without reasons."""
        if not len(candidates.codes):
            return [], []
        probabilities = self._probabilities(candidates)
        order = best(probabilities, top).tolist()
        if candidates.has_component and 0 not in order:
            order.append(0)
        codes = candidates.codes[order].tolist()
        names = [place_name(*features.timeline.places.names[code]) for code in codes]
        if candidates.has_component:  # as the report spells it
            names[order.index(0)] = place_name(example.report.product, example.report.component)
        parts = zip(names, probabilities[order].tolist(), strict=True)
        return codes, [Prediction("component", *part) for part in parts]

    def _probabilities(self, candidates: Candidates) -> Array:
        """Calibrate the present place and the best other one. The rest keep their proportions."""
        found = self.ranker.probabilities(candidates.candidate_list).astype(float)
        first = int(candidates.has_component)
        others = first + best(found[first:], len(found))
        calibrate = self.calibrators.get("move" if first else "route", Platt())
        found[others] = calibrate.of_ranking(found[others])
        if first:
            stays = self.calibrators.get("component", Platt())(found[:1])
            found[0] = min(stays[0], 1 - found[others].sum())
        return found.clip(0, 1)


def _sample(data: TrainingSet, placed: Array) -> list[tuple[int, bool]]:
    """Choose the ranker's examples: their positions, and whether the component is hidden.

    They are spread over a long span, so that enough of them come before the held-out ones.
    """
    span = placed[len(placed) // 10 :][-PARAMS.span :].tolist()
    thinned = np.linspace(0, len(span) - 1, min(len(span), PARAMS.max_examples)).astype(int)
    chosen = [span[n] for n in thinned]
    hidden = chosen[:: 1 + len(chosen) // PARAMS.max_hidden]
    return sorted(
        [(n, False) for n in chosen]
        + [(n, True) for n in hidden if data.examples[n].report.component]
    )


def _without_component(features: FeatureStore, example: Example) -> Example:
    report = replace(example.report, component=None)
    return dataclasses.replace(example, report=report, scopes=features.timeline.scopes_of(report))


def _kinds(has_component: Array) -> Mapping[str, Callable[[Labelled], Labelled]]:
    """The claims: it stays, it moves to the best other place, or it gets the best one."""

    def best_of(rows: Array, columns: slice) -> Callable[[Labelled], Labelled]:
        def select(found: Labelled) -> Labelled:
            part = Labelled(found.probabilities[rows, columns], found.labels[rows, columns])
            return part.ranked().first_choice()

        return select

    return {
        "component": best_of(has_component, slice(1)),
        "move": best_of(has_component, slice(1, None)),
        "route": best_of(~has_component, slice(None)),
    }
