"""The metrics and the baseline for duplicates."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array, best
from triagebot.config import Config
from triagebot.features.store import FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.neighbours import DAY
from triagebot.formats import out_of
from triagebot.ml.card import ModelCard
from triagebot.ml.metrics import (
    ScoredPredictions,
    average_precision,
    calibration_error,
    ratio,
    reach,
    total,
)
from triagebot.ml.truth import GroundTruth
from triagebot.storage.predictions import Prediction
from triagebot.tasks.evaluation import (
    Answerer,
    Answers,
    JudgedComment,
    Metrics,
    TaskEvaluation,
    Trainer,
)
from triagebot.tasks.interface import Task

_TOP = 10
_RANKS = 1, 3, 5, _TOP
_YEAR = 365 * DAY
_K1, _B = 1.2, 0.75  # BM25's usual values


class DuplicateEvaluation(TaskEvaluation):
    """Measures recall among the true duplicates, and precision of flagging among all reports."""

    titles = {
        "dup_recall@1": "Same bug ranked first",
        "dup_recall@3": "Same bug in the top 3",
        "dup_recall@5": "Same bug in the top 5",
        "dup_recall@10": "Same bug in the top 10",
        "dup_flag_ap": "Average precision of flagging",
        "dup_recall@p50": "Caught with half the flags right",
        "dup_ece": "Calibration error",
    }
    headline = "dup_recall@5"
    compared = ("dup_recall@5", "dup_flag_ap")
    judged_as = "repeat an older one"
    claim = "The first candidate is the same bug"
    coverage = "Share of reports flagged"

    def __init__(self, task: Task, truth: GroundTruth) -> None:
        super().__init__(task, truth)
        repeats = truth.labels.repeats(truth.known)
        self.judged = np.array([report.id in repeats for report in truth.reports], bool)
        unlinked = np.array([*map(truth.labels.is_unlinked_duplicate, truth.reports)], bool)
        self._unlinked = unlinked & ~self.judged

    @classmethod
    def baselines(cls) -> dict[str, Trainer]:
        return {"BM25": bm25}

    @classmethod
    def methods(cls, config: Config) -> list[dict[str, Any]]:
        signals = ("siamese",) * config.encoder.enabled + ("doc2vec", "classic")
        return [{"signals": chosen} for chosen in ((), *zip(signals), signals)]

    def metrics(self, answers: Answers, weights: Array) -> Metrics:
        ranks, flags = self.ranks(answers), self.scored(answers)
        repeats = total(weights, self.judged)
        return {
            **{f"dup_recall@{k}": self.share(weights, ranks <= k, self.judged) for k in _RANKS},
            "dup_flag_ap": average_precision(weights, flags, repeats),
            "dup_recall@p50": ratio(reach(weights, flags, 0.5)[0], repeats),
            "dup_ece": calibration_error(weights, flags),
        }

    def scored(self, answers: Answers) -> ScoredPredictions:
        """Score all reports, so that false alarms count."""
        return self.firsts(answers, ~self._unlinked)

    def comment_counts(self, comments: Sequence[JudgedComment]) -> dict[str, int]:
        names = [section.name for section in self.task.sections(self.truth.config)]
        repeats = [comment for comment in comments if self.judged[comment.at]]
        return {
            "duplicates_shown": sum(any(n in c.verdicts for n in names) for c in comments),
            "duplicates": len(repeats),
            "duplicates_named": sum(any(map(c.verdicts.get, names)) for c in repeats),
        }

    def comment_sentences(self, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
        yield "Duplicates", f"Offered on {out_of(counts['duplicates_shown'], counts['reports'])}."
        if counts["duplicates"]:
            named = out_of(counts["duplicates_named"], counts["duplicates"], " true duplicates")
            yield "Duplicates", f"The comment names a right older report for {named}."

    def notes(self) -> Iterator[str]:
        if self._unlinked.any():
            yield (
                f"Closed as a duplicate, without saying of what: {self._unlinked.sum():,}. What the"
                " bot offered for those is counted neither right nor wrong."
            )


def bm25(features: FeatureStore, _: ModelCard) -> Answerer:
    """Search the reports of the last year with Okapi BM25."""
    index = features.index
    usual_length = max(1.0, _words(features, np.arange(len(index)))[2].sum() / len(index))

    def answer(reports: Sequence[Report]) -> Answers:
        since, until = reports[0].created.timestamp() - _YEAR, reports[-1].created.timestamp()
        rows = np.flatnonzero((index.filed >= since) & (index.filed <= until))
        owners, words, counts = _words(features, rows)
        length = np.bincount(owners, counts, len(rows))[owners] / usual_length
        weights = counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * length))
        postings = sparse.csc_array((weights, (owners, words)), (len(rows), 1 << terms.HASH_BITS))
        return [search(report, rows, postings) for report in reports]

    def search(report: Report, rows: Array, postings: sparse.csc_array) -> list[Prediction]:
        row = index.rows[report.id]
        filed, query = index.filed[row], _words(features, np.array([row]))[1]
        older = index.order.older_than(filed, row)
        index.term_counts.count_only(older)
        idf = index.term_counts.idf(query)
        scores = postings[:, query] @ idf / ((_K1 + 1) * idf.sum() + 1e-9)
        scores *= np.isin(rows, older.rows, kind="table") & (index.filed[rows] >= filed - _YEAR)
        found = {index.ids[rows[n]]: float(scores[n]) for n in best(scores, _TOP)}
        return [
            Prediction("duplicate", id, score, report=id)
            for id, score in found.items()
            if score > 0
        ]

    return answer


def _words(features: FeatureStore, rows: Array) -> tuple[Array, Array, Array]:
    """Return, for each word of these reports, its report's position, its id and its count."""
    term_counts, owners = features.index.term_counts.rows.gather(rows)
    is_word = terms.kinds(term_counts) == terms.Kind.WORD
    return owners[is_word], terms.ids(term_counts[is_word]), terms.counts(term_counts[is_word])
