"""Which reports are older than which."""

from typing import NamedTuple

import numpy as np

from triagebot.arrays import Array, grown


class Older(NamedTuple):
    """Stands for the first `size` rows of an order, without copying them."""

    order: Array
    size: int

    @property
    def rows(self) -> Array:
        return self.order[: self.size]


class FilingOrder:
    """Sorts rows by filing time. Of two filed in one instant, the one seen first is older."""

    def __init__(self) -> None:
        self._filed: Array = np.zeros(0)
        self._size = 0
        self._sorted: tuple[Array, Array] | None = None

    @property
    def filed(self) -> Array:
        """The filing times are by row. A purged report's is infinite, so it is older than none."""
        return self._filed[: self._size]

    @property
    def rows(self) -> Array:
        """These are the rows of the reports that are not purged, oldest first."""
        order, times = self._in_order()
        return order[: times.searchsorted(np.inf)]

    def set(self, rows: Array, filed: Array) -> None:
        size = max(self._size, int(rows.max(initial=-1)) + 1)
        self._filed = grown(self._filed, size)
        if size > self._size or (self._filed[rows] != filed).any():
            self._filed[rows], self._size, self._sorted = filed, size, None

    def older_than(self, filed: float, row: int) -> Older:
        order, times = self._in_order()
        start, end = times.searchsorted(filed), times.searchsorted(filed, side="right")
        size = int(start + order[start:end].searchsorted(row))
        if row < self._size and self._filed[row] < filed:  # itself, under an earlier date
            return Older(order[order != row], size - 1)
        return Older(order, size)

    def _in_order(self) -> tuple[Array, Array]:
        if self._sorted is None:
            order = np.argsort(self.filed, kind="stable")
            self._sorted = order, self.filed[order]
        return self._sorted
