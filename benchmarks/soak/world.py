"""What all parts of a soak share: the true time, the odds of each mishap, and the findings."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from random import Random

DAY = timedelta(days=1)


class Killed(BaseException):
    """Passes every handler of the bot's, as the end of its process would."""


@dataclass(frozen=True)
class Odds:
    """How often each mishap comes."""

    # At each request.
    kill: float = 0.002
    outage: float = 0.001  # for up to two days
    dropped: float = 0.02  # this request alone; a write may have been stored
    slow_comment: float = 0.05  # it arrives after the bot has given up on the answer
    untimely_kill: float = 0.2  # in place of `kill`, just after a triager's write
    # On each day.
    refused_key: float = 0.03
    lost_product: float = 0.02
    jump: float = 0.05
    # At each poll that leaves the hourly cap full, or a comment on its way.
    untimely_jump: float = 0.1
    # For each report that a comment quotes.
    private_quoted: float = 0.2
    # For each new report.
    private: float = 0.02
    sitting: float = 0.1  # a triager opens the queue while the bot still waits


class Check(StrEnum):
    """Each names a fault that must never be found."""

    LOST = "reports lost"
    LATE = "reports left waiting without a cause"
    SECOND_COMMENT = "second comments"
    OVER_CAP = "comments over the hourly cap"
    NO_TRAINING = "missed retrainings"
    WRONG_STATUS = "wrong answers of status"
    PRIVATE_CITED = "private or hidden reports cited or shown"
    PRIVATE_KEPT = "private words kept"
    REJECTED_RETURNED = "rejected suggestions that returned"
    DECIDED_RETURNED = "finished or snoozed reports in the queue"
    DECISION_LOST = "decisions lost"
    DECISION_REPEATED = "decisions written again"
    DECISION_AS_BOT = "decisions written as the bot"
    NOT_LEARNT = "decisions that a training missed"


@dataclass
class World:
    """`now` is the tracker's time, and the true one. The bot's wall clock is off by `skew`."""

    now: datetime
    end: datetime  # of the mishaps; a few calm days follow
    odds: Odds
    random: Random
    skew: timedelta = timedelta()
    elapsed: timedelta = timedelta()  # since the poll before
    after_decision: bool = False  # the last request was a triager's write
    events: Counter[str] = field(default_factory=Counter)
    faults: dict[Check, dict[str, datetime]] = field(default_factory=dict)  # when first found

    def wall_clock(self) -> datetime:
        return self.now + self.skew

    def monotonic(self) -> float:
        return self.now.timestamp()

    def happens(self, chance: float) -> bool:
        return self.now < self.end and self.random.random() < chance

    def happens_daily(self, chance: float) -> bool:
        """Tell whether something with this chance on each day has come since the poll before."""
        return self.happens(chance * (self.elapsed / DAY))

    def fail(self, check: Check, what: str) -> None:
        self.faults.setdefault(check, {}).setdefault(what, self.now)
