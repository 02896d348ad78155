"""Predicts the level that people will settle on, in the tracker's own names."""

from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array
from triagebot.card import Score
from triagebot.evidence.cases import Case, Evidence
from triagebot.learning.calibration import ENOUGH
from triagebot.learning.lesson import Learnt, Lesson
from triagebot.learning.ranker import Choice, Choices, Ranker, Regimen
from triagebot.severity.correction import level_choices
from triagebot.severity.decision import choose, cost_matrix, level_costs
from triagebot.severity.elm import Elm, Inputs
from triagebot.severity.hints import Hints
from triagebot.severity.inputs import Describer
from triagebot.severity.rates import SEVERE_IN_COMPONENT
from triagebot.severity.reasons import reasons
from triagebot.severity.scale import MINOR, SEVERE, Scale
from triagebot.severity.self_training import Fit, self_trained
from triagebot.severity.transfer import Donor, donor_reports
from triagebot.suggestion import Severity

_UNITS = 300
_MOST_RIDGE = 50.0
_REGIMEN = Regimen(width=16, members=3, epochs=3, decay=0.7, dropout=0.1, rate=0.004)
_HALF_LIFE = 15_000
_CORRECTION_HALF_LIFE = 5000
_MOST_EXAMPLES = 20_000
_FEWEST_TO_CORRECT = 300


class SeverityModel(Struct, frozen=True):
    describer: Describer
    costs: np.ndarray
    elm: Elm
    correction: Ranker = Ranker()
    hints: Hints = Hints()

    @classmethod
    def fit(cls, lesson: Lesson) -> "Learnt[SeverityModel | None]":
        evidence, vocabulary = lesson.evidence, lesson.config.vocabulary
        scale = Scale.of((r.severity for r in lesson.final[-_MOST_EXAMPLES:]), vocabulary)
        if len(scale.levels) < 2:
            return Learnt(None, limit="the history has fewer than two severity levels")
        levels = np.array([scale.index(report.severity) for report in lesson.final])
        positions = np.flatnonzero(levels >= 0)[-_MOST_EXAMPLES:]
        unrated = np.flatnonzero(levels < 0)[-_MOST_EXAMPLES:]
        cases, levels = [lesson.cases[n] for n in positions], levels[positions]
        bands, targets = np.array(scale.bands)[levels], np.eye(len(scale.levels))[levels]
        describer, inputs, fit = _learner(lesson, cases, scale, unrated)
        recency = lesson.recency(positions, _HALF_LIFE)

        def fitted(rows: Array) -> SeverityModel:
            costs = cost_matrix(lesson.config.severity, bands[rows][-_CORRECTION_HALF_LIFE:])
            weight = level_costs(scale, costs)[levels[rows]] * recency[rows]
            return cls(describer, costs, fit(inputs[rows], targets[rows], weight / weight.mean()))

        everything = np.arange(len(cases))
        model = fitted(everything)
        held = np.flatnonzero(lesson.is_held_out(positions))
        if len(held) < 2 * ENOUGH or held[0] < 2 * ENOUGH:
            return Learnt(model, limit=f"{len(cases)} rated reports are too few to calibrate")

        # Each part's outputs come from an ELM that has not seen it, nor the held-out part.
        older, settled = everything[: held[0]], everything[: held[-1] + 1]
        choices = []
        for part in *np.array_split(older, 2), held:
            choices += fitted(np.setdiff1d(older, part))._choices(inputs[part])
        data = Choices(choices, targets[settled].astype(bool))

        def correction(rows: Array) -> Ranker:
            if len(rows) < _FEWEST_TO_CORRECT:
                return Ranker()
            return Ranker.fit(data, rows, lesson.recency(rows, _CORRECTION_HALF_LIFE), _REGIMEN)

        chances = correction(older).probabilities_of(data, held)
        filed = [evidence.born[cases[n].text.row].severity for n in held]
        hints, curves, limit = Hints.fit(scale, chances, filed, levels[held], vocabulary)
        by_component = inputs.dense[held, SEVERE_IN_COMPONENT]
        score = _score(chances @ scale.membership, by_component, bands[held])
        return Learnt(
            replace(model, correction=correction(settled), hints=hints), score, curves, limit
        )

    def answer(self, evidence: Evidence, case: Case, present: str | None) -> Severity:
        """`present` is the report's level. It has no say in the prediction, only in the hint."""
        scale = self.describer.scale
        (choice,) = self._choices(self.describer(evidence, [case]))
        chances = self.correction.probabilities(choice).astype(float)
        chances /= chances.sum()
        level = scale.levels[choose(scale, chances, self.costs)]
        why = partial(reasons, evidence, case, self.describer, self.elm)
        if hint := self.hints.hint(scale, chances, present, evidence.config.vocabulary):
            hint = replace(hint, reasons=why(hint.level))
        probabilities = dict(zip(scale.levels, chances.tolist(), strict=True))
        return Severity(level, probabilities, why(level), hint)

    def _choices(self, inputs: Inputs) -> list[Choice]:
        scale, evidence = self.describer.scale, inputs.dense[:, : self.describer.counted]
        costs = level_costs(scale, self.costs)
        return level_choices(scale, costs, self.elm.outputs(inputs), evidence)


def _learner(
    lesson: Lesson, cases: list[Case], scale: Scale, unrated: Array
) -> tuple[Describer, Inputs, Fit]:
    """The inputs and the way to fit them, with the aids for young trackers that are asked for."""
    settings, vocabulary = lesson.config.severity, lesson.config.vocabulary
    describer, inputs = Describer.fit(lesson.evidence, cases, scale)
    ridge = min(_MOST_RIDGE, 0.7 * len(cases) ** 0.5)
    fit: Fit = partial(Elm.fit, units=_UNITS, ridge=ridge, mixed=describer.counted)
    if settings.donor:
        reports = donor_reports(settings.donor, lesson.now)
        donor = Donor.of(reports, vocabulary, scale, describer.columns, inputs.words)
        describer, inputs = replace(describer, stack=donor.stack), donor.stack.widened(inputs)
        fit = partial(donor.taught, fit)
    if settings.self_training and len(unrated):
        further = describer(lesson.evidence, [lesson.cases[n] for n in unrated])
        fit = partial(self_trained, fit, further=further)
    return describer, inputs, fit


def _score(by_band: Array, baseline: Array, bands: Array) -> Score | None:
    """How well severe reports are told from the others."""
    from sklearn.metrics import roc_auc_score

    rated = bands <= MINOR
    severe = bands[rated] == SEVERE
    fewer = int(min(severe.sum(), (~severe).sum()))
    if fewer < ENOUGH:
        return None
    chance = by_band[rated, SEVERE] / by_band[rated, : MINOR + 1].sum(axis=1)
    auc, simple = (float(roc_auc_score(severe, scores)) for scores in (chance, baseline[rated]))
    return Score("AUC", auc, simple, len(severe), (max(auc * (1 - auc), 0.01) / fewer) ** 0.5)
