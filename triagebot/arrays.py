"""Arrays that grow a row at a time, and their stored form."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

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


class Growing:
    """An array that rows can be added to. `values` is the part in use."""

    __slots__ = ("_room", "values")

    def __init__(self, room: Array, size: int = 0) -> None:
        self._room, self.values = room, room[:size]

    @classmethod
    def of(cls, dtype: DTypeLike, *shape: int) -> "Growing":
        """Make an empty one, each of whose rows has this shape."""
        return cls(np.zeros((0, *shape), dtype))

    def reach(self, size: int) -> Array:
        """Add zeros until there are at least `size` rows, and return `values`."""
        if size > len(self.values):
            self._room = grown(self._room, size)
            self.values = self._room[:size]
        return self.values

    def put(self, rows: Array, values: ArrayLike) -> None:
        self.reach(int(rows.max(initial=-1)) + 1)[rows] = values


def growing(dtype: DTypeLike, *shape: int) -> Any:
    """Declare a struct's field that starts as an empty `Growing`."""
    return msgspec.field(default_factory=lambda: Growing.of(dtype, *shape))


class Ragged(msgspec.Struct):
    """Holds arrays of different lengths end to end, so that many can be read at once."""

    _items: Growing
    _starts: Growing = growing(np.int64)
    _lengths: Growing = growing(np.int64)

    @classmethod
    def of(cls, dtype: DTypeLike, *shape: int) -> "Ragged":
        return cls(Growing.of(dtype, *shape))

    @property
    def lengths(self) -> Array:
        return self._lengths.values

    def __getitem__(self, row: int) -> Array:
        start = self._starts.values.item(row)
        return self._items.values[start : start + self._lengths.values.item(row)]

    def put(self, rows: Array, items: Array, lengths: Sequence[int] | Array) -> None:
        """Set these rows to the successive slices of `items`."""
        used = len(self._items.values)
        self._items.reach(used + len(items))[used:] = items
        self._starts.put(rows, used + np.cumsum(lengths) - lengths)
        self._lengths.put(rows, lengths)

    def put_bytes(self, rows: Array, contents: Sequence[bytes]) -> None:
        """Set each of these rows to the items that its bytes hold."""
        items = np.frombuffer(b"".join(contents), self._items.values.dtype)
        self.put(rows, items, [len(content) // items.itemsize for content in contents])

    def gather(self, rows: Array) -> tuple[Array, Array]:
        """Return all items of these rows, and for each item its row's position in `rows`."""
        lengths = self._lengths.values[rows]
        items = self._items.values.take(spans(self._starts.values[rows], lengths), axis=0)
        return items, np.repeat(np.arange(len(rows)), lengths)


def ragged(dtype: DTypeLike, *shape: int) -> Any:
    """Declare a struct's field that starts as an empty `Ragged`."""
    return msgspec.field(default_factory=lambda: Ragged.of(dtype, *shape))


def pack(value: object) -> bytes:
    """Encode a struct that holds arrays as MessagePack. Unlike a pickle, it runs no code."""
    return msgspec.msgpack.encode(value, enc_hook=lambda a: (a.dtype.str, a.shape, a.tobytes()))


def unpack(packed: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(packed, type=kind, dec_hook=_array)


def _array(_: type, parts: tuple[str, list[int], bytes]) -> Array:
    dtype, shape, content = parts
    return np.frombuffer(content, dtype).reshape(shape).copy()
