"""Predicts the level that people will settle on, in the tracker's own names."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from triagebot.arrays import Array
from triagebot.card import Score
from triagebot.evidence.cases import Case, Evidence
from triagebot.evidence.habits import habits
from triagebot.learning.calibration import ENOUGH
from triagebot.learning.inputs import Columns
from triagebot.learning.lesson import Learnt, Lesson
from triagebot.severity.decision import Memberships, choose, cost_matrix, row_costs
from triagebot.severity.elm import Elm, Inputs
from triagebot.severity.hints import Hints
from triagebot.severity.rates import bands_by_code, rates
from triagebot.severity.reasons import reasons
from triagebot.severity.scale import MINOR, NORMAL, SEVERE, Scale
from triagebot.suggestion import Severity
from triagebot.terminal import progress

_UNITS = 500
_RIDGE = 12.0
_HALF_LIFE = 6000
_MOST_EXAMPLES = 20_000


class SeverityModel(Struct, frozen=True):
    scale: Scale
    columns: Columns
    centre: np.ndarray  # of the dense inputs
    spread: np.ndarray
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
        cases, levels = [lesson.cases[n] for n in positions], levels[positions]
        bands = np.array(scale.bands)[levels]

        columns = Columns.fit([c.report for c in cases], [c.text.bag for c in cases])
        dense = _dense(evidence, cases, scale)
        centre, spread = _standard(dense, len(cases[0].text.vector))
        inputs = Inputs((dense - centre) / spread, _words(columns, cases))
        costs = cost_matrix(lesson.config.severity, bands[-_HALF_LIFE:])

        def elm(count: int) -> Elm:
            weight = row_costs(costs)[bands[:count]] * lesson.recency(positions[:count], _HALF_LIFE)
            targets = np.eye(len(scale.levels))[levels[:count]]
            return Elm.fit(
                inputs[:count], targets, weight / weight.mean(), units=_UNITS, ridge=_RIDGE
            )

        memberships = Memberships.uncalibrated(scale, costs)
        model = cls(scale, columns, centre, spread, elm(len(cases)), memberships, costs, Hints())
        held = np.flatnonzero(lesson.is_held_out(positions))
        if len(held) < 2 * ENOUGH or held[0] < 2 * ENOUGH:
            return Learnt(model, limit=f"{len(cases)} rated reports are too few to calibrate")
        outputs = elm(held[0]).outputs(inputs[held])
        memberships = memberships.calibrated(outputs, levels[held], lesson.recency(held, 2000))
        chances = memberships(outputs)
        filed = [evidence.born[cases[n].text.row].severity for n in held]
        hints, curves, limit = Hints.fit(scale, chances, filed, levels[held], vocabulary)
        by_component = dense[held, 10 + SEVERE] - dense[held, 10 + MINOR]
        score = _score(chances @ scale.membership, by_component, bands[held])
        return Learnt(replace(model, memberships=memberships, hints=hints), score, curves, limit)

    def answer(self, evidence: Evidence, case: Case, present: str | None) -> Severity:
        """`present` is the report's level. It has no say in the prediction, only in the hint."""
        words = _words(self.columns, [case])
        inputs = Inputs((_dense(evidence, [case], self.scale) - self.centre) / self.spread, words)
        chances = self.memberships(self.elm.outputs(inputs))[0]
        level = self.scale.levels[choose(self.scale, chances, self.costs)]

        def why(level: str) -> tuple:
            return reasons(evidence, case, self.scale, level, self.columns, self.elm)

        hint = self.hints.hint(self.scale, chances, present, evidence.config.vocabulary)
        probabilities = dict(zip(self.scale.levels, chances.tolist(), strict=True))
        return Severity(
            level, probabilities, why(level), hint and replace(hint, reasons=why(hint.level))
        )


def _words(columns: Columns, cases: Sequence[Case]) -> Array:
    return columns.rows([case.report for case in cases], [case.text.bag for case in cases])


def _dense(evidence: Evidence, cases: Sequence[Case], scale: Scale) -> Array:
    bands = bands_by_code(evidence, scale)
    return np.array(
        [
            np.concatenate(
                [rates(evidence, c, bands), habits(evidence, c), c.text.title_vector, c.text.vector]
            )
            for c in progress(cases, "Weighing severities", len(cases))
        ]
    )


def _standard(dense: Array, vector_width: int) -> tuple[Array, Array]:
    """Centre every input, and give the evidence about the weight of the two text vectors."""
    evidence = dense.shape[1] - 2 * vector_width
    spread = np.full(dense.shape[1], 1.4, np.float32)
    spread[:evidence] = (dense[:, :evidence].std(axis=0) + 0.02) * evidence**0.5
    return dense.mean(axis=0), spread


def _score(by_band: Array, baseline: Array, bands: Array) -> Score | None:
    """How well severe reports are told from the others."""
    from sklearn.metrics import roc_auc_score

    rated = bands <= MINOR
    severe = bands[rated] == SEVERE
    fewer = int(min(severe.sum(), (~severe).sum()))
    if fewer < ENOUGH:
        return None
    chance = by_band[rated, SEVERE] / by_band[rated][:, [SEVERE, NORMAL, MINOR]].sum(axis=1)
    auc, simple = (float(roc_auc_score(severe, scores)) for scores in (chance, baseline[rated]))
    return Score("AUC", auc, simple, len(severe), (max(auc * (1 - auc), 0.01) / fewer) ** 0.5)
