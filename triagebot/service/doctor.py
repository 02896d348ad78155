"""Checks that the bot can do what the config asks of it. It writes nothing to the tracker."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta

from adapters.registry import open_tracker
from adapters.tracker import Finding, Tracker, editable_fields
from triagebot.config import Config
from triagebot.config.vocabulary import among
from triagebot.errors import EXPECTED
from triagebot.ingest import identity
from triagebot.ingest.scale import read_scale, with_tracker_scale
from triagebot.ingest.since import require_past
from triagebot.ml.card import ModelCard
from triagebot.service import alarms, versions
from triagebot.service.schedule import next_run
from triagebot.service.sync_outlook import outlook
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import TASKS, edited_fields, enabled_tasks
from triagebot.triage.intake import Intake
from triagebot.views.coverage import MOST_JUDGED
from triagebot.views.unknown_words import unknown_words


def examine(config: Config, now: datetime) -> Iterator[Finding]:
    """A check that fails does not keep the later ones from running."""
    yield from _guarded("settings", _settings(config, now))
    yield from _guarded("tracker", _tracker(config, now))
    yield from _guarded("vocabulary", _vocabulary(config))
    yield from _guarded("encoder", _encoder(config))
    yield from _guarded("model", _model(config))
    yield from _guarded("state", _state(config, now))
    yield from _guarded("disk", _disk(config))


def _guarded(subject: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except EXPECTED as error:
        yield Finding(subject, False, str(error))


def _settings(config: Config, now: datetime) -> Iterator[Finding]:
    where = ", ".join(config.answer.live_products) or "every product"
    mode = "dry run: nothing is written" if config.dry_run else f"live in {where}"
    mode += ", for people's decisions alone" * (not config.dry_run and config.bot_is_dry)
    yield Finding("mode", True, mode)
    read = config.tracker.products
    for setting in ("products", "live_products"):
        for product in getattr(config.answer, setting):
            if read and not among(product, read):
                detail = f"answer.{setting} names {product}: add it to tracker.products too"
                yield Finding("settings", False, detail)
    for name, task in TASKS.items():
        for action in () if task.is_enabled(config) else task.actions(config):
            detail = f"the {action.field} action follows its section: set {name}.enabled = true"
            yield Finding("settings", False, detail)
    next_run(config.schedule.retrain, now)
    require_past(config.tracker.since, now)


def _tracker(config: Config, now: datetime) -> Iterator[Finding]:
    tracker = open_tracker(config.tracker)
    if account := tracker.account():
        yield Finding("login", True, f"as {account}")
    else:
        hint = "to go live, set $TRIAGEBOT_API_KEY or tracker.api_key_file"
        yield Finding("login", config.dry_run, f"anonymous, which is enough for a dry run; {hint}")
    wanted, editable = edited_fields(config), editable_fields(tracker)
    for field in (field for field in wanted if field not in editable):
        yield Finding(f"set {field}", False, "this tracker's adapter cannot change that field")
    yield from tracker.check([field for field in wanted if field in editable])
    with closing(History(config.state_dir)) as history, closing(Ledger(config.state_dir)) as ledger:
        identity.require_ours(config, history, ledger)
        read_scale(config, tracker, history, now)
        yield from outlook(config, tracker, history, now)
        yield _coverage(config, tracker, history, ledger, now)


def _coverage(
    config: Config, tracker: Tracker, history: History, ledger: Ledger, now: datetime
) -> Finding:
    """Each of last week's reports is judged as it stood when its wait was over."""
    if not len(history):
        return Finding("last week", True, "not known yet: run `triagebot sync`, then ask again")
    filed = history.reports(since=now - timedelta(days=7))
    if not filed:
        detail = f"none of the {len(history):,} stored reports is that new: run `triagebot sync`"
        return Finding("last week", True, detail)
    intake = Intake(config.model_copy(update={"answer_from": None}), tracker, history, ledger)
    refusals = intake.refusals([r.as_of(r.created + config.schedule.wait) for r in filed])
    detail = f"the settings would have covered {len(filed) - len(refusals)} of {len(filed)} reports"
    for why, count in Counter(refusals.values()).most_common():
        detail += f"; {count} not, as {why}"
    return Finding("last week", len(refusals) < len(filed), detail)


def _vocabulary(config: Config) -> Iterator[Finding]:
    with closing(History(config.state_dir)) as history:
        vocabulary = with_tracker_scale(config, history).vocabulary
        unknown = unknown_words(history.each(newest=MOST_JUDGED), vocabulary)
    yield from (Finding(subject, True, detail) for subject, detail in unknown.items())


def _encoder(config: Config) -> Iterator[Finding]:
    if config.encoder.enabled:
        from triagebot.features.text.encoder import open_encoder

        open_encoder(config.encoder)
    yield Finding("encoder", True, config.encoder.model if config.encoder.enabled else "off")


def _model(config: Config) -> Iterator[Finding]:
    stored = versions.serving(config)
    if stored is None:
        yield Finding("model", True, "none yet: `triagebot run` trains one by itself")
    elif stored.fault or stored.card is None:
        yield Finding("model", False, f"{stored.name} is {stored.fault}: run `triagebot train`")
    else:
        card = stored.card
        detail = f"{stored.name}, trained on {card.reports:,} reports on {card.trained:%Y-%m-%d}"
        yield Finding("model", True, detail)
        yield from _never_firing(card, config)


def _never_firing(card: ModelCard, config: Config) -> Iterator[Finding]:
    """What the config asks for by name fails. What is only on by default is marked as off."""
    for task in enabled_tasks(config):
        given = config.get(task.Settings).model_fields_set
        asked = any(key.endswith("precision") for key in given)
        if why := task.why_never_shown(card, config):
            ok = not asked and "enabled" not in given
            yield Finding(task.name, ok, f"is never shown: {why}", off=True)
        for section in () if why else task.sections(config):
            if section.precision and (weak := card.why_not(section.kind, section.precision)):
                detail = (
                    f"{section.title.lower()} at {section.precision:.0%} is never shown: {weak}"
                )
                yield Finding(task.name, not asked, detail, off=True)
        unshown = why and f"the {task.name} section is never shown"
        for action in task.actions(config):
            if why_not := card.why_not(action.kind, action.precision) or unshown:
                yield Finding(f"set {action.field}", False, f"can never happen: {why_not}")


def _state(config: Config, now: datetime) -> Iterator[Finding]:
    with closing(History(config.state_dir)) as history, closing(Ledger(config.state_dir)) as ledger:
        history.check()
        ledger.check()
        problems = list(alarms.store_problems(config, history, ledger, now))
    yield from (Finding("state", False, problem) for problem in problems)
    if not problems:
        yield Finding("state", True, "the history and the ledger are sound")


def _disk(config: Config) -> Iterator[Finding]:
    free = shutil.disk_usage(config.state_dir).free
    problem = alarms.disk_problem(config.state_dir)
    yield Finding(
        "disk", not problem, problem or f"{free / 2**30:,.1f} GiB free in {config.state_dir}"
    )
