"""Takes the bot's key or a product away for a while, and checks that `status` says so."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import cycle

from msgspec.structs import replace

from adapters.report import Report
from benchmarks.soak.replay import ReplayTracker
from benchmarks.soak.world import DAY, Check, World

KEY_REFUSED = "the key is not valid"
_PRODUCT_LOST = "lost sight of"
# The alarm ends with the purge, after 14 days by a clock that may gain 6 of them meanwhile.
_SURELY_ALARMED = 8 * DAY
_KEY_SPANS = (DAY, timedelta(hours=2), 3 * DAY)
_PRODUCT_SPANS = (2 * DAY, 16 * DAY, timedelta(hours=7), 4 * DAY)  # the longest ends in a purge


def with_two_products(reports: Sequence[Report]) -> list[Report]:
    """Split a lone product, so that the bot has work to do while it cannot see the other part."""
    if len({report.product for report in reports}) > 1:
        return list(reports)
    filed_in = [report.as_filed().component for report in reports]
    second, _ = Counter(filed_in).most_common(2)[-1]
    return [
        replace(report, product=f"{report.product} {second}") if component == second else report
        for report, component in zip(reports, filed_in, strict=True)
    ]


class AccessLosses:
    """Each loss lasts for the next of a few fixed spans, so that a year meets them all."""

    def __init__(self, world: World, tracker: ReplayTracker) -> None:
        self._world, self._tracker = world, tracker
        self._key_spans, self._product_spans = cycle(_KEY_SPANS), cycle(_PRODUCT_SPANS)
        self._key_returns = self._product_returns = self._lost_at = world.now
        self._may_be_alarmed = False

    @property
    def key_is_refused(self) -> bool:
        return self._world.now < self._key_returns

    def advance(self) -> None:
        world, tracker = self._world, self._tracker
        if not self.key_is_refused and world.happens_daily(world.odds.refused_key):
            world.events["refused keys"] += 1
            self._key_returns = min(world.now + next(self._key_spans), world.end)
        if world.now >= self._product_returns:
            tracker.lost_product = None
        if not tracker.lost_product and world.happens_daily(world.odds.lost_product):
            world.events["lost products"] += 1
            shown = [report for report in tracker.reports.values() if tracker.shows(report.id)]
            tracker.lost_product = world.random.choice(shown).product
            self._lost_at = world.now
            self._product_returns = min(world.now + next(self._product_spans), world.end)

    def check_refusal(self, alarms: Callable[[], list[str]]) -> None:
        """Call this after a poll that met the refused key."""
        self._expect(alarms(), KEY_REFUSED, True)
        self._may_be_alarmed = True

    def check_good_poll(self, alarms: Callable[[], list[str]]) -> None:
        is_lost = self._tracker.lost_product is not None
        if self.key_is_refused:
            self._world.fail(Check.WRONG_STATUS, "a poll passed without a key")
        if is_lost or self._may_be_alarmed:
            raised = alarms()
            self._expect(raised, KEY_REFUSED, False)
            if not is_lost or self._world.now - self._lost_at < _SURELY_ALARMED:
                self._expect(raised, _PRODUCT_LOST, is_lost)
        self._may_be_alarmed = is_lost

    def _expect(self, alarms: list[str], words: str, wanted: bool) -> None:
        """Any alarm fails `status`, so only one that names the cause counts."""
        if any(words in alarm for alarm in alarms) != wanted:
            self._world.fail(Check.WRONG_STATUS, f"it {'omits' if wanted else 'says'} {words!r}")
