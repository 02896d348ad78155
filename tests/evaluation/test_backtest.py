"""Whole backtests on the generated tracker."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import timedelta
from html.parser import HTMLParser
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from adapters.report import Change, Comment
from tests.configs import make_config
from tests.evaluation.truths import evaluations, truth_of
from triagebot.cli.app import app
from triagebot.demo.sample import END, generate
from triagebot.errors import UserError
from triagebot.evaluation import halves, tables
from triagebot.evaluation.backtest import backtest
from triagebot.evaluation.contest import Contest
from triagebot.evaluation.findings import Method, Scores, findings_of
from triagebot.evaluation.methods import CONFIGURED, simple_baselines, variant, variants
from triagebot.evaluation.page import page
from triagebot.evaluation.replay import replay
from triagebot.features.precompute import precompute
from triagebot.ml.metrics import Estimate
from triagebot.storage.history import History
from triagebot.tasks.registry import TASKS
from triagebot.triage.policy import depth

BOT = "bot@example.org"
MARKUP = '<img src=x onerror="alert(1)"></pre><script>alert(2)</script>'
REPORTS = generate(480).reports
FEW = REPORTS[:120]  # too few to train the networks on, and so quick


def stored(folder, reports, **settings):
    with closing(History(folder)) as history:
        history.store(reports)
        history.add_own_accounts([BOT])
    return make_config(state_dir=folder, encoder={"enabled": False}, **settings)


def evaluate(folder, *words):
    (folder / "bot.toml").write_text('state_dir = "state"\n[encoder]\nenabled = false\n')
    words = ["--config", folder / "bot.toml", "evaluate", *words]
    result = CliRunner().invoke(
        app, map(str, words), env={"COLUMNS": "300"}, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def answers_of(run, count=None):
    """Rounded, since a sum's last digit can depend on how many are worked out at once."""
    lists = [answers[:count] for answers in (run.answers, *(e.answers for e in run.baselines))]
    return json.loads(msgspec.json.encode(lists), parse_float=lambda text: round(float(text), 9))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """One run of the command, on reports that hold markup wherever people can type."""
    folder = tmp_path_factory.mktemp("evaluate")
    marked_up = (replace(r, summary=f"{r.summary} {MARKUP}", product=MARKUP) for r in REPORTS)
    stored(folder / "state", marked_up)
    files = "--html", folder / "page.html", "--answers", folder / "answers.jsonl"
    printed = evaluate(folder, "--trainings", 1, "--json", *files)
    return SimpleNamespace(folder=folder, found=json.loads(printed))


def test_the_newest_quarter_is_answered_in_the_format_of_suggest(whole):
    lines = (whole.folder / "answers.jsonl").read_text().splitlines()
    answers = [json.loads(line) for line in lines]
    assert [answer["id"] for answer in answers] == [report.id for report in REPORTS[360:]]
    assert (whole.found["reports"], whole.found["history"]) == (120, 360)

    fixes = [
        (report.assignee, [fixer["name"] for fixer in answer["fixers"]])
        for report, answer in zip(REPORTS[360:], answers, strict=True)
        if report.resolution == "FIXED"
    ]
    top3 = sum(fixer in offered[:3] for fixer, offered in fixes) / len(fixes)
    assert whole.found["questions"]["fixers"]["figures"]["triagebot"]["fixer_top3"]["value"] == top3


@pytest.mark.parametrize(
    ("question", "baseline", "figure", "well_above_chance"),
    [
        ("duplicates", "BM25", "dup_recall@5", 0.8),
        ("severity", "naive Bayes", "sev_auc", 0.9),
        ("severity", "linear SVM", "sev_auc", 0.9),
        ("fixers", "component counts", "fixer_top3", 0.5),
        ("fixers", "linear SVM", "fixer_top3", 0.5),
    ],
)
def test_each_baseline_finds_the_planted_signal(
    whole, question, baseline, figure, well_above_chance
):
    assert (
        whole.found["questions"][question]["figures"][baseline][figure]["value"] > well_above_chance
    )


def test_it_makes_no_model_and_no_ledger(whole):
    names = {path.name.partition("-")[0] for path in (whole.folder / "state").iterdir()}
    assert names == {"history.sqlite"}


