"""Ranks the older reports that retrieval found, and says how likely each is the same bug."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import FeatureNames, check_feature_names
from triagebot.features.timeline import second
from triagebot.ml.calibration import MIN_LABELS, Labelled, fit_and_calibrate, share_score
from triagebot.ml.platt import Platt
from triagebot.ml.ranker import CandidateBatch, Ranker
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction, Reason
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.feature_names import feature_names
from triagebot.tasks.duplicates.grouping import Candidate, Grouping
from triagebot.tasks.duplicates.hyperparameters import PARAMS
from triagebot.tasks.duplicates.pairs import Pairs, originals_of, pairs_of
from triagebot.tasks.duplicates.reasons import reasons
from triagebot.tasks.duplicates.settings import DuplicateSettings
from triagebot.tasks.interface import Query
from triagebot.terminal import progress

_SCORED = 5  # the card gives recall at this rank


class DuplicateModel(Struct, frozen=True):
    """Ranks (report, older report) pairs, and pools the probability of each known bug."""

    feature_names: FeatureNames
    signals: Signals
    ranker: Ranker = Ranker()
    calibration: Platt = Platt()

    @classmethod
    def fit(cls, data: TrainingSet) -> "FitResult[DuplicateModel]":
        features, encoder = data.features, data.config.encoder.enabled
        everything = (features.latest[row] for row in features.index.order.rows.tolist())
        repeats = data.outcomes.repeats(everything)
        is_duplicate = np.array([report.id in repeats for report in data.final], bool)
        if is_duplicate.sum() < PARAMS.min_positives:
            limit = (
                f"Ranked by similarity alone: {is_duplicate.sum()} duplicates are linked to their"
                f" original, which is too few to learn from ({PARAMS.min_positives} are needed)"
            )
            return FitResult(cls(feature_names(Signals(), encoder=encoder), Signals()), limit=limit)

        signals, start = _fit_optional_signals(data)
        positions, sampling_rates = _sample(data, is_duplicate, start)
        lists = [
            _with_baseline_only(pairs_of(features, data.examples[n], signals))
            for n in progress(positions, "Computing duplicate features", len(positions))
        ]
        group = np.array([hash(data.outcomes.group(id)) for id in features.index.ids])
        labels = [
            group[pairs.rows] == group[data.examples[n].text.row]
            for n, pairs in zip(positions, lists, strict=True)
        ]
        batch = CandidateBatch([pairs.candidate_list for pairs in lists], labels)

        def fit(rows: Array) -> Ranker:
            if is_duplicate[positions[rows]].sum() < PARAMS.min_positives / 2:
                return Ranker()
            weight = data.recency(positions[rows], PARAMS.half_life)
            inflated = 1 / sampling_rates[rows]
            return Ranker.fit(batch, rows, weight, PARAMS.ranker, odds_inflated=inflated)

        def predict(ranker: Ranker, rows: Array) -> Labelled:
            return _top_groups([lists[n] for n in rows], ranker.predict(batch, rows))

        split = data.split(positions)
        positive = is_duplicate[positions[split.held_out]]
        fitted = fit_and_calibrate(
            split,
            fit,
            predict,
            {"duplicate": Labelled.first_choice},
            label_count=int(positive.sum()),
            match_quantiles=True,
        )
        calibration = fitted.calibrators.get("duplicate", Platt())
        model = cls(feature_names(signals, encoder=encoder), signals, fitted.model, calibration)
        if fitted.held_out is None:
            limit = (
                f"No percentages yet: {positive.sum()} recent duplicates are linked to their"
                f" original, and {MIN_LABELS} are needed"
            )
            return FitResult(model, limit=limit)
        hits = fitted.held_out.labels[positive].any(axis=1)
        by_words = [
            labels[n][best(lists[n].columns["word_cosine"], _SCORED)].any()
            for n in split.held_out[positive]
        ]
        score = share_score(f"recall@{_SCORED}", hits, np.array(by_words))
        return FitResult(model, score, fitted.cutoffs)

    def check_features(self, config: Config) -> None:
        """Compare the names under the model's own signals: new settings wait for a training."""
        current = feature_names(self.signals, encoder=config.encoder.enabled)
        check_feature_names(self.feature_names, current)

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        """Score the candidates as of the filing, and follow them to their originals as of now."""
        if not len(example.near.rows):
            return []
        now = second(query.now.timestamp())
        pairs = pairs_of(features, example, self.signals)
        _, groups = originals_of(features, pairs.rows, now)
        probabilities = self.ranker.probabilities(pairs.candidate_list)
        leaders, totals = _by_group(groups, probabilities, max(query.top, PARAMS.grouped))
        grouping = Grouping(features, example, query.report, now)
        ranked = [
            Candidate(row, grouping.original(row), total)
            for row, total in zip(pairs.rows[leaders].tolist(), totals.tolist(), strict=True)
        ]
        ranked[: PARAMS.grouped] = grouping.regrouped(ranked[: PARAMS.grouped])
        first = ranked[0]  # a copy, which may have ranked far down as well
        ranked = [first, *(c for c in ranked if c.original != first.original)][: query.top]
        chances = self.calibration(np.array([c.probability for c in ranked])).tolist()
        ids, found = features.index.ids, []
        for candidate, chance in zip(ranked, chances, strict=True):
            why, id = reasons(features, example, grouping, candidate), ids[candidate.original]
            found.append(Prediction(candidate.kind, id, chance, why, report=id))
        if others := grouping.burst(first):
            why = tuple(Reason("it came in with", (ids[row],)) for row in others)
            found.append(replace(found[0], kind="burst", reasons=why))
        return found


