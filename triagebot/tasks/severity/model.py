"""Predicts the level that people will settle on, in the tracker's own names."""

from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import FeatureNames, check_feature_names
from triagebot.ml.calibration import MIN_LABELS, auc_score, fit_and_calibrate
from triagebot.ml.card import Score
from triagebot.ml.ranker import CandidateBatch, CandidateList, Ranker
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import Query
from triagebot.tasks.severity.correction import level_candidates
from triagebot.tasks.severity.decision import choose, cost_matrix, level_costs
from triagebot.tasks.severity.elm import Elm, Fit, Inputs
from triagebot.tasks.severity.feature_names import DENSE_FEATURES, feature_names
from triagebot.tasks.severity.few_labels.self_training import self_trained
from triagebot.tasks.severity.few_labels.transfer import Donor, donor_reports
from triagebot.tasks.severity.hints import (
    Hints,
    hint_kinds,
    likeliest_level,
    rated_higher,
    share_raised,
)
from triagebot.tasks.severity.hyperparameters import PARAMS
from triagebot.tasks.severity.inputs import SeverityFeaturizer
from triagebot.tasks.severity.reasons import reasons
from triagebot.tasks.severity.scale import MINOR, SEVERE, Scale
from triagebot.tasks.severity.settings import SeveritySettings

_NO_SCALE = "No predictions: the history has fewer than two severity levels"
_NO_RAISES = "No hints to raise a level yet: too few recent reports are known to have been raised"