def test_the_page_stands_alone_and_markup_stays_text(whole):
    tags, attributes, texts = [], set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.append(tag)
            attributes.update(name for name, _ in attrs)

        def handle_data(self, data):
            texts.append(data)

    Reader().feed((whole.folder / "page.html").read_text())
    assert not {"img", "script", "link"} & set(tags)
    assert not {"src", "href", "onerror"} & attributes
    assert tags.count("figure") == 3 * len(TASKS)
    assert any(text.startswith(f"{MARKUP} / ") for text in texts)  # a component
    assert any(text.endswith(MARKUP) for text in texts)  # a summary
    assert {"Fixers: right", "Fixers: wrong"} <= set(texts)


def test_no_answer_changes_when_the_future_is_cut_off(tmp_path):
    reports = REPORTS[:200]
    cut = [report.as_of(reports[169].created) for report in reports[:170]]
    with_future = backtest(stored(tmp_path / "a", reports), END, last=50, trainings=1)
    without = backtest(stored(tmp_path / "b", cut), END, last=20, trainings=1)
    assert with_future.baselines[0].answers[0]
    assert answers_of(with_future, 20) == answers_of(without)


def test_two_cores_answer_as_one_engine_that_replays_the_whole_span(tmp_path, monkeypatch):
    def noted(*args):
        (tmp_path / f"{os.getpid()}.pid").touch()
        return replay_between(*args)

    replay_between = halves._replay_between
    monkeypatch.setattr(halves, "_replay_between", noted)
    monkeypatch.setattr(halves, "_WORTH_TWO_CORES", 0)
    config = stored(tmp_path, FEW)
    run = backtest(config, END, last=30, trainings=3)
    assert len([*tmp_path.glob("*.pid")]) == 2
    assert [card.reports for card in run.cards] == [90, 100, 110]
    assert [turn.report.id for turn in run.turns] == [report.id for report in FEW[90:]]
    with closing(History(tmp_path)) as history:
        engine, answers = Contest(config, history, [*simple_baselines(config)]), []
        for filed, answer in replay(engine, FEW, [90, 100, 110, 120], top=depth(config)):
            answers.append(answer)
            engine.put_to_baselines(filed)
        whole = SimpleNamespace(answers=answers, baselines=engine.finish())
    assert answers_of(run) == answers_of(whole)


def test_the_bots_own_doings_change_nothing(tmp_path):
    def answered(report):
        if any(change.field == "severity" for change in report.history):
            return report
        time = report.created + timedelta(minutes=1)
        edit = Change(time=time, who=BOT, field="severity", old=report.severity, new="critical")
        comments = Comment(author=BOT, time=time), *report.comments
        return replace(
            report, severity="critical", history=(edit, *report.history), comments=comments
        )

    still, busy = (
        findings_of(backtest(stored(tmp_path / name, reports), END, last=0.25, trainings=1))
        for name, reports in {"still": FEW, "busy": [*map(answered, FEW)]}.items()
    )
    assert busy == still


def test_a_shortened_history_is_a_young_tracker_and_spoils_no_stored_edge(tmp_path):
    def edges():
        with closing(sqlite3.connect(tmp_path / "old" / "history.sqlite")) as db:
            return db.execute("SELECT * FROM edges").fetchall()

    config = stored(tmp_path / "old", FEW)
    with closing(History(config.state_dir)) as history:
        precompute(config, history)
    linked = edges()
    shortened = backtest(config, END, last=20, before=60, trainings=2)
    young = backtest(stored(tmp_path / "young", FEW[40:]), END, last=20, trainings=2)
    assert [card.reports for card in shortened.cards] == [60, 70]
    assert findings_of(shortened).all_due == findings_of(young).all_due
    offered = {p.value for answer in shortened.answers for p in answer.of("duplicates")}
    assert offered <= {report.id for report in FEW[40:]}
    assert edges() == linked


def test_it_leads_with_help_and_warns_of_a_history_without_changes(tmp_path):
    undated = [replace(report, history=None) for report in FEW]
    undated[-1] = replace(undated[-1], resolution="FIXED", assignee=undated[-1].reporter)
    stored(tmp_path / "state", undated)
    printed = evaluate(tmp_path, "--trainings", 1)
    assert printed.index("Reports that needed help") < printed.index("All reports")
    assert "30 of the 30 reports came without their changes, which flatters" in printed


def test_a_history_with_changes_gets_no_such_warning(whole):
    assert not any("flatters" in note for note in whole.found["notes"])


