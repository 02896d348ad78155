"""Steps the bot's wall clock, and checks by the true time what the bot times."""

from collections import deque
from datetime import datetime, timedelta
from itertools import cycle

from benchmarks.soak.world import DAY, Check, World

_HOUR = timedelta(hours=1)
_SKEWS = (-3 * DAY, 3 * DAY, -_HOUR / 12, _HOUR / 3, -5 * _HOUR, DAY, -DAY)
_LONGEST_WRONG = 2 * DAY
# One training may come early by the wall clock, and the next one late.
_LONGEST_UNTRAINED = 31 * DAY + max(_SKEWS) - min(_SKEWS)


class ClockJumps:
    """The clock jumps to the next of a few fixed errors, and is set right within two days."""

    def __init__(self, world: World, cap: int) -> None:
        self._world, self._cap = world, cap
        self._skews = cycle(_SKEWS)
        self._sent: deque[datetime] = deque(maxlen=cap)
        self.last_jump = self._set_right = self.last_training = world.now

    @property
    def cap_is_full(self) -> bool:
        return len(self._sent) == self._cap and self._world.now - self._sent[0] < _HOUR

    def advance(self, *, comment_is_on_its_way: bool) -> None:
        world = self._world
        is_untimely = comment_is_on_its_way or self.cap_is_full
        if is_untimely and not world.skew and world.happens(world.odds.untimely_jump):
            self._jump(2 * _HOUR)  # past both the cap's hour and the wait for a comment
        elif world.happens_daily(world.odds.jump):
            self._jump(next(self._skews))
        elif world.skew and world.now >= self._set_right:
            self._jump(timedelta())

    def check_comment(self, id: str) -> None:
        if self.cap_is_full:
            self._world.fail(Check.OVER_CAP, f"the one on {id}")
        self._sent.append(self._world.now)
        self._world.events["full hours"] += self.cap_is_full

    def check_trainings(self) -> None:
        """Call this when the bot has had the chance to train."""
        if self._world.now - self.last_training > _LONGEST_UNTRAINED:
            self._world.fail(Check.NO_TRAINING, f"none since {self.last_training:%Y-%m-%d}")

    def _jump(self, skew: timedelta) -> None:
        world = self._world
        world.events["jumps forward" if skew > world.skew else "jumps back"] += 1
        world.skew, self.last_jump = skew, world.now
        self._set_right = min(world.now + _LONGEST_WRONG * world.random.random(), world.end)
