"""How many bugs a sync has to read, and what each costs."""

from math import isqrt

from adapters.bugzilla.api import Api
from adapters.bugzilla.bugs import PAGE, Bugs
from adapters.bugzilla.changes import filters
from adapters.period import Cost, Period

MOST = 4_000_000  # more bugs than any site has
TOLERANCE = 1.05  # nine requests get this close, from any size


def count(bugs: Bugs, period: Period) -> int | None:
    """Stock Bugzilla gives no total and cuts lists short, so bisect for the last offset."""
    least, most = 0, MOST
    while most > least * TOLERANCE:
        middle = max(isqrt(least * most), least + 1) if least else isqrt(most)
        if bugs.has_at_least(middle, **filters(period)):
            least = middle
        else:
            most = middle - 1
    # A server that ignores the offset finds a bug at each.
    return None if most == MOST else (least + most) // 2


def cost(api: Api, bugs: Bugs, period: Period) -> Cost:
    """Read one page and time it, since the server may well be slower than the request rate."""
    before = api.seconds_busy
    page = next(bugs.search(bugs.fields, after=0, limit=PAGE, **filters(period)), [])
    if not page:
        return Cost(3 / PAGE)
    bugs.reports(page)
    # A server may cap the search's pages. Comments and history are still read by the hundred.
    return Cost(1 / len(page) + 2 / PAGE, (api.seconds_busy - before) / len(page))
