"""The bot's health at a glance."""

from collections.abc import Iterator
from datetime import datetime

from triagebot.formats import moment
from triagebot.service.model_rows import Row, next_training, verdict
from triagebot.service.summary import Health

SET_ASIDE_SHOWN = 10


def status_rows(health: Health, now: datetime) -> Iterator[Row]:
    yield from [("ALARM", alarm) for alarm in health.alarms] or [("Health", "ok")]
    yield from _daemon(health, now)
    yield from _reports(health)
    yield from _model(health, now)
    yield from _accuracy(health)


def _daemon(health: Health, now: datetime) -> Iterator[Row]:
    yield "Daemon", "running" if health.running else "not running"
    if poll := health.last_poll:
        mode = "dry run" if poll.dry_run else "live"
        yield "Last poll", f"{moment(poll.time, now)}, {mode}{', failed' if poll.error else ''}"
    else:
        yield "Last poll", "the first sync is under way" if health.running else "never"


def _reports(health: Health) -> Iterator[Row]:
    yield "History", f"{health.reports:,} reports"
    decided = dict(health.decisions)
    waiting = decided.pop("waiting", 0)
    yield "Queue", f"{waiting:,} reports waiting, {health.unsettled_writes:,} writes unsettled"
    if decided:
        yield "Decided", ", ".join(f"{count:,} {state}" for state, count in decided.items())
    for report, why in list(health.set_aside.items())[:SET_ASIDE_SHOWN]:
        yield "Set aside", f"{report}: {why}"
    if len(health.set_aside) > SET_ASIDE_SHOWN:
        yield "Set aside", "and more: see `triagebot status --json`"


def _model(health: Health, now: datetime) -> Iterator[Row]:
    if model := health.model:
        held = ", held by a rollback until `triagebot models promote`" if model.held else ""
        yield "Model", f"{model.version}, trained {moment(model.trained, now)}{held}"
    else:
        yield "Model", "none yet"
    for section, why in health.sections_off.items():
        yield "Section off", f"{section}: {why}"
    if last := health.last_training:
        yield "Last training", f"{moment(last.time, now)}: {verdict(last)}"
    due = "running now" if health.training else next_training(health.schedule.due, now)
    yield "Next training", f"{due}; schedule {health.schedule}"


def _accuracy(health: Health) -> Iterator[Row]:
    tallies = [t for t in health.live_accuracy if t.right or t.wrong or t.undecided]
    for n, tally in enumerate(tallies):
        yield "" if n else "Live accuracy", f"{tally.section}, {tally.days} days: {tally}"
