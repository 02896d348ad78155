"""What must be right before the daemon takes up a config. Nothing here touches the network."""

from datetime import datetime

from adapters.registry import open_tracker
from adapters.tracker import Tracker
from triagebot.config import Config
from triagebot.ingest import identity
from triagebot.ingest.since import require_past
from triagebot.logs import hide
from triagebot.service import versions
from triagebot.service.schedule import next_run
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger


def preflight(config: Config, history: History, ledger: Ledger, now: datetime) -> Tracker:
    """Return the configured tracker, or raise what is wrong."""
    next_run(config.schedule.retrain, now)  # refuses a bad schedule
    require_past(config.tracker.since, now)
    versions.serving(config)  # refuses a newer format
    identity.require_ours(config, history, ledger)
    hide(config.tracker.api_key())
    return open_tracker(config.tracker)
