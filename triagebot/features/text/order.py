"""Which reports are older than which."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array, Growing, growing


class Older(NamedTuple):
    """Stands for the first `size` rows of an order, without copying them."""

    order: Array
    size: int

    @property
    def rows(self) -> Array:
        return self.order[: self.size]


class FilingOrder(Struct):
    """Sorts rows by filing time. Of two filed in one instant, the one seen first is older."""

    _filed: Growing = growing(np.float64)
    _sorted: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def filed(self) -> Array:
        """The filing times are by row. A purged report's is infinite, so it is older than none."""
        return self._filed.values

    @property
    def rows(self) -> Array:
        """These are the rows of the reports that are not purged, oldest first."""
        order, times = self._in_order()
        return order[: times.searchsorted(np.inf)]

    def set(self, rows: Array, filed: Array) -> None:
        if rows.max(initial=-1) >= len(self.filed) or (self.filed[rows] != filed).any():
            self._filed.put(rows, filed)
            self._sorted = None

    def older_than(self, filed: float, row: int) -> Older:
        order, times = self._in_order()
        start, end = times.searchsorted(filed), times.searchsorted(filed, side="right")
        size = int(start + order[start:end].searchsorted(row))
        if row < len(self.filed) and self.filed[row] < filed:  # itself, under an earlier date
            return Older(order[order != row], size - 1)
        return Older(order, size)

    def _in_order(self) -> tuple[Array, Array]:
        if self._sorted is None:
            order = np.argsort(self.filed, kind="stable")
            self._sorted = order, self.filed[order]
        return self._sorted
