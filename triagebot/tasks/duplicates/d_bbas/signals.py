"""The parts of D_BBAS that are switched on, learnt from a tracker and put to its pairs."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.store import Example, FeatureStore
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.duplicates.d_bbas import classic
from triagebot.tasks.duplicates.d_bbas.doc2vec import Doc2Vec
from triagebot.tasks.duplicates.d_bbas.siamese import Siamese, token_source
from triagebot.tasks.duplicates.settings import DuplicateSettings

SIGNAL_FEATURES = {"siamese": ("siamese",), "doc2vec": ("doc2vec",), "classic": classic.FEATURES}

_MOST_REPEATS = 1500
_NEAR_MISSES = 2  # for each duplicate pair
_MOST_DOCUMENTS = 10_000
_MOST_REMEMBERED = 100_000  # arrays, of all parts together


class Signals(Struct, frozen=True, dict=True):
    """Holds the parts of D_BBAS that are on. With none, it gives no features."""

    siamese: Siamese | None = None
    doc2vec: Doc2Vec | None = None
    classic: bool = False

    @classmethod
    def fit(cls, data: TrainingSet, before: int) -> "Signals":
        """Train on `data.examples[:before]` alone, so that a ranker can train on the others."""
        wanted = data.config.get(DuplicateSettings).signals
        siamese = doc2vec = None
        if "siamese" in wanted:
            token_vectors = token_source(data.features.index.encoder)
            siamese = Siamese.fit(token_vectors, *_summary_pairs(data, before))
        if "doc2vec" in wanted:
            examples = data.examples[:before][-_MOST_DOCUMENTS:]
            doc2vec = Doc2Vec.fit(
                [data.features.with_description(example.text.row) for example in examples]
            )
        return cls(siamese, doc2vec, "classic" in wanted)

    @property
    def features_off(self) -> set[str]:
        """These features belong to the signals that are off."""
        return {
            n for part, names in SIGNAL_FEATURES.items() if not getattr(self, part) for n in names
        }

    def columns(self, features: FeatureStore, example: Example, rows: Array) -> dict[str, Array]:
        """Compare the example with the older reports at `rows`. Each column is (rows,)."""
        columns: dict[str, Array] = {}

        def arrays(part: str, make: Callable[[Report], Array]) -> list[Array]:
            return self._arrays(features, example, rows, part, make)

        def cosines(part: str, make: Callable[[Report], Array]) -> None:
            vectors = np.array(arrays(part, make))
            columns[part] = vectors[1:] @ vectors[0]

        if siamese := self.siamese:
            token_vectors = token_source(features.index.encoder)
            cosines("siamese", lambda report: siamese.vector(token_vectors(report.summary)))
        if self.doc2vec:
            cosines("doc2vec", self.doc2vec.vector)
        if self.classic:
            ours, *theirs = arrays("classic", classic.profile)
            found = classic.columns(features, example, rows, ours, theirs)
            columns |= {f"classic_{name}": values for name, values in found.items()}
        return columns

    @cached_property
    def _remembered(self) -> dict[int, Array]:
        """This LRU cache is keyed by a hash of the text, so that an edit is noticed."""
        return {}

    def _arrays(
        self,
        features: FeatureStore,
        example: Example,
        rows: Array,
        part: str,
        make: Callable[[Report], Array],
    ) -> list[Array]:
        """Return what `make` gives for the example's report, then for each of `rows`."""
        index, remembered = features.index, self._remembered
        subjects = [
            (example.report, example.text.row, example.text.term_counts, example.text.lines)
        ]
        subjects += [
            (features.as_filed[row], row, index.term_counts.rows[row], index.lines.rows[row])
            for row in rows.tolist()
        ]
        arrays = []
        for report, row, term_counts, lines in subjects:
            key = hash((part, report.id, report.summary, term_counts.tobytes(), lines.tobytes()))
            if (array := remembered.pop(key, None)) is None:
                is_whole = report.description is not None or not len(lines)
                array = make(report if is_whole else features.with_description(row))
            remembered[key] = array
            arrays.append(array)
            if len(remembered) > _MOST_REMEMBERED:
                del remembered[next(iter(remembered))]
        return arrays


def _summary_pairs(data: TrainingSet, before: int) -> tuple[list[tuple[str, str]], Array]:
    """Pair each duplicate with its original, its nearest misses and one report at random."""
    features, random = data.features, np.random.default_rng(0)
    examples = data.examples[:before]
    firsts: dict[str, Example] = {}
    repeats = []
    for n, example in enumerate(examples):
        if (
            first := firsts.setdefault(data.outcomes.group(example.report.id), example)
        ) is not example:
            repeats.append((example, first, examples[random.integers(n)]))
    pairs, same = [], []
    for example, first, stranger in repeats[-_MOST_REPEATS:]:
        near = (features.as_filed[row] for row in example.near.rows.tolist())
        misses = [r for r in near if not data.outcomes.same_bug(r.id, example.report.id)]
        for other in first.report, stranger.report, *misses[:_NEAR_MISSES]:
            pairs.append((example.report.summary, other.summary))
            same.append(data.outcomes.same_bug(other.id, example.report.id))
    return pairs, np.array(same, bool)
