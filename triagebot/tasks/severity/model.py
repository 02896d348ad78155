"""Predicts the level that people will settle on, in the tracker's own names."""

from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.calibration import MIN_LABELS
from triagebot.ml.card import Score
from triagebot.ml.ranker import CandidateBatch, CandidateList, Ranker, RankerHyperparameters
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction
from triagebot.tasks.interface import Query
from triagebot.tasks.severity.correction import level_candidates
from triagebot.tasks.severity.decision import choose, cost_matrix, level_costs
from triagebot.tasks.severity.elm import Elm, Inputs
from triagebot.tasks.severity.few_labels.self_training import Fit, self_trained
from triagebot.tasks.severity.few_labels.transfer import Donor, donor_reports
from triagebot.tasks.severity.hints import Hints
from triagebot.tasks.severity.inputs import SeverityFeaturizer
from triagebot.tasks.severity.rates import SEVERE_IN_COMPONENT
from triagebot.tasks.severity.reasons import reasons
from triagebot.tasks.severity.scale import MINOR, SEVERE, Scale
from triagebot.tasks.severity.settings import SeveritySettings

_UNITS = 300
_MOST_RIDGE = 50.0
_RANKER = RankerHyperparameters(width=16, members=3, epochs=3, decay=0.7, dropout=0.1, rate=0.004)
_HALF_LIFE = 15_000
_CORRECTION_HALF_LIFE = 5000
_MOST_EXAMPLES = 20_000
_FEWEST_TO_CORRECT = 300


class SeverityModel(Struct, frozen=True):
    featurizer: SeverityFeaturizer
    costs: np.ndarray
    elm: Elm
    correction: Ranker = Ranker()
    hints: Hints = Hints()

    @classmethod
    def fit(cls, data: TrainingSet) -> "FitResult[SeverityModel | None]":
        features, vocabulary = data.features, data.config.vocabulary
        scale = Scale.of((r.severity for r in data.final[-_MOST_EXAMPLES:]), vocabulary)
        if len(scale.levels) < 2:
            return FitResult(None, limit="the history has fewer than two severity levels")
        levels = np.array([scale.index(report.severity) for report in data.final])
        positions = np.flatnonzero(levels >= 0)[-_MOST_EXAMPLES:]
        unrated = np.flatnonzero(levels < 0)[-_MOST_EXAMPLES:]
        examples, levels = [data.examples[n] for n in positions], levels[positions]
        bands, targets = np.array(scale.bands)[levels], np.eye(len(scale.levels))[levels]
        featurizer, inputs, fit = _learner(data, examples, scale, unrated)
        recency = data.recency(positions, _HALF_LIFE)

        def fitted(rows: Array) -> SeverityModel:
            costs = cost_matrix(
                data.config.get(SeveritySettings), bands[rows][-_CORRECTION_HALF_LIFE:]
            )
            weight = level_costs(scale, costs)[levels[rows]] * recency[rows]
            return cls(featurizer, costs, fit(inputs[rows], targets[rows], weight / weight.mean()))

        everything = np.arange(len(examples))
        model = fitted(everything)
        held = np.flatnonzero(data.is_held_out(positions))
        if len(held) < 2 * MIN_LABELS or held[0] < 2 * MIN_LABELS:
            return FitResult(model, limit=f"{len(examples)} rated reports are too few to calibrate")

        # Each part's outputs come from an ELM that has not seen it, nor the held-out part.
        older, settled = everything[: held[0]], everything[: held[-1] + 1]
        lists = []
        for part in *np.array_split(older, 2), held:
            lists += fitted(np.setdiff1d(older, part))._candidate_lists(inputs[part])
        batch = CandidateBatch(lists, targets[settled].astype(bool))

        def correction(rows: Array) -> Ranker:
            if len(rows) < _FEWEST_TO_CORRECT:
                return Ranker()
            return Ranker.fit(batch, rows, data.recency(rows, _CORRECTION_HALF_LIFE), _RANKER)

        probabilities = correction(older).probabilities_of(batch, held)
        filed = [features.as_filed[examples[n].text.row].severity for n in held]
        hints, curves, limit = Hints.fit(scale, probabilities, filed, levels[held], vocabulary)
        by_component = inputs.dense[held, SEVERE_IN_COMPONENT]
        score = _score(probabilities @ scale.membership, by_component, bands[held])
        return FitResult(
            replace(model, correction=correction(settled), hints=hints), score, curves, limit
        )

    def check_features(self, config: Config) -> None:
        pass

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        """The report's present level has no say in the prediction, only in the hint."""
        scale = self.featurizer.scale
        (candidates,) = self._candidate_lists(self.featurizer(features, [example]))
        probabilities = self.correction.probabilities(candidates).astype(float)
        probabilities /= probabilities.sum()
        level = scale.levels[choose(scale, probabilities, self.costs)]
        why = partial(reasons, features, example, self.featurizer, self.elm)
        hint = self.hints.hint(
            scale, probabilities, query.report.severity, features.config.vocabulary
        )
        others = dict(zip(scale.levels, probabilities.tolist(), strict=True))
        return [
            *([replace(hint, reasons=why(hint.value))] if hint else []),
            Prediction("level", level, others.pop(level), why(level)),
            *(Prediction("level", *pair) for pair in sorted(others.items(), key=lambda p: -p[1])),
        ]

    def _candidate_lists(self, inputs: Inputs) -> list[CandidateList]:
        scale, named_inputs = self.featurizer.scale, inputs.dense[:, : self.featurizer.counted]
        costs = level_costs(scale, self.costs)
        return level_candidates(scale, costs, self.elm.outputs(inputs), named_inputs)


def _learner(
    data: TrainingSet, examples: list[Example], scale: Scale, unrated: Array
) -> tuple[SeverityFeaturizer, Inputs, Fit]:
    """The inputs and the way to fit them, with the aids for young trackers that are asked for."""
    settings, vocabulary = data.config.get(SeveritySettings), data.config.vocabulary
    featurizer, inputs = SeverityFeaturizer.fit(data.features, examples, scale)
    ridge = min(_MOST_RIDGE, 0.7 * len(examples) ** 0.5)
    fit: Fit = partial(Elm.fit, units=_UNITS, ridge=ridge, mixed=featurizer.counted)
    if settings.donor:
        reports = donor_reports(settings.donor, data.now)
        donor = Donor.of(reports, vocabulary, scale, featurizer.vectorizer, inputs.words)
        featurizer, inputs = replace(featurizer, stack=donor.stack), donor.stack.widened(inputs)
        fit = partial(donor.taught, fit)
    if settings.self_training and len(unrated):
        further = featurizer(data.features, [data.examples[n] for n in unrated])
        fit = partial(self_trained, fit, further=further)
    return featurizer, inputs, fit


def _score(by_band: Array, baseline: Array, bands: Array) -> Score | None:
    """How well severe reports are told from the others."""
    from sklearn.metrics import roc_auc_score

    rated = bands <= MINOR
    severe = bands[rated] == SEVERE
    fewer = int(min(severe.sum(), (~severe).sum()))
    if fewer < MIN_LABELS:
        return None
    probability = by_band[rated, SEVERE] / by_band[rated, : MINOR + 1].sum(axis=1)
    auc, simple = (
        float(roc_auc_score(severe, scores)) for scores in (probability, baseline[rated])
    )
    return Score("AUC", auc, simple, len(severe), (max(auc * (1 - auc), 0.01) / fewer) ** 0.5)
