"""How the bot is doing, from the state folder alone, and what should wake someone up."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from model_store import ModelStore
from triagebot.config import Config
from triagebot.desk.accuracy import Tally
from triagebot.service import locks, records, sections, versions
from triagebot.service.records import Failure, Poll, Training
from triagebot.service.schedule import Schedule, current_schedule
from triagebot.service.wording import moment
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage.policy import sections_off

LATE_POLL = timedelta(minutes=30)  # or three polls, if that is longer
LATE_TRAINING = timedelta(days=1)
OLD_MODEL = timedelta(days=100)


class Serving(Struct, frozen=True):
    version: str
    trained: datetime
    reports: int
    held: bool


class Health(Struct, frozen=True, kw_only=True):
    alarms: list[str]
    running: bool
    last_poll: Poll | None
    reports: int
    decisions: dict[str, int]
    unsettled_writes: int
    set_aside: dict[str, str]  # report -> cause
    model: Serving | None
    sections_off: dict[str, str]  # section -> why
    training: bool
    last_training: Training | None
    training_failure: Failure | None
    schedule: Schedule
    live_accuracy: list[Tally]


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
    health.alarms.extend(_poll_alarms(health.last_poll, config, now))
    health.alarms.extend(_model_alarms(health, ModelStore(config.models_dir).active(), stored, now))
    health.alarms.extend(_training_alarms(health, now))
    health.alarms.extend(
        f"the {section} section has switched itself off: lower its precision, or disable it"
        for section in (sections.switched_themselves_off(config, ledger, card) if card else ())
    )
    return health


def _poll_alarms(poll: Poll | None, config: Config, now: datetime) -> Iterator[str]:
    if poll and poll.failing_since:
        yield f"polls have failed since {moment(poll.failing_since, now)}: {poll.error}"
    if poll and now - poll.time > max(LATE_POLL, 3 * config.schedule.poll):
        yield f"no poll has ended since {moment(poll.time, now)}: check the service and its log"


def _model_alarms(
    health: Health, active: str | None, stored: versions.Stored | None, now: datetime
) -> Iterator[str]:
    if active and (stored is None or stored.name != active):
        yield f"model {active} is damaged: run `triagebot train`"
    elif stored and stored.fault and not health.training:
        yield f"model {stored.name} is {stored.fault}"
    elif not stored and health.last_poll and not health.training:
        yield "there is no model, so reports wait: run `triagebot train`"
    if (model := health.model) and now - model.trained > OLD_MODEL:
        mend = "models promote" if model.held else "train"
        trained = moment(model.trained, now)
        yield f"model {model.version} is stale, trained {trained}: run `triagebot {mend}`"


def _training_alarms(health: Health, now: datetime) -> Iterator[str]:
    if failure := health.training_failure:
        yield f"the training of {moment(failure.time, now)} failed: {failure.error}"
    last, model = health.last_training, health.model
    # Promoting the refused version, or rolling back, shows that someone has looked.
    looked = last and model and (model.held or model.version == last.version)
    if last and last.outcome == "refused" and not looked:
        yield (
            f"model {last.version} was refused ({'; '.join(last.objections)}): "
            f"see `triagebot models show {last.version}`"
        )
    if (due := health.schedule.due) and now - due > LATE_TRAINING and not health.training:
        yield f"the model is stale: a retraining was due {moment(due, now)}"