class SeverityModel(Struct, frozen=True):
    """Predicts levels with a cost-sensitive ELM, whose outputs a ranker corrects."""

    feature_names: FeatureNames
    featurizer: SeverityFeaturizer
    costs: np.ndarray  # (true bands, predicted bands)
    elm: Elm
    correction: Ranker = Ranker()
    hints: Hints = Hints()

    @classmethod
    def fit(cls, data: TrainingSet) -> "FitResult[SeverityModel | None]":
        settings, vocabulary = data.config.get(SeveritySettings), data.config.vocabulary
        scale = Scale.of((r.severity for r in data.final[-PARAMS.max_examples :]), vocabulary)
        if len(scale.levels) < 2:
            return FitResult(None, limit=_NO_SCALE)
        levels = np.array([scale.index(report.severity) for report in data.final])
        positions = np.flatnonzero(levels >= 0)[-PARAMS.max_examples :]
        unrated = np.flatnonzero(levels < 0)[-PARAMS.max_examples :]
        examples, levels = [data.examples[n] for n in positions], levels[positions]
        bands, targets = np.array(scale.bands)[levels], np.eye(len(scale.levels))[levels]
        recency = data.recency(positions, PARAMS.half_life)

        featurizer, inputs = SeverityFeaturizer.fit(data.features, examples, scale)
        ridge = min(PARAMS.max_ridge, PARAMS.ridge_factor * len(examples) ** 0.5)
        plain = partial(Elm.fit, units=PARAMS.hidden_units, ridge=ridge, mixed=len(DENSE_FEATURES))
        featurizer, inputs, fit_elm = _add_optional_methods(
            data, featurizer, inputs, plain, unrated
        )

        def uncorrected(rows: Array) -> SeverityModel:
            costs = cost_matrix(settings, bands[rows][-PARAMS.cost_examples :])
            weight = level_costs(scale, costs)[levels[rows]] * recency[rows]
            elm = fit_elm(inputs[rows], targets[rows], weight / weight.mean())
            return cls(feature_names(scale), featurizer, costs, elm)

        model = uncorrected(np.arange(len(examples)))
        split = data.split(positions[positions < data.settled_end])
        if min(len(split.train), len(split.held_out)) < 2 * MIN_LABELS:
            limit = (
                f"No percentages or hints yet: {len(examples)} reports have a severity, which is"
                " too few to check the predictions against"
            )
            return FitResult(model, limit=limit)

        # The correction is stacked on out-of-fold outputs. No fold's ELM sees the held-out part.
        lists = []
        for fold in *np.array_split(split.train, 2), split.held_out:
            lists += uncorrected(np.setdiff1d(split.train, fold))._candidate_lists(inputs[fold])
        batch = CandidateBatch(lists, targets[split.all].astype(bool))

        def fit_correction(rows: Array) -> Ranker:
            if len(rows) < PARAMS.min_correction_examples:
                return Ranker()
            weight = data.recency(rows, PARAMS.correction_half_life)
            return Ranker.fit(batch, rows, weight, PARAMS.correction)

        filed = [data.features.as_filed[examples[n].text.row].severity for n in split.held_out]
        fitted = fit_and_calibrate(
            split,
            fit_correction,
            lambda ranker, rows: ranker.predict(batch, rows),
            hint_kinds(scale, filed, vocabulary),
            derived_kinds={"level": likeliest_level(filed, vocabulary)},
            min_positives=PARAMS.min_hint_positives,
        )
        assert fitted.held_out  # there are enough labels, as was checked above
        by_band = fitted.held_out.probabilities @ scale.membership
        by_component = inputs.dense[split.held_out, DENSE_FEATURES.index("component_severe")]
        return FitResult(
            replace(model, correction=fitted.model, hints=Hints(fitted.calibrators)),
            _score(by_band, by_component, bands[split.held_out]),
            fitted.cutoffs,
            None if "raise" in fitted.cutoffs else _NO_RAISES,
            base_rates={"raise": share_raised(scale, filed, fitted.held_out, vocabulary)},
        )

    def check_features(self, config: Config) -> None:
        check_feature_names(self.feature_names, feature_names(self.featurizer.scale))

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        """Return the hint, if any, and then the levels. Only the hint reads the present level."""
        scale, vocabulary = self.featurizer.scale, features.config.vocabulary
        (candidates,) = self._candidate_lists(self.featurizer(features, [example]))
        probabilities = self.correction.probabilities(candidates).astype(float)
        probabilities /= probabilities.sum()
        level = scale.levels[choose(scale, probabilities, self.costs)]
        why = partial(reasons, features, example, self.featurizer, self.elm)
        hint = self.hints.hint(scale, probabilities, query.report.severity, vocabulary)
        hint = hint and replace(hint, reasons=why(hint.value))
        if hint is None and "raise" not in self.hints.calibration:
            hint = rated_higher(features, example, scale, query.report.severity)
        others = dict(zip(scale.levels, probabilities.tolist(), strict=True))
        return [
            *([hint] if hint else []),
            Prediction("level", level, others.pop(level), why(level)),
            *(Prediction("level", *pair) for pair in sorted(others.items(), key=lambda p: -p[1])),
        ]

    def _candidate_lists(self, inputs: Inputs) -> list[CandidateList]:
        scale = self.featurizer.scale
        costs = level_costs(scale, self.costs)
        return level_candidates(scale, costs, self.elm.outputs(inputs), inputs.dense)


def _add_optional_methods(
    data: TrainingSet, featurizer: SeverityFeaturizer, inputs: Inputs, fit: Fit, unrated: Array
) -> tuple[SeverityFeaturizer, Inputs, Fit]:
    """Add transfer and self-training, if they are on. `unrated` holds positions in `data`."""
    settings, vocabulary = data.config.get(SeveritySettings), data.config.vocabulary
    if settings.donor:
        reports = donor_reports(settings.donor, data.now)
        donor = Donor.of(reports, vocabulary, featurizer.scale, featurizer.vectorizer, inputs.words)
        featurizer, inputs = replace(featurizer, stack=donor.stack), donor.stack.widened(inputs)
        fit = partial(donor.taught, fit)
    if settings.self_training and len(unrated):
        further = featurizer(data.features, [data.examples[n] for n in unrated])
        fit = partial(self_trained, fit, further=further)
    return featurizer, inputs, fit


def _score(by_band: Array, baseline: Array, bands: Array) -> Score | None:
    """Measure how well severe reports are told from the others, as an AUC.

    `by_band` has the shape (examples, 4), and the other two (examples,).
    """
    rated = bands <= MINOR
    ours = by_band[rated, SEVERE] / by_band[rated, : MINOR + 1].sum(axis=1)
    return auc_score(bands[rated] == SEVERE, ours, baseline[rated])
