"""Which report had been closed as a duplicate of which, at any moment."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

Link = tuple[float, str]  # from when on it holds, and the report that it leads to


class DuplicateLinks(Struct, dict=True):
    """Holds dated duplicate links, and follows them as they stood at any moment."""

    _links: dict[str, Link] = {}

    def __post_init__(self) -> None:
        self._repeated_at: dict[str, list[float]] = defaultdict(list)  # by original, sorted
        for since, original in self._links.values():
            insort(self._repeated_at[original], since)
        # Path compression, as in union-find. A shortcut holds from the latest link that it skips.
        self._shortcuts: dict[str, Link] = {}

    def set(self, id: str, link: Link | None) -> None:
        """Add, replace or remove a report's link."""
        if link == self._links.get(id):
            return
        if old := self._links.pop(id, None):
            self._repeated_at[old[1]].remove(old[0])
            self._shortcuts.clear()
        if link:
            self._links[id] = link
            insort(self._repeated_at[link[1]], link[0])

    def times_repeated(self, id: str, now: int) -> int:
        return bisect_left(self._repeated_at.get(id, ()), now)

    def chain(self, id: str, now: int) -> Iterator[str]:
        """Yield the report, what it was a duplicate of by `now`, and so on, each once."""
        seen = set()
        while id not in seen:
            yield id
            seen.add(id)
            if (link := self._links.get(id)) and link[0] < now:
                id = link[1]

    def original(self, id: str, now: int) -> str:
        """Return the end of the report's chain. The least id of a cycle stands for it."""
        path: dict[str, float] = {}
        while id not in path and (step := self._step(id, now)):
            path[id] = step[0]
            id = step[1]
        since = float("-inf")
        if id in path and id != next(reversed(path)):  # a circle, not yet shortened to one report
            id, since = min(self.chain(id, now)), max(path.values())
        for passed, time in reversed(path.items()):
            since = max(since, time)
            self._shortcuts[passed] = since, id
        return id

    def _step(self, id: str, now: int) -> Link | None:
        for link in self._shortcuts.get(id), self._links.get(id):
            if link and link[0] < now:
                return link
        return None
