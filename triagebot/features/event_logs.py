"""Events filed by where they happened, so that the latest before any moment are one slice."""

from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct, field

from triagebot.arrays import Array, grown

K = TypeVar("K", bound=Hashable)

TIME, ROW, SUBJECT = range(3)  # the columns of a log
_EMPTY: Array = np.zeros((0, 3), np.uint32)


class Codes(Struct, Generic[K], dict=True):
    """Gives each name a number. The numbers hold within one index: models never store them."""

    names: list[K] = []

    def __post_init__(self) -> None:
        self._codes = dict(zip(self.names, range(len(self.names)), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, name: K) -> int:
        code = self._codes.get(name)
        if code is None:
            code = self._codes[name] = len(self.names)
            self.names.append(name)
        return code


class Logs(Struct, dict=True):
    """Holds many logs of (time, row, subject), each sorted by time and found by an integer key."""

    # What `pack` has laid end to end, so that opening it does not depend on the number of logs.
    _keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    _bounds: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    _entries: np.ndarray = _EMPTY

    def __post_init__(self) -> None:
        self._logs: dict[int, Array] = {}  # those that have been used since
        self._room: dict[int, Array] = {}  # for logs that have changed: each with its spare rows

    def pack(self) -> None:
        keys = sorted(self._logs.keys() | self._keys.tolist())
        logs = [*map(self._log, keys)]
        self._keys, self._bounds = np.array(keys, np.int64), np.cumsum([0, *map(len, logs)])
        self._entries = np.concatenate([_EMPTY, *logs])
        self.__post_init__()

    def before(self, key: int, now: int) -> Array:
        if (log := self._logs.get(key)) is None:
            log = self._log(key)
        if not len(log) or log.item(-1, TIME) < now:
            return log
        return log[: log[:, TIME].searchsorted(np.uint32(now))]

    def add(self, keys: Array, entries: Array) -> None:
        """Add `entries`, of shape (events, 3), each to the log that its key names."""
        order = np.lexsort((entries[:, ROW], entries[:, TIME], keys))
        distinct, starts = np.unique(keys[order], return_index=True)
        entries, bounds = entries[order], [*starts.tolist(), len(keys)]
        for n, key in enumerate(distinct.tolist()):
            new = entries[bounds[n] : bounds[n + 1]]
            if len(self._log(key)) or key in self._room:
                start, tail = self._tail(key, new[0, TIME])
                tail = np.concatenate([tail, new])
                self._rewrite(key, start, tail[np.lexsort((tail[:, ROW], tail[:, TIME]))])
            else:
                self._logs[key] = new.copy()  # a view would keep the whole batch in memory

    def drop(self, keys: Array, rows: Array, since: int) -> None:
        """Take what these reports put in these logs, none of it before `since`, out again."""
        kept = np.ones(rows.max() + 2, bool)  # the last stands for all higher rows
        kept[rows] = False
        for key in np.unique(keys).tolist():
            start, tail = self._tail(key, since)
            self._rewrite(key, start, tail[kept.take(tail[:, ROW], mode="clip")])

    def _log(self, key: int) -> Array:
        if key not in self._logs:
            n = self._keys.searchsorted(key)
            packed = n < len(self._keys) and self._keys[n] == key
            self._logs[key] = self._entries[slice(*self._bounds[n : n + 2])] if packed else _EMPTY
        return self._logs[key]

    def _tail(self, key: int, since: int) -> tuple[int, Array]:
        start = len(self.before(key, since))
        return start, self._logs[key][start:]

    def _rewrite(self, key: int, start: int, tail: Array) -> None:
        """Replace the tail in place, so that a new event costs the same however long the log is."""
        end = start + len(tail)
        room = self._room[key] = grown(self._room.get(key, self._logs[key]), end)
        room[start:end] = tail
        self._logs[key] = room[:end]
