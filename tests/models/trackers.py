"""Small histories for the models' tests."""

from datetime import UTC, datetime, timedelta

from adapters.report import Report
from triagebot.config import Config
from triagebot.engine import Engine
from triagebot.model import Model
from triagebot.storage.history import History

START = datetime(2026, 1, 1, tzinfo=UTC)


def day(n):
    return START + timedelta(days=n)


def report(n, summary, **fields):
    return Report(id=str(n), created=day(n), summary=summary, **fields)


def engine_for(folder, reports, **settings):
    config = Config(state_dir=folder, **{"encoder": {"enabled": False}, **settings})
    history = History(folder)
    history.store(reports)
    engine = Engine(config, history)
    engine.refresh()
    return engine


def trained(folder, reports, now=None, **settings):
    """An engine whose model has been through its stored form."""
    engine = engine_for(folder, reports, **settings)
    card, files = engine.fit(now or day(10_000))
    engine.use(Model.from_files(files), card, "v1")
    return engine
