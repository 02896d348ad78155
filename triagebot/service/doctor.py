"""Checks that the bot can do what the config asks of it. It writes nothing to the tracker."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta

from adapters.tracker import Finding, Tracker, open_tracker
from triagebot.card import Claim, ModelCard
from triagebot.config import Config
from triagebot.errors import EXPECTED
from triagebot.ingest import identity
from triagebot.service import alarms, versions
from triagebot.service.schedule import next_run
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.triage import policy, rules
from triagebot.triage.intake import Intake


def examine(config: Config, now: datetime) -> Iterator[Finding]:
    """A check that fails does not keep the later ones from running."""
    yield from _guarded("settings", _settings(config, now))
    yield from _guarded("tracker", _tracker(config, now))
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
    yield Finding("mode", True, mode)
    read = config.tracker.products
    for setting in ("products", "live_products"):
        for product in getattr(config.answer, setting):
            if read and not rules.among(product, read):
                detail = f"answer.{setting} names {product}: add it to tracker.products too"
                yield Finding("settings", False, detail)
    for field, section in (
        ("link", "duplicates"),
        ("label", "duplicates"),
        ("severity", "severity"),
        ("assignee", "fixers"),
    ):
        if field in config.actions.edits and not getattr(config, section).enabled:
            detail = f"the {field} action follows its section: set {section}.enabled = true"
            yield Finding("settings", False, detail)
    next_run(config.schedule.retrain, now)


def _tracker(config: Config, now: datetime) -> Iterator[Finding]:
    tracker = open_tracker(config.tracker)
    if account := tracker.account():
        yield Finding("login", True, f"as {account}")
    else:
        mend = "to go live, set $TRIAGEBOT_API_KEY or tracker.api_key_file"
        yield Finding("login", config.dry_run, f"anonymous, which is enough for a dry run; {mend}")
    yield from tracker.check(config.actions.edits)
    with closing(History(config.state_dir)) as history, closing(Ledger(config.state_dir)) as ledger:
        identity.require_ours(config, history, ledger)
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


def _encoder(config: Config) -> Iterator[Finding]:
    if config.encoder.enabled:
        from triagebot.text.encoder import open_encoder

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
    off = policy.sections_off(card, config)
    for name, why in off.items():
        asked = getattr(config, name).model_fields_set & {"enabled", "precision"}
        yield Finding(name, not asked, f"is never shown: {why}", off=True)
    actions = config.actions
    claims: dict[str, tuple[str, Claim, float]] = {
        "assignee": ("fixers", "assignee", actions.assign_precision),
        "severity": ("severity", "raise", actions.severity_precision),
        "link": ("duplicates", "duplicate", actions.link_precision),
        "label": ("duplicates", "duplicate", actions.label_precision),
    }
    for field in actions.edits:
        section, claim, precision = claims[field]
        unshown = f"the {section} section is never shown" if section in off else None
        if why_not := policy.why_not_claimed(card, claim, precision, 1.0) or unshown:
            yield Finding(f"set {field}", False, f"can never happen: {why_not}")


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
