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
from triagebot.severity.decision import Memberships, choose, cost_matrix, row_costs
from triagebot.severity.elm import Elm, Inputs
from triagebot.severity.hints import Hints
from triagebot.severity.inputs import Describer
from triagebot.severity.rates import SEVERE_IN_COMPONENT
from triagebot.severity.reasons import reasons
from triagebot.severity.scale import MINOR, SEVERE, Scale
from triagebot.severity.self_training import Fit, self_trained
from triagebot.severity.transfer import Donor, donor_reports
from triagebot.suggestion import Severity

_UNITS = 500
_RIDGE = 12.0
_HALF_LIFE = 6000
_MOST_EXAMPLES = 20_000


class SeverityModel(Struct, frozen=True):
    describer: Describer
    elm: Elm
    memberships: Memberships
    costs: np.ndarray
    hints: Hints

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
        bands = np.array(scale.bands)[levels]
        costs = cost_matrix(lesson.config.severity, bands[-_HALF_LIFE:])
        describer, inputs, fit = _learner(lesson, cases, scale, unrated)

        def elm(count: int) -> Elm:
            weight = row_costs(costs)[bands[:count]] * lesson.recency(positions[:count], _HALF_LIFE)
            targets = np.eye(len(scale.levels))[levels[:count]]
            return fit(inputs[:count], targets, weight / weight.mean())

        memberships = Memberships.uncalibrated(scale, costs)
        model = cls(describer, elm(len(cases)), memberships, costs, Hints())
        held = np.flatnonzero(lesson.is_held_out(positions))
        if len(held) < 2 * ENOUGH or held[0] < 2 * ENOUGH:
            return Learnt(model, limit=f"{len(cases)} rated reports are too few to calibrate")
        outputs = elm(held[0]).outputs(inputs[held])
        memberships = memberships.calibrated(outputs, levels[held], lesson.recency(held, 2000))
        chances = memberships(outputs)
        filed = [evidence.born[cases[n].text.row].severity for n in held]
        hints, curves, limit = Hints.fit(scale, chances, filed, levels[held], vocabulary)
        by_component = inputs.dense[held, SEVERE_IN_COMPONENT]
        score = _score(chances @ scale.membership, by_component, bands[held])
        return Learnt(replace(model, memberships=memberships, hints=hints), score, curves, limit)

    def answer(self, evidence: Evidence, case: Case, present: str | None) -> Severity:
        """`present` is the report's level. It has no say in the prediction, only in the hint."""
        scale = self.describer.scale
        chances = self.memberships(self.elm.outputs(self.describer(evidence, [case])))[0]
        level = scale.levels[choose(scale, chances, self.costs)]
        why = partial(reasons, evidence, case, self.describer, self.elm)
        if hint := self.hints.hint(scale, chances, present, evidence.config.vocabulary):
            hint = replace(hint, reasons=why(hint.level))
        probabilities = dict(zip(scale.levels, chances.tolist(), strict=True))
        return Severity(level, probabilities, why(level), hint)


def _learner(
    lesson: Lesson, cases: list[Case], scale: Scale, unrated: Array
) -> tuple[Describer, Inputs, Fit]:
    """The inputs and the way to fit them, with the aids for young trackers that are asked for."""
    settings, vocabulary = lesson.config.severity, lesson.config.vocabulary
    describer, inputs = Describer.fit(lesson.evidence, cases, scale)
    fit: Fit = partial(Elm.fit, units=_UNITS, ridge=_RIDGE)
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
