"""Finds the older reports that are most like a report. These are its edges in the report graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from triagebot.arrays import Array, best
from triagebot.terminal import progress
from triagebot.text import terms
from triagebot.text.library import Library, Text
from triagebot.text.postings import word_weights_of
from triagebot.text.terms import Kind

DAY = 86_400
NEAREST = 100
_QUERY_WORDS = 40  # the rarest; the others cost most and tell least
_MEANING = 0.4  # its share of the similarity; words have the rest
_AGE_PENALTY = 0.04  # of similarity, for each factor e in age
_PLACE_BONUS = 0.03  # for the same product, and again for the same component
_BATCH = 128
_OUTGROWN = 1.05  # edges are found again once an import has put this many more reports before them
_decode = msgspec.msgpack.Decoder(tuple[list[str], bytes]).decode


@dataclass(frozen=True)
class Near:
    """Older reports, the most promising first."""

    rows: Array
    similarity: Array  # words and meaning together, from 0 to 1


class Neighbours:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._unsaved: dict[int, Near] = {}

    def search(self, texts: Sequence[Text]) -> Iterator[Near]:
        """Compare each text with every older report."""
        library = self._library
        meanings = np.array([text.vector for text in texts]) @ library.vectors.T
        for text, meaning in zip(texts, meanings, strict=True):
            older = library.older_than(text.filed, text.row)
            library.bags.count_only(older)
            similarity = self._word_scores(text)
            if len(text.vector):
                similarity += _MEANING * (meaning - similarity)
            rows = np.flatnonzero(older)
            days = (text.filed - library.filed[rows]).astype(np.float32) / DAY
            promise = similarity[rows] - _AGE_PENALTY * np.log(days + 10)
            for ours, theirs in zip(text.place, library.places.T, strict=True):
                promise += (theirs[rows] == ours) * np.float32(_PLACE_BONUS)
            rows = rows[best(promise, NEAREST)]
            # Rounded as it is stored, so that training and answering see the same numbers.
            yield Near(rows, similarity[rows].clip(0, 1).astype(np.float16).astype(np.float32))

    def edges(self, rows: Sequence[int]) -> list[Near]:
        """The neighbours of reports that the library holds: found once, then read back."""
        found = {row: self._stored(row) for row in rows}
        missing = [row for row, near in found.items() if near is None]
        missing.sort(key=self._library.filed.__getitem__)
        for row, near in progress(self._connect(missing), "Linking reports", len(missing)):
            found[row] = near
        return [near for row in rows if (near := found[row])]

    def _connect(self, rows: list[int]) -> Iterator[tuple[int, Near]]:
        library = self._library
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            found = dict(zip(batch, self.search([*map(library.text, batch)]), strict=True))
            if library.saving:
                library.store.store_edges(
                    (library.ids[row], self._older(row), self._encode(near))
                    for row, near in found.items()
                )
            else:
                self._unsaved.update(found)
            library.heartbeat()
            yield from found.items()

    def _word_scores(self, text: Text) -> Array:
        words, weights = word_weights_of(text.bag)
        rarity = self._library.bags.rarity(words + (Kind.WORD << terms.HASH_BITS)) ** 1.5
        telling = best(weights * rarity, _QUERY_WORDS)
        query = (weights * rarity)[telling]
        query /= np.linalg.norm(query) or 1
        return self._library.postings.scores(words[telling], query, len(self._library))

    def _older(self, row: int) -> int:
        return int(np.count_nonzero(self._library.filed < self._library.filed[row]))

    def _encode(self, near: Near) -> bytes:
        ids = [self._library.ids[row] for row in near.rows.tolist()]
        return msgspec.msgpack.encode((ids, near.similarity.astype(np.float16).tobytes()))

    def _stored(self, row: int) -> Near | None:
        library = self._library
        if row in self._unsaved:
            return self._unsaved[row]
        stored = library.store.edges(library.ids[row])
        if stored is None or self._older(row) > stored[0] * _OUTGROWN:
            return None
        ids, similarity = _decode(stored[1])
        rows = np.array([library.rows.get(id, row) for id in ids], np.int64)
        kept = (rows != row) & (library.filed[rows] <= library.filed[row])  # some may be purged
        return Near(rows[kept], np.frombuffer(similarity, np.float16)[kept].astype(np.float32))
