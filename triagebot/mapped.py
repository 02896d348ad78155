"""Stores a struct that holds large arrays, so that it opens at once and processes share it.

The file holds the arrays, then the struct as MessagePack with their places, then that one's place.
It is mapped copy-on-write: what a process changes stays its own, and never reaches the file.
"""

import mmap
from typing import IO, Any, TypeVar

import msgspec
import numpy as np

from triagebot.arrays import Array, Growing

T = TypeVar("T")

_ALIGNMENT = 64
_OFFSET_SIZE = 8
_FEWEST_SPARE = 2000  # rows

_Place = tuple[str, list[int], int, int]  # type, shape, offset, and the rows in use


def dump(value: object, file: IO[bytes]) -> None:
    def write(held: Array | Growing) -> _Place:
        array = held.values if isinstance(held, Growing) else held
        # The room to grow into is a hole in the file, so it takes no space.
        spare = len(array) // 8 + _FEWEST_SPARE if isinstance(held, Growing) else 0
        offset = file.seek(-file.tell() % _ALIGNMENT, 1)
        file.write(np.ascontiguousarray(array).ravel().view(np.uint8).data)
        file.seek(spare * array.itemsize * int(np.prod(array.shape[1:])), 1)
        return array.dtype.str, [len(array) + spare, *array.shape[1:]], offset, len(array)

    struct = msgspec.msgpack.encode(value, enc_hook=write)
    file.write(struct + file.tell().to_bytes(_OFFSET_SIZE))


def load(file: IO[bytes], kind: type[T]) -> T:
    """The arrays stay valid after the file is closed, replaced or deleted."""
    content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def view(wanted: type, place: _Place) -> Any:
        dtype, shape, offset, used = place
        array = np.frombuffer(content, dtype, int(np.prod(shape)), offset).reshape(shape)
        return Growing(array, used) if wanted is Growing else array

    struct = content[int.from_bytes(content[-_OFFSET_SIZE:]) : -_OFFSET_SIZE]
    return msgspec.msgpack.decode(struct, type=kind, dec_hook=view)
