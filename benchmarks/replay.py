"""A tracker that lives through a finished history again, on a clock that the caller moves."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from adapters.markup import PlainMarkup
from adapters.report import Comment, Person, Report
from adapters.tracker import Defaults, Edit, Finding, Page
from triagebot.clock import Clock

BOT = "triagebot@example.org"
PAGE_SIZE = 200


class ReplayTracker:
    """`hazard` is called on the way to each request and back from each write, and may raise."""

    markup = PlainMarkup()

    def __init__(self, reports: Sequence[Report], clock: Clock, hazard: Callable[[], None]) -> None:
        self._reports = {report.id: report for report in reports}
        self._events = sorted((time, r.id) for r in reports for time in _moments(r))
        self._clock = clock
        self._hazard = hazard
        self.bot_comments: dict[str, list[datetime]] = defaultdict(list)

    def account(self) -> str:
        self._hazard()
        return BOT

    def changes(self, cursor: str | None) -> Iterator[Page]:
        end = bisect_right(self._events, self._clock(), key=lambda event: event[0])
        for start in range(int(cursor or 0), end, PAGE_SIZE):
            self._hazard()
            stop = min(start + PAGE_SIZE, end)
            ids = dict.fromkeys(id for _, id in self._events[start:stop])
            yield Page([self.present(id) for id in ids], (), str(stop))

    def present(self, id: str) -> Report:
        report = self._reports[id].as_of(self._clock())
        own = (Comment(author=BOT, time=time) for time in self.bot_comments.get(id, ()))
        comments = sorted((*report.comments, *own), key=lambda comment: comment.time)
        return replace(report, comments=tuple(comments))

    def fetch(self, id: str) -> Report | None:
        return self.present(id) if self.visible([id]) else None

    def visible(self, ids: Collection[str], cited_in: Report | None = None) -> set[str]:
        self._hazard()
        now = self._clock()
        return {id for id in ids if id in self._reports and self._reports[id].created <= now}

    def matching(self, ids: Collection[str]) -> set[str]:
        return set(ids)

    def may_cite(self, report: Report, other: Report) -> bool:
        return True

    def people(self, names: Collection[str]) -> list[Person]:
        self._hazard()
        return [Person(name) for name in names]

    def defaults(self, report: Report) -> Defaults:
        return Defaults()

    def url(self, report: Report) -> None:
        return None

    def own_comment_time(self, report: Report) -> datetime | None:
        self._hazard()
        return min(self.bot_comments.get(report.id, ()), default=None)

    def add_comment(self, report: Report, text: str) -> None:
        self._hazard()
        self.bot_comments[report.id].append(self._clock())
        self._hazard()

    def withdraw_comment(self, report: Report) -> None:
        raise NotImplementedError("a replay takes only comments")

    def apply(self, report: Report, edit: Edit) -> None:
        raise NotImplementedError("a replay takes only comments")

    def check(self, edits: Collection[str]) -> list[Finding]:
        return []


def _moments(report: Report) -> set[datetime]:
    times = [report.created, report.resolved or report.created]
    times += [comment.time for comment in report.comments]
    times += [change.time for change in report.history or ()]
    return {max(time, report.created) for time in times}
