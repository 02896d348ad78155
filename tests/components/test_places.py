"""Place names, and components that are renamed, closed or new."""

import json
from datetime import timedelta

import msgspec
import pytest
from hypothesis import given, strategies
from msgspec.structs import replace

from adapters.exports import Options
from adapters.local.tracker import LocalTracker
from adapters.report import Change
from adapters.tracker import Place
from tests.fakes.local import LocalSite
from tests.models.trackers import day, report
from tests.triage.bot import Bot
from triagebot.features.places import place_name, place_of
from triagebot.ingest.importing import Importer
from triagebot.ingest.places import store_places
from triagebot.ingest.sync import Sync
from triagebot.storage.history import History

NAMES = strategies.none() | strategies.text(" /a\\", min_size=1)


@given(NAMES, NAMES)
def test_a_place_name_can_be_reversed(product, component):
    assert place_of(place_name(product, component)) == (product, component)


def filed(n, component, product="App", history=()):
    return report(n, f"Report {n}", product=product, component=component, history=history)


def move(n, old, new, field="component"):
    return Change(time=day(n + 0.5), who="tess", field=field, old=old, new=new)


def components(history):
    return [stored.component for stored in history.reports()]


@pytest.fixture
def history(tmp_path):
    history = History(tmp_path / "state")
    yield history
    history.close()


@pytest.fixture
def import_(history, tmp_path):
    def run(reports):
        path = tmp_path / "export.jsonl"
        rows = (msgspec.to_builtins(r) | {"component": r.component} for r in reports)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return Importer(history, Options()).import_file(path)

    return run


def listing(*names):
    return [Place("App", name, str(id)) for id, name in enumerate(names)]


def test_a_renaming_reaches_stored_reports_and_their_history_in_that_product_alone(history):
    arrived = filed(3, "UI", history=(move(3, "Lib", "App", "product"), move(3, "UI", "UI")))
    left = filed(4, "Core", history=(move(4, "UI", "Core"),))
    history.store([filed(1, "UI"), filed(2, "UI", "Lib"), arrived, left])
    store_places(history, listing("UI", "Core"), day(5))
    store_places(history, listing("Shell", "Core"), day(6))
    assert components(history) == ["Shell", "UI", "Shell", "Core"]
    assert [r.as_filed().component for r in history.reports()] == ["Shell", "UI", "UI", "Shell"]


def test_two_components_can_swap_their_names(history, import_):
    history.store([filed(1, "A"), filed(2, "B")])
    store_places(history, listing("A", "B"), day(5))
    store_places(history, listing("B", "A"), day(6))
    import_([filed(3, "A")])
    assert components(history) == ["B", "A", "A"]


def test_an_old_export_gets_the_newest_name_until_the_old_one_is_used_again(history, import_):
    for n, name in enumerate(("UI", "Shell", "Window")):
        store_places(history, listing(name), day(10 + n))
    import_([filed(1, "UI"), filed(2, "Shell"), filed(20, "UI")])
    assert components(history) == ["Window", "Window", "UI"]


def test_an_import_shows_a_renaming_where_reports_changed_without_a_trace(history, import_):
    import_([filed(n, "UI") for n in range(5)])
    result = import_([filed(n, "Shell") for n in range(2, 6)])
    assert components(history) == ["Shell"] * 6
    assert result.notes == {'the component "UI" is now called "Shell"'}


def test_one_export_shows_a_renaming_where_its_histories_end_in_another_name(history, import_):
    arrived = [filed(n, "Shell", history=(move(n, "Core", "UI"),)) for n in range(3)]
    import_([*arrived, filed(3, "Core", history=(move(3, "UI", "Core"),))])
    assert history.get("3").as_filed().component == "Shell"


@pytest.mark.parametrize(
    "later",
    [
        [filed(n, "Shell", history=None) for n in range(2, 6)],
        [filed(n, "Shell", history=(move(n, "UI", "Shell"),)) for n in range(2, 6)],
        [filed(n, "Shell") for n in (4, 5)],
        [filed(n, "Shell") for n in range(2, 6)] + [filed(6, "UI")],
        [filed(n, "Shell") for n in range(2, 5)] + [filed(5, "Core")],
        [filed(n, "Shell") for n in range(1, 4)],
    ],
    ids=["no history", "moves", "too few", "name lives on", "two names", "older export"],
)
def test_what_may_be_moves_is_not_taken_for_a_renaming(history, import_, later):
    import_([replace(filed(n, "UI"), history=None) for n in range(6)])
    import_(later)
    assert history.get("0").component == "UI"


class Listed(LocalTracker):
    """The local tracker, with ids for its components as a server has."""

    names = ("Core",)
    asked = 0

    def places(self):
        self.asked += 1
        return [Place(LocalSite.products[0], name, str(id)) for id, name in enumerate(self.names)]


def test_a_sync_lists_the_components_hourly_at_most_and_daily_while_idle(tmp_path):
    site = LocalSite(tmp_path)
    first, bot = site.file("Saving fails"), Bot(site, tmp_path / "state").start()
    tracker = Listed(bot.config.tracker)

    def asked_after(**time):
        site.advance(timedelta(**time))
        Sync(bot.config, tracker, bot.history, bot.ledger).run(site.now())
        return tracker.asked

    assert (asked_after(), asked_after(hours=2)) == (1, 1)
    tracker.names = ("Kernel",)
    site.file("Printing fails")
    assert asked_after() == 2
    assert bot.history.get(first).component == "Kernel"
    site.file("Opening fails")
    assert (asked_after(minutes=30), asked_after(days=1)) == (2, 3)
    bot.stop()
