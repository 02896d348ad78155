"""One path through time: what happened after a report's filing never shapes its answer."""

import random
import subprocess
import sys
from datetime import timedelta
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from adapters.report import Change, Comment
from tests.models.trackers import day, engine_for, levels, report, trained
from triagebot.demo.sample import DEVELOPERS, generate
from triagebot.features.context import recent
from triagebot.features.event_logs import ROW
from triagebot.features.events import EventType
from triagebot.features.timeline import Scope
from triagebot.ml.ranker import Ranker
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.components.candidates import candidates_for as place_candidates
from triagebot.tasks.duplicates.d_bbas import Signals
from triagebot.tasks.duplicates.feature_names import REPORT_FEATURES
from triagebot.tasks.duplicates.pairs import pairs_of
from triagebot.tasks.fixers import graph
from triagebot.tasks.fixers.candidates import candidates_for
from triagebot.tasks.interface import Query
from triagebot.tasks.model import Model
from triagebot.tasks.severity.elm import Elm
from triagebot.tasks.severity.model import SeverityModel

SAMPLE = generate(size=500)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    engine = engine_for(tmp_path_factory.mktemp("whole"), SAMPLE.reports)
    card, files = engine.fit(SAMPLE.end)
    engine.use(model := Model.from_files(files, engine.features.config), card, "v1")
    duplicates, fixers = model.by_task["duplicates"], model.by_task["fixers"]
    assert duplicates.ranker.weights and fixers.ranker.weights and fixers.graph
    return engine, model


def view(engine, model, report):
    """The features of the models, and the suggestion."""
    features = engine.features
    example = features.example(report, report.created.timestamp())
    pairs = pairs_of(features, example, model.by_task["duplicates"].signals).candidate_list
    destinations = {(report.product, report.component): 0.6, (report.product, "Search"): 0.4}
    people = candidates_for(features, example, {}, np.zeros(0, int), destinations).candidate_list
    places = place_candidates(features, example, (np.zeros(0, int), np.zeros(0))).candidate_list
    arrays = [array for c in (pairs, people, places) for array in (c.features, c.context)]
    arrays += (
        model.by_task["severity"].featurizer(features, [example]).dense,
        model.by_task["fixers"].graph.predict(features, example).probabilities,
    )
    return arrays, msgspec.to_builtins(engine.suggest(report))


def assert_same(ours, theirs):
    if isinstance(ours, dict):
        assert_same(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, list | tuple):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    elif isinstance(ours, float | np.ndarray):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
    else:
        assert ours == theirs


def another_future(report, moment, rng):
    """The report as it stood at `moment`, and then a made-up life."""
    then, time = report.as_of(moment), moment + timedelta(seconds=rng.randint(1, 10**6))
    who = rng.choice([*DEVELOPERS, "stranger"])
    if then.resolution:
        return replace(then, comments=(*then.comments, Comment(author=who, time=time)))
    fields = {
        "summary": f"{rng.choice(SAMPLE.reports).summary} again",
        "component": "Elsewhere",
        "severity": rng.choice(["blocker", "trivial"]),
        "assignee": who,
        "resolution": rng.choice(["FIXED", "DUPLICATE"]),
    }
    changes = [
        Change(time=time, who=who, field=field, old=getattr(then, field), new=new)
        for field, new in fields.items()
    ]
    other = rng.choice(SAMPLE.reports).id if fields["resolution"] == "DUPLICATE" else None
    return replace(
        then, **fields, history=(*then.history, *changes), resolved=time, duplicate_of=other
    )


@pytest.mark.parametrize("future", ["removed", "changed"])
@pytest.mark.parametrize("seed", range(6))
def test_the_future_changes_no_feature_and_no_suggestion(whole, tmp_path, seed, future):
    rng = random.Random(seed)
    asked = rng.choice(SAMPLE.reports[100:-20])
    moment = asked.created
    reports = [r.as_of(moment) for r in SAMPLE.reports if r.created <= moment]
    if future == "changed":
        reports = [another_future(report, moment, rng) for report in reports]
        reports += [
            replace(asked.as_filed(), id=f"late{n}", created=moment + timedelta(seconds=n))
            for n in range(1, 40)
        ]
    engine, model = whole
    other = engine_for(tmp_path, reports)
    other.use(model, engine.card, "v1")
    assert_same(view(engine, model, asked.as_filed()), view(other, model, asked.as_filed()))


@pytest.fixture
def inputs_of(monkeypatch):
    """Gives all that the rankers are shown while some work is done."""
    shown, probabilities = [], Ranker.probabilities

    def spy(ranker, candidates):
        shown.append([candidates.features, candidates.context, candidates.prior_logit])
        return probabilities(ranker, candidates)

    def inputs_of(work):
        shown.clear()
        work()
        return list(shown)

    monkeypatch.setattr(Ranker, "probabilities", spy)
    return inputs_of


