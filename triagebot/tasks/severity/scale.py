"""A tracker's own severity levels, in three bands around its usual one."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.config.vocabulary import Vocabulary
from triagebot.tasks.severity.settings import Band

BANDS: tuple[Band, ...] = ("severe", "normal", "minor")
BAND_NAMES = (*BANDS, "off_scale")
SEVERE, NORMAL, MINOR, OFF_SCALE = range(4)
_MOST_LEVELS = 12


class Scale(Struct, frozen=True):
    """Orders a tracker's levels, and gives the band of each."""

    levels: tuple[str, ...]  # most severe first, then those off the scale, such as `enhancement`
    bands: tuple[int, ...]

    @classmethod
    def of(cls, levels: Iterable[str | None], vocabulary: Vocabulary) -> "Scale":
        counts = Counter(levels).most_common()
        names = [n for n, _ in counts if n and not vocabulary.is_unset(n)][:_MOST_LEVELS]
        rank = {name: place for name in names if (place := vocabulary.rank(name)) is not None}
        usual = next(iter(rank.values()), 0)
        names.sort(key=lambda name: rank.get(name, np.inf))
        bands = [
            NORMAL + int(np.sign(rank[name] - usual)) if name in rank else OFF_SCALE
            for name in names
        ]
        return cls(tuple(names), tuple(bands))

    def index(self, level: str | None) -> int:
        """Return the level's number, or -1."""
        return self.levels.index(level) if level in self.levels else -1

    def band(self, level: str | None) -> Band | None:
        band = self.bands[self.index(level)] if level in self.levels else OFF_SCALE
        return None if band == OFF_SCALE else BANDS[band]

    @property
    def membership(self) -> Array:
        """This one-hot matrix has the shape (levels, 4). The fourth band is off the scale."""
        return np.eye(4, dtype=np.float32)[list(self.bands)]
