"""How the bot is doing, from the state folder alone."""

from datetime import datetime

from triagebot.config import Config
from triagebot.service import locks, records, versions
from triagebot.service.alarms import alarms
from triagebot.service.schedule import current_schedule
from triagebot.service.summary import Health, Serving
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import sections_off


def check(config: Config, history: History, ledger: Ledger, now: datetime) -> Health:
    stored = versions.serving(config)
    card = stored.card if stored and not stored.fault else None
    model = (
        Serving(stored.name, card.trained, card.reports, stored.held) if stored and card else None
    )
    health = Health(
        alarms=[],
        running=locks.DAEMON.is_held(config.state_dir),
        last_poll=records.LAST_POLL.read(ledger),
        reports=len(history),
        decisions=dict(ledger.decisions.counts()),
        unsettled_writes=len(ledger.writes.unsettled()),
        set_aside={
            (report.name if (report := history.get(decision.id)) else decision.id): decision.why
            for decision in ledger.decisions.in_state("set aside")
        },
        model=model,
        sections_off=sections_off(card, config) if card else {},
        training=locks.TRAINING.is_held(config.state_dir),
        last_training=records.LAST_TRAINING.read(ledger),
        training_failure=records.TRAINING_FAILURE.read(ledger),
        schedule=current_schedule(config, ledger, now),
        live_accuracy=records.LIVE_ACCURACY.read(ledger) or [],
    )
    health.alarms.extend(alarms(health, config, history, ledger, now))
    return health