@pytest.mark.parametrize("delay", [timedelta(minutes=10), timedelta(hours=20)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_the_daemon_computes_the_features_that_training_does(
    whole, tmp_path, inputs_of, seed, delay
):
    rng = random.Random(seed)
    first, *others = rng.sample(SAMPLE.reports[100:-20], 5)
    in_a_row = [
        replace(
            other.as_filed(),
            id=f"next{n}",
            reporter=first.reporter,
            created=first.created + timedelta(minutes=2 * n, microseconds=500),
        )
        for n, other in enumerate(others, 1)
    ]
    reports = sorted([*SAMPLE.reports, *in_a_row], key=lambda r: r.created)
    engine, model = whole
    features = engine_for(tmp_path / "training", reports).features
    examples = {example.report.id: example for example in TrainingSet(features, np.inf).examples}

    def as_in_training(example):
        predictions = {}
        query = Query(example.report, example.report.created, 10, predictions)
        for name, task_model in model.by_task.items():
            predictions[name] = task_model.predict(features, example, query)

    daemon = engine_for(tmp_path / "daemon", [])
    daemon.use(model, engine.card, "v1")
    for asked in first, *in_a_row:
        now = asked.created + delay
        daemon.features.history.store(r.as_of(now) for r in reports if r.created <= now)
        daemon.features.catch_up()
        live = inputs_of(partial(daemon.suggest, asked.as_filed(), now=now))
        assert len(live) == 4
        assert_same(live, inputs_of(partial(as_in_training, examples[asked.id])))


def test_an_old_report_gets_only_its_fixers_as_of_today(whole, inputs_of):
    engine, _ = whole
    asked = SAMPLE.reports[300].as_filed()
    *then, fixers_then = inputs_of(partial(engine.suggest, asked))
    *today, fixers_today = inputs_of(partial(engine.suggest, asked, now=SAMPLE.end))
    assert_same(then, today)
    assert not np.array_equal(fixers_then[1], fixers_today[1])


def test_candidates_closed_as_duplicates_since_give_way_to_their_original_once(tmp_path):
    closed = {"resolution": "DUPLICATE", "resolved": day(20), "duplicate_of": "1"}
    twins = [report(n, "printer jams", **closed) for n in (2, 3)]
    engine = trained(tmp_path, [report(1, "paper is stuck"), *twins])
    then, today = (engine.suggest(report(4, "printer jams"), now=day(n)) for n in (4, 30))
    assert {duplicate.value for duplicate in then.of("duplicates")} == {"1", "2", "3"}
    (original,) = today.of("duplicates")
    assert original.value == "1"
    distinct = (d.probability for d in then.of("duplicates") if d.kind != "member")
    assert original.probability == pytest.approx(sum(distinct))


@pytest.mark.parametrize("most", [1, 2, 3, 10])
def test_a_report_s_own_events_take_no_place_among_the_latest(tmp_path, most):
    chatter = tuple(Comment(author="ann", time=day(5 + n / 10)) for n in range(1, 8))
    older = [report(n, "fault", comments=(Comment(author="ann", time=day(n)),)) for n in range(4)]
    asked = report(5, "fault", comments=chatter)
    features = engine_for(tmp_path, [*older, asked]).features
    example = features.example(asked, day(9).timestamp())
    latest = recent(features, example, Scope.ALL, EventType.JOINED, most)
    assert latest[:, ROW].tolist() == [0, 1, 2, 3][-most:]


def test_held_out_levels_do_not_shape_the_elm_that_is_scored_on_them(tmp_path, monkeypatch):
    weights, fit = [], Elm.fit
    monkeypatch.setattr(Elm, "fit", lambda *a, **k: weights.append(a[2]) or fit(*a, **k))
    data = TrainingSet(engine_for(tmp_path, SAMPLE.reports).features, np.inf)
    SeverityModel.fit(data)
    for n in range(data.train_end, len(data.final), 4):
        data.final[n] = replace(data.final[n], severity="critical")
    SeverityModel.fit(data)
    final, *out_of_fold = weights[: len(weights) // 2]
    other_final, *other_out_of_fold = weights[len(weights) // 2 :]
    assert out_of_fold and not np.array_equal(final, other_final)
    assert_same(out_of_fold, other_out_of_fold)


def test_the_graph_reaches_back_no_further_than_the_learning_span(whole, monkeypatch):
    engine, model = whole
    features, reached = engine.features, []
    monkeypatch.setattr(graph, "LEARNING_SPAN", 50)
    edges = features.neighbours.edges
    monkeypatch.setattr(
        features.neighbours, "edges", lambda rows: reached.extend(rows) or edges(rows)
    )
    example = features.example(SAMPLE.severe, SAMPLE.severe.created.timestamp())
    model.by_task["fixers"].graph.predict(features, example)
    assert example.near.rows[:6].min() < len(SAMPLE.reports) - 50 <= min(reached)


def test_a_report_from_before_the_learning_span_costs_one_search(whole, monkeypatch):
    engine, model = whole
    monkeypatch.setattr(graph, "LEARNING_SPAN", 50)
    monkeypatch.setattr(engine.features.neighbours, "edges", pytest.fail)
    (example,) = engine.features.examples([SAMPLE.reports[200]])
    scores = model.by_task["fixers"].graph.predict(engine.features, example)
    assert scores.probabilities.sum() == pytest.approx(1)


def test_the_past_does_change_them(whole, tmp_path):
    engine, model = whole
    other = engine_for(tmp_path, [report.as_filed() for report in SAMPLE.reports])
    other.use(model, engine.card, "v1")
    asked = SAMPLE.reports[-30].as_filed()
    with pytest.raises(AssertionError):
        assert_same(view(engine, model, asked), view(other, model, asked))


def test_a_history_taken_in_piecemeal_answers_like_one_read_at_once(whole, tmp_path):
    engine, model = whole
    live = engine_for(tmp_path, [])
    live.use(model, engine.card, "v1")
    for moment in [*(r.created for r in SAMPLE.reports[300::25]), SAMPLE.end]:
        live.features.history.store(r.as_of(moment) for r in SAMPLE.reports if r.created <= moment)
        live.features.catch_up()
        live.suggest(SAMPLE.reports[250].as_filed())
    for asked in SAMPLE.arrivals:
        assert_same(view(engine, model, asked), view(live, model, asked))


def test_a_past_that_the_tracker_corrects_leaves_no_trace(whole, tmp_path):
    engine, model = whole
    mistakes = [{"comments": ()}, {"reporter": "stranger"}, {"history": None}, {"version": "0"}]
    wrong = [replace(r, **mistakes[n % 4]) for n, r in enumerate(SAMPLE.reports)]
    live = engine_for(tmp_path, wrong)
    live.use(model, engine.card, "v1")
    live.features.history.store(SAMPLE.reports)
    live.features.catch_up()
    for asked in SAMPLE.arrivals:
        assert_same(view(engine, model, asked), view(live, model, asked))


def test_answering_does_without_torch(whole, tmp_path):
    _, model = whole
    for name, content in model.files().items():
        (tmp_path / name).write_bytes(content)
    probe = f"""
import sys
from pathlib import Path
from tests.models.trackers import engine_for
from triagebot.demo.sample import generate
from triagebot.tasks.model import Model
sample, folder = generate(size=100), Path({str(tmp_path)!r})
features = engine_for(folder, sample.reports).features
files = {{path.name: path.read_bytes() for path in folder.glob("*.msgpack")}}
model, (example,) = Model.from_files(files, features.config), features.examples([sample.vague])
answer = model.suggest(features, sample.vague, example, sample.end, 3)
print(len(answer.of("duplicates")), len(answer.of("fixers")), "torch" in sys.modules)
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=root) == b"3 3 False\n"


def test_what_the_history_cannot_know_yet_does_not_count_as_neglect(tmp_path):
    ended = {"resolution": "DUPLICATE", "duplicate_of": "0"}
    stored = [report(n, "printer jams", resolved=day(n + 0.5), **ended) for n in range(1, 6)]

    def features_of_the_last(folder, days):
        engine = trained(folder, stored)
        unstored = [report(n, "printer jams") for n in days]
        engine.features.add_unstored(unstored)
        example = engine.features.example(unstored[-1], unstored[-1].created.timestamp())
        pairs = pairs_of(engine.features, example, Signals())
        context = dict(zip(REPORT_FEATURES, pairs.candidate_list.context, strict=True))
        quiet_for = dict(zip(pairs.rows.tolist(), pairs.columns["quiet_for"], strict=True))
        return context["duplicate_among_all"], [quiet_for[row] for row in range(len(stored))]

    weeks_later = features_of_the_last(tmp_path / "late", range(6, 30))
    assert weeks_later == features_of_the_last(tmp_path / "soon", [6])


def test_a_report_answered_late_does_not_see_its_own_triage(whole, tmp_path):
    engine, model = whole
    asked = next(r for r in SAMPLE.reports[400:] if r.resolution == "FIXED")
    other = engine_for(tmp_path, [r.as_filed() if r is asked else r for r in SAMPLE.reports])
    other.use(model, engine.card, "v1")
    ours, theirs = (e.suggest(asked.as_filed(), now=SAMPLE.end) for e in (engine, other))
    assert [f.value for f in ours.of("fixers")] == [f.value for f in theirs.of("fixers")]
    assert_same(*({p.value: p.probability for p in levels(one)} for one in (ours, theirs)))


def test_its_own_level_priority_and_assignee_do_not_sway_the_prediction(whole):
    engine, _ = whole
    swayed = replace(SAMPLE.vague, severity="critical", priority="P1", assignee=DEVELOPERS[0])
    plain, other = engine.suggest(SAMPLE.vague), engine.suggest(swayed)
    assert levels(plain) == levels(other)
    assert (plain.of("duplicates"), plain.of("fixers")) == (
        other.of("duplicates"),
        other.of("fixers"),
    )
