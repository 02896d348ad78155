"""Ranks the older reports that retrieval found, and says how likely each is the same bug."""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.features.timeline import second
from triagebot.ml.calibration import ENOUGH, Platt, cutoffs, share_score
from triagebot.ml.ranker import CandidateBatch, Hyperparameters, Ranker
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction, Reason
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.pairs import originals_of, pairs_of
from triagebot.tasks.duplicates.reasons import reason
from triagebot.tasks.duplicates.settings import DuplicateSettings
from triagebot.tasks.interface import Query
from triagebot.terminal import progress

_REGIMEN = Hyperparameters(width=16, members=5, epochs=8, decay=0.3, dropout=0.08, rate=0.01)
_FEWEST_TO_LEARN = 30
_MOST_REPEATS = 3000
_MOST_ORIGINALS = 2000  # beside the held-out ones; they are many, and teach only when to keep quiet
_HALF_LIFE = 15_000


class DuplicateModel(Struct, frozen=True):
    ranker: Ranker
    calibration: Platt
    signals: Signals

    @classmethod
    def fit(cls, lesson: TrainingSet) -> "FitResult[DuplicateModel]":
        evidence, outcomes = lesson.evidence, lesson.outcomes
        everything = (evidence.latest[row] for row in evidence.library.order.rows.tolist())
        repeats = outcomes.repeats(everything)
        is_repeat = np.array([report.id in repeats for report in lesson.final], bool)
        if is_repeat.sum() < _FEWEST_TO_LEARN:
            limit = f"{is_repeat.sum()} linked duplicates are too few to learn from"
            return FitResult(
                cls(Ranker(), Platt(), Signals()), limit=f"{limit}: it goes by similarity alone"
            )

        # The Siamese network learns from labels too, so the ranker must meet it on other reports.
        start = (
            lesson.older // 2 if "siamese" in lesson.config.get(DuplicateSettings).signals else 0
        )
        signals = Signals.fit(lesson, start or lesson.older)
        positions, sampling = _examples(lesson, is_repeat, start)
        lists = [
            pairs_of(evidence, lesson.cases[n], signals)
            for n in progress(positions, "Comparing reports", len(positions))
        ]
        group = np.array([hash(outcomes.group(id)) for id in evidence.library.ids])
        right = [
            group[pairs.rows] == group[lesson.cases[n].text.row]
            for n, pairs in zip(positions, lists, strict=True)
        ]
        data = CandidateBatch([pairs.choice for pairs in lists], right)

        def ranker(chosen: Array) -> Ranker:
            if is_repeat[positions[chosen]].sum() < _FEWEST_TO_LEARN / 2:
                return Ranker()
            weight = lesson.recency(positions[chosen], _HALF_LIFE)
            return Ranker.fit(data, chosen, weight, _REGIMEN, odds_inflated=1 / sampling[chosen])

        held = np.flatnonzero(lesson.is_held_out(positions))

        def tried(ranker: Ranker) -> tuple[Array, Array]:
            """On the held-out reports: the first probability, and the rank of the right answer."""
            firsts, ranks = np.zeros((2, len(held)))
            for k, chances in enumerate(ranker.probabilities_of(data, held)):
                leaders, probabilities = _by_group(lists[held[k]].groups, chances, 5)
                firsts[k] = probabilities[0]
                ranks[k] = np.flatnonzero(right[held[k]][leaders]).min(initial=5)
            return firsts, ranks

        firsts, ranks = tried(ranker(np.flatnonzero(positions < lesson.older)))
        repeated = is_repeat[positions[held]]
        by_words = [right[n][best(lists[n].features["word cosine"], 5)].any() for n in held]
        score = share_score("recall@5", (ranks < 5)[repeated], np.array(by_words, bool)[repeated])

        final = ranker(np.arange(len(positions)))
        if score is None:
            limit = f"calibration needs {ENOUGH} recent linked duplicates, not {repeated.sum()}"
            return FitResult(cls(final, Platt(), signals), limit=limit)
        calibrated = Platt.fit(firsts, ranks == 0)(firsts)
        model = cls(final, Platt.matching(tried(final)[0], calibrated), signals)
        return FitResult(model, score, {"duplicate": cutoffs(calibrated, ranks == 0, len(held))})

    def check_features(self, config: Config) -> None:
        pass

    def predict(self, evidence: FeatureStore, case: Example, query: Query) -> list[Prediction]:
        """Candidates are scored as of the filing, and led to their originals as of now."""
        if not len(case.near.rows):
            return []
        now, top = second(query.now.timestamp()), query.top
        pairs = pairs_of(evidence, case, self.signals)
        _, groups = originals_of(evidence, pairs.rows, now)
        leaders, chances = _by_group(groups, self.ranker.probabilities(pairs.choice), top)
        return [
            _duplicate(evidence, case, pairs.rows[n], chance, now)
            for n, chance in zip(leaders, self.calibration(chances).tolist(), strict=True)
        ]


def _duplicate(
    evidence: FeatureStore, case: Example, row: int, probability: float, now: int
) -> Prediction:
    """A report that was itself closed as a duplicate gives way to its original."""
    library, links = evidence.library, evidence.timeline.links

    def is_older(id: str) -> bool:
        return id in library.rows and library.filed[library.rows[id]] < case.text.filed

    id = library.ids[row]
    if not is_older(end := links.original(id, now)):
        end = [id, *filter(is_older, links.chain(id, now))][-1]
    original = library.rows[end]
    why = [reason(evidence, case, original)]
    if original != row:
        why.insert(0, Reason("it resembles the duplicate", (library.ids[row],)))
    return Prediction("duplicate", end, probability, tuple(why), report=end)


def _examples(lesson: TrainingSet, is_repeat: Array, start: int) -> tuple[Array, Array]:
    """The positions of the cases to learn from, and the rate at which originals were sampled."""
    positions = np.arange(len(is_repeat))
    usable = np.array([len(case.near.rows) > 0 for case in lesson.cases]) & (positions >= start)
    unknown = np.array([lesson.outcomes.is_unlinked_duplicate(r) for r in lesson.final])
    repeats = positions[is_repeat & usable][-_MOST_REPEATS:]
    originals = positions[~is_repeat & usable & ~unknown & (positions < lesson.settled)]
    older = originals[(originals < lesson.older) & (originals >= repeats.min(initial=0))]
    step = len(older) // _MOST_ORIGINALS + 1
    chosen = np.sort(np.concatenate([repeats, older[::step], originals[originals >= lesson.older]]))
    sampling = np.where(chosen < lesson.older, 1 / step, 1)
    sampling[chosen >= lesson.settled] = 0.02  # as good as none: these teach only the order
    return chosen, sampling


def _by_group(groups: Array, chances: Array, top: int) -> tuple[Array, Array]:
    """The likeliest bugs: for each, its best candidate and the chances of all its reports."""
    chances = chances[: len(groups)]
    order = np.argsort(-chances, kind="stable")
    distinct, firsts = np.unique(groups[order], return_index=True)
    totals = np.bincount(groups, chances)[distinct]
    chosen = best(totals, top)
    return order[firsts[chosen]], totals[chosen]
