"""Events filed by where they happened, so that the latest before any moment are one slice."""

from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from triagebot.arrays import Array, grown

K = TypeVar("K", bound=Hashable)

TIME, ROW, SUBJECT = range(3)  # the columns of a log
_EMPTY: Array = np.zeros((0, 3), np.uint32)


class Codes(Generic[K]):
    """Gives each name a number. The numbers hold within one process: models never store them."""

    def __init__(self) -> None:
        self.names: list[K] = []
        self._codes: dict[K, int] = {}

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, name: K) -> int:
        code = self._codes.get(name)
        if code is None:
            code = self._codes[name] = len(self.names)
            self.names.append(name)
        return code


class Logs:
    """Holds many logs of (time, row, subject), each sorted by time and found by an integer key."""

    def __init__(self) -> None:
        self._logs: dict[int, Array] = {}
        self._room: dict[int, Array] = {}  # for logs that have changed: each with its spare rows

    def before(self, key: int, now: int) -> Array:
        log = self._logs.get(key, _EMPTY)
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
            if key in self._logs:
                start, tail = self._tail(key, new[0, TIME])
                tail = np.concatenate([tail, new])
                self._rewrite(key, start, tail[np.lexsort((tail[:, ROW], tail[:, TIME]))])
            else:
                self._logs[key] = new.copy()  # a view would keep the whole batch in memory

    def drop(self, keys: Array, rows: Array, since: int) -> None:
        """Take what these reports put in these logs, none of it before `since`, out again."""
        for key in np.unique(keys).tolist():
            start, tail = self._tail(key, since)
            self._rewrite(key, start, tail[~np.isin(tail[:, ROW], rows)])

    def _tail(self, key: int, since: int) -> tuple[int, Array]:
        start = len(self.before(key, since))
        return start, self._logs[key][start:]

    def _rewrite(self, key: int, start: int, tail: Array) -> None:
        """Replace the tail in place, so that a new event costs the same however long the log is."""
        end = start + len(tail)
        room = self._room[key] = grown(self._room.get(key, self._logs[key]), end)
        room[start:end] = tail
        self._logs[key] = room[:end]
