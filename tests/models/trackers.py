"""Small histories for the models' tests."""

from datetime import UTC, datetime, timedelta

from adapters.report import Report
from tests.configs import make_config
from triagebot.storage.history import History
from triagebot.tasks.engine import Engine
from triagebot.tasks.model import Model

START = datetime(2026, 1, 1, tzinfo=UTC)


def day(n):
    return START + timedelta(days=n)


def report(n, summary, **fields):
    return Report(id=str(n), created=day(n), summary=summary, **fields)


def levels(suggestion):
    """The severity predictions without the hint: the chosen level first."""
    return [prediction for prediction in suggestion.of("severity") if prediction.kind == "level"]


def engine_for(folder, reports, **settings):
    config = make_config(state_dir=folder, **{"encoder": {"enabled": False}, **settings})
    history = History(folder)
    history.store(reports)
    engine = Engine(config, history)
    engine.refresh()
    return engine


def trained(folder, reports, now=None, **settings):
    """An engine whose model has been through its stored form."""
    engine = engine_for(folder, reports, **settings)
    card, files = engine.fit(now or day(10_000))
    engine.use(Model.from_files(files, engine.features.config), card, "v1")
    return engine
