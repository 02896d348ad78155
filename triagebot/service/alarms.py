"""What should wake someone up. Each alarm names its cause, and what to do about it."""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from math import sqrt
from pathlib import Path
from tempfile import TemporaryFile

from model_store import ModelStore
from triagebot.config import Config
from triagebot.formats import moment
from triagebot.ingest import identity
from triagebot.service import records, sections, versions
from triagebot.service.summary import Health
from triagebot.storage.database import unscrubbed
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.storage.visibility import HIDDEN_PRODUCTS
from triagebot.tasks.registry import edited_fields
from triagebot.triage.stops import CAPPED, COLLISION, REFUSED

LATE_POLL = timedelta(minutes=30)  # or three polls, if that is longer
LATE_TRAINING = timedelta(days=1)
OLD_MODEL = timedelta(days=100)
_REFUSALS_COUNT_FOR = timedelta(days=1)
_LEAST_FREE = 200 * 2**20  # bytes, for a new model beside the old ones
_FEWEST_JUDGED = 10
_Z = 2.33  # one-sided 99%, since the test is made again every hour


def alarms(
    health: Health, config: Config, history: History, ledger: Ledger, now: datetime
) -> list[str]:
    found = [
        identity.why_not_ours(config, history, ledger),
        disk_problem(config.state_dir),
        *store_problems(config, history, ledger, now),
        *_daemon(health, config, ledger, now),
        *_reports(ledger),
        *_edits(config, ledger, now),
        *_model(health, config, ledger, now),
        *_training(health, now),
        *_precision(health),
    ]
    return list(dict.fromkeys(filter(None, found)))


def disk_problem(folder: Path) -> str | None:
    """A quota or a read-only mount shows only in a write."""
    free = shutil.disk_usage(folder).free
    if free < _LEAST_FREE:
        return f"the disk is full, with {free / 2**20:,.0f} MiB free in {folder}: make room"
    try:
        with TemporaryFile(dir=folder, buffering=0) as probe:
            os.write(probe.fileno(), bytes(2**16))
    except OSError as error:
        return f"nothing can be written in {folder} ({error.strerror})"
    return None


def store_problems(
    config: Config, history: History, ledger: Ledger, now: datetime
) -> Iterator[str]:
    """Yield what is hidden, damaged or not wholly purged."""
    for name, hidden in (HIDDEN_PRODUCTS.read(history) or {}).items():
        what = f"the product {name}" if name else "the reports without a product"
        lost = f"the bot lost sight of {what} on {moment(hidden.since, now)}"
        if hidden.sample and not hidden.purged:
            purge = moment(hidden.since + config.privacy.purge_hidden_after, now)
            yield (
                f"{lost}: give its account access again. The reports are hidden, and will be"
                f" purged on {purge}, or now by `triagebot purge {shlex.quote(name)}`"
            )
        elif config.tracker.products:
            yield f"{lost}: give its account access again, or take it out of tracker.products"
    if damaged := history.damaged():
        yield (
            f"{config.state_dir / 'history.sqlite'} has damaged reports ({', '.join(damaged[:5])}):"
            " run `triagebot sync`, or import them again"
        )
    for name, store in ("history", history), ("ledger", ledger):
        if not store.scrub():
            yield unscrubbed(config.state_dir / f"{name}.sqlite")


def _daemon(health: Health, config: Config, ledger: Ledger, now: datetime) -> Iterator[str]:
    poll = health.last_poll
    if not health.running and not config.dry_run and records.LIVE_DAEMON.read(ledger):
        yield "the live daemon has stopped: start it again, and see its log for why"
    if health.running and (failure := records.RELOAD_FAILURE.read(ledger)):
        yield f"writing is paused until the config is good: {failure.error}"
    if collision := COLLISION.read(ledger):
        yield str(collision)
    if poll is None:
        return
    yield from poll.problems
    if poll.failing_since:
        yield f"polls have failed since {moment(poll.failing_since, now)}: {poll.error}"
    if abs(now - poll.time) > max(LATE_POLL, 3 * config.schedule.poll):
        yield f"no poll has ended since {moment(poll.time, now)}: check the service and its log"


def _reports(ledger: Ledger) -> Iterator[str]:
    waiting = ledger.decisions.in_state("waiting")
    if capped := sum(decision.why == CAPPED for decision in waiting):
        yield f"{_count(capped)} waiting, as {CAPPED}: raise it, or let them wait"
    failed = [d for d in waiting if d.failures and d.why != CAPPED]
    causes = Counter(d.why for d in (*ledger.decisions.in_state("set aside"), *failed))
    if causes:
        ((why, count),) = causes.most_common(1)
        mostly = "" if count == causes.total() else "the commonest cause is: "
        yield f"{_count(causes.total())} unanswered after a failure: {mostly}{why}"


def _edits(config: Config, ledger: Ledger, now: datetime) -> Iterator[str]:
    """A kind of edit is in trouble while the latest that was sent has been refused."""
    sent = (w for w in ledger.writes.since(now - _REFUSALS_COUNT_FOR) if w.is_suggestion)
    latest = {w.edit.field: w for w in sent if w.edit and (w.state == "done" or REFUSED in w.note)}
    for field, write in latest.items():
        if write.state == "dropped" and field in edited_fields(config):
            yield f"the bot could not set the {field} on report {write.id}, as {write.note}"


def _model(health: Health, config: Config, ledger: Ledger, now: datetime) -> Iterator[str]:
    active, stored = ModelStore(config.models_dir).active(), versions.serving(config)
    if active and (stored is None or stored.name != active):
        yield f"model {active} is damaged: run `triagebot train`"
    elif stored and stored.fault and not health.training:
        yield f"model {stored.name} is {stored.fault}"
    elif not stored and health.last_poll and health.reports and not health.training:
        yield "there is no model, so reports wait: run `triagebot train`"
    if (model := health.model) and now - model.trained > OLD_MODEL:
        hint = "models promote" if model.held else "train"
        trained = moment(model.trained, now)
        yield f"model {model.version} is stale, trained {trained}: run `triagebot {hint}`"
    if health.model and stored and stored.card:
        for section in sections.switched_themselves_off(config, ledger, stored.card):
            hint = "lower its precision, or disable it"
            yield f"the {section} section has switched itself off: {hint}"


def _training(health: Health, now: datetime) -> Iterator[str]:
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


def _precision(health: Health) -> Iterator[str]:
    """Yield the sections that a binomial test finds to be below the wanted precision."""
    told = set()
    for tally in health.live_accuracy:
        n, wanted = tally.right + tally.wrong, tally.wanted
        if n < _FEWEST_JUDGED or tally.section in told:
            continue
        if wanted - tally.right / n > _Z * sqrt(wanted * (1 - wanted) / n):
            told.add(tally.section)
            yield (
                f"the {tally.section} section was right on {tally.right} of {n} in {tally.days}"
                f" days, clearly below the wanted {wanted:.0%}: retrain, or disable it"
            )


def _count(reports: int) -> str:
    return "1 report is" if reports == 1 else f"{reports:,} reports are"