def test_a_history_with_no_outcomes_still_gets_its_findings(tmp_path):
    bare = [replace(report.as_filed(), severity=None, created=END) for report in FEW[:80]]
    run = backtest(stored(tmp_path, bare), END, last=0.25, trainings=1)
    found = findings_of(run)
    assert [scores.reports for scores in found.tasks.values()] == [0, 0, 20, 0, 20]
    assert "Too few reports to draw" in page(run, found, END)


@pytest.mark.parametrize(
    ("size", "words", "message"),
    [
        (0, [], "holds 0 reports, and a backtest needs 80: run `triagebot sync`"),
        (100, ["--last", 0.1], "replays 10 of 100 reports, and a backtest needs 20: raise it"),
        (100, ["--last", 500], "leaves 0 of 100 reports to learn from"),
        (100, ["--last", "nan"], "neither a share nor a count"),
        (100, ["--last", 2.5], "neither a share nor a count"),
        (100, ["--history", 90], "give 60 to 75"),
        (100, ["--html", "no/such/page.html"], "create the folder no/such first"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_mend(tmp_path, size, words, message):
    stored(tmp_path / "state", FEW[:size])
    with pytest.raises(UserError, match=message):
        evaluate(tmp_path, *words)


def test_each_variant_changes_one_thing_of_an_enabled_question(tmp_path):
    config = make_config(
        duplicates={"enabled": False},
        severity={"donor": tmp_path, "self_training": True},
        fixers={"graph": "threshold", "weighted": True, "msdbt": "published"},
    )
    assert [rival.name for rival in variants(config)] == [
        *(CONFIGURED, "self_training = false", "no donor"),
        *(CONFIGURED, 'graph = "off"', 'graph = "nearest"'),
        *('graph = "threshold", weighted = false', 'msdbt = "off"', 'msdbt = "small"'),
    ]


def test_a_variant_is_the_bots_own_model_but_for_its_setting(tmp_path):
    config = stored(tmp_path, FEW)
    rivals = [variant(config, TASKS[name], {}) for name in ("duplicates", "severity", "fixers")]
    rivals.append(variant(config, TASKS["severity"], {"costs": {"minor": {"normal": 50}}}))
    with closing(History(tmp_path)) as history:
        engine, answers = Contest(config, history, rivals), []
        for filed, answer in replay(engine, FEW, [100, 110, 120], top=depth(config)):
            answers.append(answer)
            engine.put_to_baselines(filed)
        same = [entry.answers == [a.of(entry.task) for a in answers] for entry in engine.finish()]
    assert same == [True, True, True, False]


def test_methods_are_compared_with_the_config_as_it_is(tmp_path):
    run = backtest(stored(tmp_path, FEW), END, last=30, trainings=1, methods=True)
    silenced = next(entry for entry in run.methods if entry.name == 'graph = "off"')
    silenced.answers = [()] * len(run.answers)
    found = findings_of(run)
    configured, other, *_ = found.tasks["fixers"].methods
    assert configured.metrics == found.tasks["fixers"].metrics["triagebot"]
    assert other.gains["fixer_top5"].value == -configured.metrics["fixer_top5"].value < 0
    assert ">worse<" in page(run, found, END)


@pytest.mark.parametrize(
    ("lows", "verdict"),
    [
        ((0.01, -0.01), "better"),
        ((-0.01, -0.01), "unclear"),
        ((-0.01, -0.05), "worse"),
        ((0.01, -0.05), "mixed"),
    ],
)
def test_a_setting_is_called_better_only_beyond_its_interval(lows, verdict):
    estimates = (Estimate(low + 0.01, low, low + 0.02) for low in lows)
    gains = dict(zip(("fixer_top5", "fixer_top1"), estimates, strict=True))
    sheet = tables.comparison(
        evaluations(truth_of([], 0, make_config()))["fixers"],
        Scores(100, {}, [Method("x", gains, gains, 1, 1)]),
    )
    assert sheet.rows[0][sheet.headers.index("Verdict")].text == verdict


@pytest.mark.parametrize("disabled", [{"fixers"}, set(TASKS)], ids=len)
def test_a_disabled_section_has_no_figures(tmp_path, disabled):
    config = stored(tmp_path, FEW)
    off = (TASKS[name].Settings(enabled=False) for name in disabled)
    run = backtest(config.with_settings(*off), END, last=20, trainings=1)
    found = findings_of(run)
    assert set(found.tasks) == TASKS.keys() - disabled
    assert "Fixer in the top 5" not in page(run, found, END)
