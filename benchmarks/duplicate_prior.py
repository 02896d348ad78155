"""Refits the duplicate model's prior weights, and prints them beside the present ones.

python -m benchmarks.duplicate_prior CORPUS.jsonl.gz [CORPUS.jsonl.gz ...]

It is one logistic regression over the candidate pairs of all corpora. Only the older three
quarters of each are read, as they stood then: the newest quarter is kept for measuring accuracy.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from adapters.report import Report
from benchmarks import corpus
from triagebot.arrays import Array
from triagebot.config import Config
from triagebot.features.tables import feature_table
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.hyperparameters import PARAMS
from triagebot.tasks.duplicates.pairs import pairs_of
from triagebot.terminal import progress

NAMES = tuple(PARAMS.prior_weights)


def older_part(path: Path, newest: int) -> list[Report]:
    """Return the `newest` reports of the older three quarters, rewound to the end of those."""
    reports = corpus.read_corpus(path, newest=0)  # all of them
    older = reports[: len(reports) * 3 // 4][-newest:]
    corpus.require(len(older), 2, f"older reports in {path}")
    return [report.as_of(older[-1].created) for report in older]


def labelled_pairs(data: TrainingSet) -> tuple[Array, Array]:
    """Return the prior's features, (pairs, features), and which pairs are one bug, (pairs,)."""
    tables, labels = [np.zeros((0, len(NAMES)), np.float32)], []
    for n in progress(range(data.settled_end), "Computing duplicate features", data.settled_end):
        example, ids = data.examples[n], data.features.index.ids
        if len(example.near.rows) and not data.outcomes.is_unlinked_duplicate(data.final[n]):
            pairs = pairs_of(data.features, example, Signals())
            tables.append(feature_table(NAMES, {name: pairs.columns[name] for name in NAMES}))
            labels += [data.outcomes.same_bug(example.report.id, ids[row]) for row in pairs.rows]
    return np.concatenate(tables), np.array(labels, bool)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", type=Path, nargs="+", help="JSON Lines, plain or gzipped")
    parser.add_argument("--newest", type=int, default=30_000, help="reports each (%(default)s)")
    options = parser.parse_args()
    with corpus.experiment() as state:
        parts = []
        for n, path in enumerate(options.corpora):
            reports = older_part(path, options.newest)
            with corpus.features_of(reports, Config(), state / str(n)) as features:
                parts.append(labelled_pairs(TrainingSet(features, np.inf)))
        table, labels = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        corpus.require(int(labels.sum()), PARAMS.min_positives, "duplicate pairs")
        fitted = LogisticRegression(solver="newton-cholesky").fit(table.astype(float), labels)
        corpus.table(
            f"{len(labels):,} pairs, of which {labels.sum():,} are one bug",
            ["Feature", "present weight", "refitted"],
            zip(
                ("intercept", *NAMES),
                (PARAMS.prior_intercept, *PARAMS.prior_weights.values()),
                (*fitted.intercept_, *fitted.coef_[0]),
                strict=True,
            ),
        )


if __name__ == "__main__":
    main()
