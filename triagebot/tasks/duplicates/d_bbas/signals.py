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

_MOST_REPEATS = 1500
_NEAR_MISSES = 2  # for each duplicate pair
_MOST_DOCUMENTS = 10_000
_MOST_REMEMBERED = 100_000  # arrays, of all parts together


class Signals(Struct, frozen=True, dict=True):
    siamese: Siamese | None = None
    doc2vec: Doc2Vec | None = None
    classic: bool = False

    @classmethod
    def fit(cls, lesson: TrainingSet, before: int) -> "Signals":
        """Learn from `lesson.cases[:before]` alone, so that a ranker can learn on the others."""
        wanted = lesson.config.get(DuplicateSettings).signals
        siamese = doc2vec = None
        if "siamese" in wanted:
            token_vectors = token_source(lesson.evidence.library.encoder)
            siamese = Siamese.fit(token_vectors, *_summary_pairs(lesson, before))
        if "doc2vec" in wanted:
            cases = lesson.cases[:before][-_MOST_DOCUMENTS:]
            doc2vec = Doc2Vec.fit([lesson.evidence.whole(case.text.row) for case in cases])
        return cls(siamese, doc2vec, "classic" in wanted)

    def features(self, evidence: FeatureStore, case: Example, rows: Array) -> dict[str, Array]:
        """Features of the case against each of the older reports at `rows`, by name."""
        features: dict[str, Array] = {}

        def arrays(part: str, make: Callable[[Report], Array]) -> list[Array]:
            return self._arrays(evidence, case, rows, part, make)

        def cosines(part: str, make: Callable[[Report], Array]) -> None:
            vectors = np.array(arrays(part, make))
            features[part] = vectors[1:] @ vectors[0]

        if siamese := self.siamese:
            token_vectors = token_source(evidence.library.encoder)
            cosines("siamese", lambda report: siamese.vector(token_vectors(report.summary)))
        if self.doc2vec:
            cosines("doc2vec", self.doc2vec.vector)
        if self.classic:
            ours, *theirs = arrays("classic", classic.profile)
            found = classic.features(evidence, case, rows, ours, theirs)
            features |= {f"classic {name}": values for name, values in found.items()}
        return features

    @cached_property
    def _remembered(self) -> dict[int, Array]:
        """By a hash of the text, so that an edit is noticed. The longest unused comes first."""
        return {}

    def _arrays(
        self,
        evidence: FeatureStore,
        case: Example,
        rows: Array,
        part: str,
        make: Callable[[Report], Array],
    ) -> list[Array]:
        """What `make` gives for the case's report, then for each of `rows`."""
        library, remembered = evidence.library, self._remembered
        subjects = [(case.report, case.text.row, case.text.bag, case.text.lines)]
        subjects += [
            (evidence.as_filed[row], row, library.bags.rows[row], library.lines.rows[row])
            for row in rows.tolist()
        ]
        arrays = []
        for report, row, bag, lines in subjects:
            key = hash((part, report.id, report.summary, bag.tobytes(), lines.tobytes()))
            if (array := remembered.pop(key, None)) is None:
                is_whole = report.description is not None or not len(lines)
                array = make(report if is_whole else evidence.whole(row))
            remembered[key] = array
            arrays.append(array)
            if len(remembered) > _MOST_REMEMBERED:
                del remembered[next(iter(remembered))]
        return arrays


def _summary_pairs(lesson: TrainingSet, before: int) -> tuple[list[tuple[str, str]], Array]:
    """Each duplicate with its original, with its nearest misses, and with one report at random."""
    evidence, random = lesson.evidence, np.random.default_rng(0)
    cases = lesson.cases[:before]
    firsts: dict[str, Example] = {}
    repeats = []
    for n, case in enumerate(cases):
        if (first := firsts.setdefault(lesson.outcomes.group(case.report.id), case)) is not case:
            repeats.append((case, first, cases[random.integers(n)]))
    pairs, same = [], []
    for case, first, stranger in repeats[-_MOST_REPEATS:]:
        near = (evidence.as_filed[row] for row in case.near.rows.tolist())
        misses = [r for r in near if not lesson.outcomes.same_bug(r.id, case.report.id)]
        for other in first.report, stranger.report, *misses[:_NEAR_MISSES]:
            pairs.append((case.report.summary, other.summary))
            same.append(lesson.outcomes.same_bug(other.id, case.report.id))
    return pairs, np.array(same, bool)
