"""A tracker that lives through a finished history again, and takes comments and changes."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, timedelta
from heapq import heapify, heappop, heappush
from operator import attrgetter

from msgspec.structs import replace

from adapters.markup import WITHDRAWN, PlainMarkup
from adapters.report import Change, Comment, Person, Report
from adapters.tracker import Defaults, Edit, Finding, Page, PostedComment, Refused, Unavailable
from benchmarks.soak.world import Check, World

BOT = "triagebot@example.org"
PAGE_SIZE = 200
_SLOW = timedelta(seconds=100)  # longer than a poll's pause, and within the bot's patience
_BY_TIME = attrgetter("time")


class ReplayTracker:
    """`hazard` is called on the way to each request and back from each write, and may raise.

    As on a real tracker, what goes out of sight just stops appearing.
    """

    markup = PlainMarkup()

    def __init__(self, reports: Sequence[Report], world: World, hazard: Callable[[], None]) -> None:
        self.reports = {report.id: report for report in reports}  # as they will end
        self.private: set[str] = set()
        self.lost_product: str | None = None
        self.comments: dict[str, list[PostedComment]] = {}  # the bot's, also those on their way
        self.sent: deque[tuple[str, str]] = deque()  # each comment's report and text, to be checked
        self.comment_on_its_way_until = world.now
        self._world, self.hazard = world, hazard
        self._moved = {r.id for r in reports for c in r.history or () if c.field == "product"}
        self._coming = [(time, r.id) for r in reports for time in _moments(r)]
        heapify(self._coming)
        self._changed: list[str] = []  # a cursor is a position in this
        self._last_change: dict[str, int] = {}

    def shows(self, id: str) -> bool:
        report = self.reports.get(id)
        if report is None or report.created > self._world.now or id in self.private:
            return False
        if self.lost_product is None:
            return True
        if id in self._moved:
            report = report.as_of(self._world.now)
        return report.product != self.lost_product

    def present(self, id: str) -> Report:
        report = self.reports[id].as_of(self._world.now)
        if own := [Comment(author=BOT, time=c.time, by_bot=True) for c in self._arrived(id)]:
            return replace(report, comments=tuple(sorted((*report.comments, *own), key=_BY_TIME)))
        return report

    def change(self, id: str, who: str, field: str, new: str | None) -> None:
        """Set a field now. The corpus's own later changes to it still follow."""
        report, now = self.reports[id], self._world.now
        old, history = getattr(self.present(id), field), list(report.history or ())
        later = [n for n, c in enumerate(history) if c.field == field and c.time > now]
        if later:
            history[later[0]] = replace(history[later[0]], old=new)
        else:
            report = replace(report, **{field: new})
        history.append(Change(time=now, who=who, field=field, old=old, new=new))
        self.reports[id] = replace(report, history=tuple(sorted(history, key=_BY_TIME)))
        heappush(self._coming, (now, id))

    def account(self) -> str:
        self.hazard()
        return BOT

    def changes(self, cursor: str | None) -> Iterator[Page]:
        while self._coming and self._coming[0][0] <= self._world.now:
            _, id = heappop(self._coming)
            self._last_change[id] = len(self._changed)
            self._changed.append(id)
        unread = enumerate(self._changed[int(cursor or 0) :], int(cursor or 0))
        latest = [(n, id) for n, id in unread if self._last_change[id] == n]
        for start in range(0, len(latest), PAGE_SIZE):
            self.hazard()
            page = latest[start : start + PAGE_SIZE]
            reports = [self.present(id) for _, id in page if self.shows(id)]
            yield Page(reports, (), str(page[-1][0] + 1))

    def fetch(self, id: str) -> Report | None:
        return self.present(id) if self.visible([id]) else None

    def visible(self, ids: Collection[str], cited_in: Report | None = None) -> set[str]:
        self.hazard()
        return set(filter(self.shows, ids))

    def matching(self, ids: Collection[str]) -> set[str]:
        return set(ids)

    def may_cite(self, report: Report, other: Report) -> bool:
        return True

    def people(self, names: Collection[str]) -> list[Person]:
        self.hazard()
        return [Person(name) for name in names]

    def defaults(self, report: Report) -> Defaults:
        return Defaults()

    def url(self, report: Report) -> None:
        return None

    def own_comment_time(self, report: Report) -> datetime | None:
        return min((comment.time for comment in self.comments_by(report, [BOT])), default=None)

    def comments_by(self, report: Report, accounts: Collection[str]) -> list[PostedComment]:
        self.hazard()
        return self._arrived(report.id)

    def add_comment(self, report: Report, text: str) -> str:
        world = self._world
        self.hazard()
        is_slow = world.happens(world.odds.slow_comment)
        arrival = world.now + _SLOW * is_slow
        own = self.comments.setdefault(report.id, [])
        own.append(PostedComment(f"{report.id}.{len(own)}", arrival, text))
        self.sent.append((report.id, text))
        heappush(self._coming, (arrival, report.id))
        if is_slow:
            world.events["slow comments"] += 1
            self.comment_on_its_way_until = arrival
            raise Unavailable("the tracker took too long")
        self.hazard()
        return own[-1].id

    def edit_comment(self, report: Report, comment: PostedComment, text: str) -> None:
        self.hazard()
        own = self.comments[report.id]
        own[own.index(comment)] = PostedComment(comment.id, comment.time, text, text == WITHDRAWN)
        self._world.events["edited comments"] += 1
        self.hazard()

    def withdraw(self, report: Report, comment: PostedComment) -> None:
        self.edit_comment(report, comment, WITHDRAWN)

    def withdraw_comment(self, report: Report) -> None:
        raise NotImplementedError("the bot calls `withdraw` where a tracker has it")

    def apply(self, report: Report, edit: Edit) -> None:
        """The soak's config allows no edits, so this one can only be a triager's."""
        self._world.fail(Check.DECISION_AS_BOT, f"the {edit.field} of {report.id}")
        raise Refused("the bot may only comment")

    def check(self, edits: Collection[str]) -> list[Finding]:
        return []

    def _arrived(self, id: str) -> list[PostedComment]:
        return [comment for comment in self.comments.get(id, ()) if comment.time <= self._world.now]


def _moments(report: Report) -> set[datetime]:
    times = [report.created, report.resolved or report.created]
    times += [comment.time for comment in report.comments]
    times += [change.time for change in report.history or ()]
    return {max(time, report.created) for time in times}
