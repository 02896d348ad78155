"""Finds the older reports that are most like a report. These are its edges in the report graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import msgspec
import numpy as np

from triagebot.arrays import Array, best
from triagebot.features.text import terms
from triagebot.features.text.corpus_index import CorpusIndex, Text
from triagebot.features.text.postings import word_weights_of
from triagebot.features.text.terms import Kind
from triagebot.terminal import progress

DAY = 86_400
NEAREST = 100
_QUERY_WORDS = 40  # the rarest; the others cost most and tell least
_EMBEDDING_SHARE = 0.4  # its share of the similarity; words have the rest
_AGE_PENALTY = 0.04  # of similarity, for each factor e in age
_PLACE_BONUS = 0.03  # for the same product, and again for the same component
_SIMILAR = 0.25
_BATCH = 128
_OUTGROWN = 1.05  # edges are found again once an import has put this many more reports before them
_decode = msgspec.msgpack.Decoder(tuple[list[str], bytes]).decode


@dataclass(frozen=True)
class NeighbourList:
    """Lists the older reports most like one report, best first. Both arrays are (neighbours,)."""

    rows: Array
    similarity: Array  # of words and embeddings together, from 0 to 1

    def similar(self, most: int) -> Array:
        """Return the positions of the first few that a comment may call similar."""
        return np.flatnonzero(self.similarity >= _SIMILAR)[:most]


def discounted(similarity: Array, days: Array) -> Array:
    """Lower each similarity by the age of the other report."""
    lowered: Array = similarity - _AGE_PENALTY * np.log(days.clip(0) + 10)
    return lowered


class Neighbours:
    """Searches the index for each report's nearest older reports, and caches them as edges."""

    def __init__(self, index: CorpusIndex) -> None:
        self._index = index
        self._unsaved: dict[int, NeighbourList] = {}

    def search(self, texts: Sequence[Text]) -> Iterator[NeighbourList]:
        """Compare each text with every older report."""
        index = self._index
        olders = [index.order.older_than(text.filed, text.row) for text in texts]
        span = int(max(olders, key=lambda older: older.size).rows.max(initial=-1)) + 1
        embedding_cosines = np.array([text.vector for text in texts]) @ index.vectors[:span].T
        for text, older, embedding_cosine in zip(texts, olders, embedding_cosines, strict=True):
            index.term_counts.count_only(older)
            similarity = self._word_scores(text)[:span]
            if len(text.vector):
                similarity += _EMBEDDING_SHARE * (embedding_cosine - similarity)
            days = (text.filed - index.filed[:span]).astype(np.float32) / DAY
            priority = discounted(similarity, days)
            for ours, theirs in zip(text.place, index.places[:span].T, strict=True):
                priority += (theirs == ours) * np.float32(_PLACE_BONUS)
            rows = older.rows[best(priority.take(older.rows), NEAREST)]
            # Rounded as it is stored, so that training and answering see the same numbers.
            yield NeighbourList(
                rows, similarity[rows].clip(0, 1).astype(np.float16).astype(np.float32)
            )

    def near(self, texts: Sequence[Text]) -> Iterator[NeighbourList]:
        """Search for these. Where a report lacks edges, what is found serves as those too."""
        for text, near in zip(texts, self.search(texts), strict=True):
            if text.held and self._kept(text.row) is None:
                self._keep({text.row: near})
            yield near

    def edges(self, rows: Sequence[int]) -> list[NeighbourList]:
        """Return the neighbours of reports in the index. They are found once, then read back."""
        found = {row: near for row in rows if (near := self._kept(row))}
        missing = [row for row in rows if row not in found]
        missing.sort(key=self._index.filed.__getitem__)
        found.update(progress(self._connect(missing), "Finding similar reports", len(missing)))
        return [found[row] for row in rows]

    def _connect(self, rows: list[int]) -> Iterator[tuple[int, NeighbourList]]:
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            found = dict(zip(batch, self.search([*map(self._index.text, batch)]), strict=True))
            self._keep(found)
            self._index.heartbeat()
            yield from found.items()

    def _keep(self, found: dict[int, NeighbourList]) -> None:
        index = self._index
        if index.saving:
            index.cache.store_edges(
                (index.ids[row], index.source(row), self._older(row), self._encode(near))
                for row, near in found.items()
            )
        else:
            self._unsaved.update(found)

    def _word_scores(self, text: Text) -> Array:
        words, weights = word_weights_of(text.term_counts)
        idf = self._index.term_counts.idf(words + (Kind.WORD << terms.HASH_BITS)) ** 1.5
        heaviest = best(weights * idf, _QUERY_WORDS)
        query = (weights * idf)[heaviest]
        query /= np.linalg.norm(query) or 1
        return self._index.postings.scores(words[heaviest], query, len(self._index))

    def _older(self, row: int) -> int:
        return self._index.order.older_than(self._index.filed[row], row).size

    def _encode(self, near: NeighbourList) -> bytes:
        ids = [self._index.ids[row] for row in near.rows.tolist()]
        return msgspec.msgpack.encode((ids, near.similarity.astype(np.float16).tobytes()))

    def _kept(self, row: int) -> NeighbourList | None:
        """Return the edges that were found before, if they still hold."""
        if row in self._unsaved:
            return self._unsaved[row]
        index = self._index
        stored = index.cache.edges(index.ids[row], index.source(row))
        if stored is None or self._older(row) > stored[0] * _OUTGROWN:
            return None
        ids, similarity = _decode(stored[1])
        rows = np.fromiter(map(index.rows.get, ids, repeat(row)), np.int64, len(ids))
        kept = (rows != row) & (index.filed[rows] <= index.filed[row])  # some may be purged
        return NeighbourList(
            rows[kept], np.frombuffer(similarity, np.float16)[kept].astype(np.float32)
        )
