"""The trained component model, and the fixers that follow from it."""

import pytest
from msgspec.structs import replace

from adapters.report import Change
from adapters.tracker import Place
from tests.models.trackers import day, report, trained
from tests.predictions import values
from triagebot.demo.sample import END, PRODUCT, generate
from triagebot.features.places import place_name, place_of
from triagebot.ingest.places import store_places

SAMPLE = generate(700)
COMPONENTS = sorted({report.component for report in SAMPLE.reports})
EXPORT = replace(
    SAMPLE.vague,
    summary="Exporting a note to PDF drops the last page",
    description="When I export a long note as a PDF, the last page is missing.",
    component="Export",
)
MISFILED = replace(EXPORT, component="Search")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("state"), SAMPLE.reports, END)


@pytest.fixture
def engine(tmp_path):
    """One whose history a test may change."""
    return trained(
        tmp_path,
        SAMPLE.reports,
        END,
        fixers={"enabled": False},
        duplicates={"enabled": False},
        severity={"enabled": False},
    )


def ranked(engine, asked, **options):
    return [place_of(p.value)[1] for p in engine.suggest(asked, **options).of("components")]


def list_places(engine, names):
    places = [Place(PRODUCT, name, str(id)) for id, name in enumerate(names) if name]
    store_places(engine.features.history, places, END)
    engine.features.catch_up()


@pytest.mark.parametrize("component", ["Export", "Search", None])
def test_it_finds_the_component_wherever_the_report_was_filed(shared, component):
    predictions = shared.suggest(replace(EXPORT, component=component)).of("components")
    chances = [p.probability for p in predictions]
    assert (predictions[0].kind, place_of(predictions[0].value)) == (
        "component",
        (PRODUCT, "Export"),
    )
    assert chances[0] > 0.6
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1 + 1e-6
    assert all(p.reasons and not p.reasons[-1].reports for p in predictions)


def test_the_present_place_is_listed_however_few_are_wanted(shared):
    assert ranked(shared, MISFILED, top=1) == ["Export", "Search"]


def test_a_closed_component_is_never_suggested(engine):
    list_places(engine, [name for name in COMPONENTS if name != "Export"])
    assert "Export" not in ranked(engine, MISFILED, top=50)


def test_a_renamed_component_is_suggested_under_its_new_name_without_retraining(engine):
    list_places(engine, COMPONENTS)
    before = engine.suggest(MISFILED).of("components")[0]
    list_places(engine, ["Output" if name == "Export" else name for name in COMPONENTS])
    after = engine.suggest(MISFILED).of("components")
    assert after[0].value == place_name(PRODUCT, "Output")
    assert after[0].probability > 0.7
    assert before.value not in values(after)


def test_a_new_component_is_suggested_without_retraining(engine):
    words = {"summary": "Dictation mishears spoken punctuation", "description": "By microphone."}
    asked = replace(EXPORT, component=None, **words)
    list_places(engine, [*COMPONENTS, "Dictation"])
    assert "Dictation" in ranked(engine, asked)

    recent = SAMPLE.reports[-8:]
    engine.features.history.store(
        replace(r, component="Dictation", history=(), **words) for r in recent
    )
    engine.features.catch_up()
    assert ranked(engine, asked)[0] == "Dictation"


def test_joined_names_of_several_components_are_no_place(tmp_path):
    names = ["Print", "Export, Print", "Export", "Drag, drop"] * 3
    reports = [report(n, "It fails", product="App", component=c) for n, c in enumerate(names)]
    found = ranked(trained(tmp_path, reports), report(20, "It fails", product="App"))
    assert sorted(found) == ["Drag, drop", "Export", "Print"]


def test_no_moves_are_promised_without_a_change_history(tmp_path):
    engine = trained(tmp_path, [replace(r, history=None) for r in SAMPLE.reports], END)
    assert engine.card.calibrated("route")
    assert not engine.card.calibrated("move")
    assert "No moves" in engine.card.limits["components"]


def test_fixers_come_from_where_the_report_belongs_however_many_are_wanted(shared):
    (first,) = shared.suggest(MISFILED, top=1).of("fixers")
    assert first == shared.suggest(MISFILED).of("fixers")[0]
    assert first.value == shared.suggest(EXPORT).of("fixers")[0].value


def test_fixers_go_by_a_persons_move_and_not_by_the_model(shared):
    def chance(asked):
        fixers = shared.suggest(asked, now=day(10_000), top=40).of("fixers")
        return next(p.probability for p in fixers if p.value == exporter)

    exporter = shared.suggest(EXPORT).of("fixers")[0].value
    change = Change(
        time=EXPORT.created.replace(second=30),
        who="tess",
        field="component",
        old="Export",
        new="Search",
    )
    assert chance(replace(MISFILED, history=(change,))) < chance(MISFILED)
