"""Arrays that grow a row at a time, and their stored form."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
T = TypeVar("T")


def grown(array: Array, size: int) -> Array:
    """Return `array` with room for `size` rows. Spare room makes a run of additions cheap."""
    if size <= len(array):
        return array
    larger = np.zeros((size + size // 8, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def spans(starts: Array, lengths: Array) -> Array:
    """Return the indices in all of these ranges, end to end."""
    ends = np.cumsum(lengths)
    indices: Array = np.repeat(starts - ends + lengths, lengths)
    indices += np.arange(len(indices))
    return indices


def best(scores: Array, count: int) -> Array:
    """Return the indices of the `count` highest scores, highest first. Lower indices win ties."""
    bar = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    chosen = np.flatnonzero(scores >= bar)
    return chosen[np.argsort(-scores[chosen], kind="stable")[:count]]


class Ragged:
    """Holds arrays of different lengths end to end, so that many can be read at once."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self._items: Array = np.zeros((0, *shape), dtype)
        self._used = 0
        self._starts: Array = np.zeros(0, np.int64)
        self._lengths: Array = np.zeros(0, np.int64)

    def __getitem__(self, row: int) -> Array:
        return self._items[self._starts[row] : self._starts[row] + self._lengths[row]]

    def put(self, rows: Array, items: Array, lengths: Sequence[int] | Array) -> None:
        """Set these rows to the successive slices of `items`."""
        self._items = grown(self._items, self._used + len(items))
        self._items[self._used : self._used + len(items)] = items
        self._starts = grown(self._starts, rows.max(initial=-1) + 1)
        self._lengths = grown(self._lengths, rows.max(initial=-1) + 1)
        self._starts[rows] = self._used + np.cumsum(lengths) - lengths
        self._lengths[rows] = lengths
        self._used += len(items)

    def gather(self, rows: Array) -> tuple[Array, Array]:
        """Return all items of these rows, and for each item its row's position in `rows`."""
        lengths = self._lengths[rows]
        items = self._items.take(spans(self._starts[rows], lengths), axis=0)
        return items, np.repeat(np.arange(len(rows)), lengths)


def pack(value: object) -> bytes:
    """Encode a struct that holds arrays as MessagePack. Unlike a pickle, it runs no code."""
    return msgspec.msgpack.encode(value, enc_hook=lambda a: (a.dtype.str, a.shape, a.tobytes()))


def unpack(packed: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(packed, type=kind, dec_hook=_array)


def _array(_: type, parts: tuple[str, list[int], bytes]) -> Array:
    dtype, shape, content = parts
    return np.frombuffer(content, dtype).reshape(shape).copy()