def _fit_optional_signals(data: TrainingSet) -> tuple[Signals, int]:
    """Fit the parts of D_BBAS that are on. Also return the first position left to the ranker."""
    # The Siamese network learns from labels too, so the ranker must be trained on other reports.
    start = data.train_end // 2 if "siamese" in data.config.get(DuplicateSettings).signals else 0
    return Signals.fit(data, start or data.train_end), start


def _sample(data: TrainingSet, is_duplicate: Array, start: int) -> tuple[Array, Array]:
    """Return the positions to train on, and for each the sampling rate of negatives at its time."""
    positions = np.arange(len(is_duplicate))
    usable = np.array([len(e.near.rows) > 0 for e in data.examples]) & (positions >= start)
    unknown = np.array([data.outcomes.is_unlinked_duplicate(r) for r in data.final])
    positives = positions[is_duplicate & usable][-PARAMS.max_positives :]
    negatives = positions[~is_duplicate & usable & ~unknown & (positions < data.settled_end)]
    older = negatives[(negatives < data.train_end) & (negatives >= positives.min(initial=0))]
    step = len(older) // PARAMS.max_negatives + 1
    held_out = negatives[negatives >= data.train_end]
    # A rejection settles a report at once, however recent it is.
    rejected = positions[data.corrected & usable & ~is_duplicate & ~unknown]
    chosen = np.unique(np.concatenate([positives, older[::step], held_out, rejected]))
    rates = np.where(chosen < data.train_end, 1 / step, 1)
    rates[chosen >= data.settled_end] = PARAMS.unsettled_sampling_rate
    rates[np.isin(chosen, rejected)] = 1
    return chosen, rates


def _with_baseline_only(pairs: Pairs) -> Pairs:
    """The other columns are in the candidate list too, and would triple its memory."""
    return dataclasses.replace(pairs, columns={"word_cosine": pairs.columns["word_cosine"].copy()})


def _top_groups(lists: Sequence[Pairs], candidates: Labelled) -> Labelled:
    """Pool (examples, candidates) into each example's likeliest bugs, (examples, `_SCORED`)."""
    probabilities, labels = np.zeros((len(lists), _SCORED)), np.zeros((len(lists), _SCORED), bool)
    for n, pairs in enumerate(lists):
        leaders, totals = _by_group(pairs.groups, candidates.probabilities[n], _SCORED)
        probabilities[n, : len(totals)] = totals
        labels[n, : len(totals)] = candidates.labels[n, leaders]
    return Labelled(probabilities, labels)


def _by_group(groups: Array, probabilities: Array, top: int) -> tuple[Array, Array]:
    """Return, for each of the likeliest bugs, its best candidate and its total probability."""
    probabilities = probabilities[: len(groups)]  # without the padding
    order = np.argsort(-probabilities, kind="stable")
    distinct, firsts = np.unique(groups[order], return_index=True)
    totals = np.bincount(groups, probabilities)[distinct]
    chosen = best(totals, top)
    return order[firsts[chosen]], totals[chosen]
