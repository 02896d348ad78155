"""Ranks the older reports that retrieval found, and says how likely each is the same bug."""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.store import Example, FeatureStore
from triagebot.features.timeline import second
from triagebot.ml.calibration import MIN_LABELS, Platt, cutoffs, share_score
from triagebot.ml.ranker import CandidateBatch, Ranker, RankerHyperparameters
from triagebot.ml.training_set import FitResult, TrainingSet
from triagebot.storage.predictions import Prediction, Reason
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.pairs import originals_of, pairs_of
from triagebot.tasks.duplicates.reasons import reason
from triagebot.tasks.duplicates.settings import DuplicateSettings
from triagebot.tasks.interface import Query
from triagebot.terminal import progress

_RANKER = RankerHyperparameters(width=16, members=5, epochs=8, decay=0.3, dropout=0.08, rate=0.01)
_FEWEST_TO_LEARN = 30
_MOST_REPEATS = 3000
_MOST_ORIGINALS = 2000  # beside the held-out ones; they are many, and teach only when to keep quiet
_HALF_LIFE = 15_000


class DuplicateModel(Struct, frozen=True):
    ranker: Ranker
    calibration: Platt
    signals: Signals

    @classmethod
    def fit(cls, data: TrainingSet) -> "FitResult[DuplicateModel]":
        features, outcomes = data.features, data.outcomes
        everything = (features.latest[row] for row in features.index.order.rows.tolist())
        repeats = outcomes.repeats(everything)
        is_repeat = np.array([report.id in repeats for report in data.final], bool)
        if is_repeat.sum() < _FEWEST_TO_LEARN:
            limit = f"{is_repeat.sum()} linked duplicates are too few to learn from"
            return FitResult(
                cls(Ranker(), Platt(), Signals()), limit=f"{limit}: it goes by similarity alone"
            )

        # The Siamese network learns from labels too, so the ranker must meet it on other reports.
        start = (
            data.train_end // 2 if "siamese" in data.config.get(DuplicateSettings).signals else 0
        )
        signals = Signals.fit(data, start or data.train_end)
        positions, sampling = _examples(data, is_repeat, start)
        lists = [
            pairs_of(features, data.examples[n], signals)
            for n in progress(positions, "Comparing reports", len(positions))
        ]
        group = np.array([hash(outcomes.group(id)) for id in features.index.ids])
        labels = [
            group[pairs.rows] == group[data.examples[n].text.row]
            for n, pairs in zip(positions, lists, strict=True)
        ]
        batch = CandidateBatch([pairs.candidate_list for pairs in lists], labels)

        def ranker(chosen: Array) -> Ranker:
            if is_repeat[positions[chosen]].sum() < _FEWEST_TO_LEARN / 2:
                return Ranker()
            weight = data.recency(positions[chosen], _HALF_LIFE)
            return Ranker.fit(batch, chosen, weight, _RANKER, odds_inflated=1 / sampling[chosen])

        held = np.flatnonzero(data.is_held_out(positions))

        def tried(ranker: Ranker) -> tuple[Array, Array]:
            """On the held-out reports: the first probability, and the rank of the right answer."""
            firsts, ranks = np.zeros((2, len(held)))
            for k, probabilities in enumerate(ranker.probabilities_of(batch, held)):
                leaders, totals = _by_group(lists[held[k]].groups, probabilities, 5)
                firsts[k] = totals[0]
                ranks[k] = np.flatnonzero(labels[held[k]][leaders]).min(initial=5)
            return firsts, ranks

        firsts, ranks = tried(ranker(np.flatnonzero(positions < data.train_end)))
        repeated = is_repeat[positions[held]]
        by_words = [labels[n][best(lists[n].columns["word cosine"], 5)].any() for n in held]
        score = share_score("recall@5", (ranks < 5)[repeated], np.array(by_words, bool)[repeated])

        final = ranker(np.arange(len(positions)))
        if score is None:
            limit = f"calibration needs {MIN_LABELS} recent linked duplicates, not {repeated.sum()}"
            return FitResult(cls(final, Platt(), signals), limit=limit)
        calibrated = Platt.fit(firsts, ranks == 0)(firsts)
        model = cls(final, Platt.matching(tried(final)[0], calibrated), signals)
        return FitResult(model, score, {"duplicate": cutoffs(calibrated, ranks == 0, len(held))})

    def check_features(self, config: Config) -> None:
        pass

    def predict(self, features: FeatureStore, example: Example, query: Query) -> list[Prediction]:
        """Candidates are scored as of the filing, and led to their originals as of now."""
        if not len(example.near.rows):
            return []
        now, top = second(query.now.timestamp()), query.top
        pairs = pairs_of(features, example, self.signals)
        _, groups = originals_of(features, pairs.rows, now)
        leaders, probabilities = _by_group(
            groups, self.ranker.probabilities(pairs.candidate_list), top
        )
        return [
            _duplicate(features, example, pairs.rows[n], probability, now)
            for n, probability in zip(
                leaders, self.calibration(probabilities).tolist(), strict=True
            )
        ]


def _duplicate(
    features: FeatureStore, example: Example, row: int, probability: float, now: int
) -> Prediction:
    """A report that was itself closed as a duplicate gives way to its original."""
    index, links = features.index, features.timeline.links

    def is_older(id: str) -> bool:
        return id in index.rows and index.filed[index.rows[id]] < example.text.filed

    id = index.ids[row]
    if not is_older(end := links.original(id, now)):
        end = [id, *filter(is_older, links.chain(id, now))][-1]
    original = index.rows[end]
    why = [reason(features, example, original)]
    if original != row:
        why.insert(0, Reason("it resembles the duplicate", (index.ids[row],)))
    return Prediction("duplicate", end, probability, tuple(why), report=end)


def _examples(data: TrainingSet, is_repeat: Array, start: int) -> tuple[Array, Array]:
    """The positions of the cases to learn from, and the rate at which originals were sampled."""
    positions = np.arange(len(is_repeat))
    usable = np.array([len(example.near.rows) > 0 for example in data.examples]) & (
        positions >= start
    )
    unknown = np.array([data.outcomes.is_unlinked_duplicate(r) for r in data.final])
    repeats = positions[is_repeat & usable][-_MOST_REPEATS:]
    originals = positions[~is_repeat & usable & ~unknown & (positions < data.settled_end)]
    older = originals[(originals < data.train_end) & (originals >= repeats.min(initial=0))]
    step = len(older) // _MOST_ORIGINALS + 1
    chosen = np.sort(
        np.concatenate([repeats, older[::step], originals[originals >= data.train_end]])
    )
    sampling = np.where(chosen < data.train_end, 1 / step, 1)
    sampling[chosen >= data.settled_end] = 0.02  # as good as none: these teach only the order
    return chosen, sampling


def _by_group(groups: Array, probabilities: Array, top: int) -> tuple[Array, Array]:
    """The likeliest bugs: for each, its best candidate and the chances of all its reports."""
    probabilities = probabilities[: len(groups)]
    order = np.argsort(-probabilities, kind="stable")
    distinct, firsts = np.unique(groups[order], return_index=True)
    totals = np.bincount(groups, probabilities)[distinct]
    chosen = best(totals, top)
    return order[firsts[chosen]], totals[chosen]
