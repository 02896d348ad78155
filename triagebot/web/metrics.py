"""`/metrics` and `/healthz`. Anyone may read them, so they hold no names and no report's words."""

from collections.abc import Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from triagebot.service.health import check
from triagebot.service.records import POLLS
from triagebot.web.lists import groups_among
from triagebot.web.site import site

routes = Blueprint("metrics", __name__)


@routes.get("/healthz")
def health() -> dict[str, object]:
    """Answer 200 while the page can do its job, which is most needed when the bot has alarms."""
    shared = site()
    found = check(shared.config, shared.stores.history, shared.stores.ledger, shared.clock())
    return {"alarms": len(found.alarms), "daemon": found.running}


@routes.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(_Collector()), content_type=CONTENT_TYPE_LATEST)


class _Collector(Collector):
    def collect(self) -> Iterator[Metric]:
        shared = site()
        ledger, now, items = shared.stores.ledger, shared.clock(), shared.reports.items()
        found = check(shared.config, shared.stores.history, ledger, now)
        poll, model = found.last_poll, found.model
        yield CounterMetricFamily(
            "triagebot_polls", "Polls that went well.", POLLS.read(ledger) or 0
        )
        gauges: dict[str, tuple[str, float | None]] = {
            "daemon_running": ("Whether the daemon runs.", found.running),
            "last_poll_timestamp_seconds": (
                "The last poll's time.",
                poll.time.timestamp() if poll else None,
            ),
            "last_poll_failed": (
                "Whether the last poll failed.",
                bool(poll.error) if poll else None,
            ),
            "waiting_reports": ("Reports that await the bot.", found.decisions.get("waiting", 0)),
            "untriaged_reports": (
                "Reports that await a person.",
                sum(i.awaits_triage for i in items),
            ),
            "alarms": ("Alarms, which `triagebot status` lists.", len(found.alarms)),
            "model_age_seconds": (
                "The model's age.",
                (now - model.trained).total_seconds() if model else None,
            ),
            "bursts": ("Bursts that are going on.", sum(g.burst > 0 for g in groups_among(items))),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"triagebot_{name}", meaning, value)
        writes = GaugeMetricFamily("triagebot_writes", "Writes in the ledger.", labels=["state"])
        for state, count in ledger.writes.counts().items():
            writes.add_metric([state], count)
        precision = GaugeMetricFamily(
            "triagebot_live_precision", "Share of judged lines right.", labels=["section", "days"]
        )
        for tally in found.live_accuracy:
            if judged := tally.right + tally.wrong:
                precision.add_metric([tally.section, str(tally.days)], tally.right / judged)
        yield from (writes, precision)
