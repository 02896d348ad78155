"""The missing-information task, from a tracker's history to the queue and the comment."""

import json
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.local.tracker import bot_file, read_entries
from adapters.report import FLAG, Change, Comment
from tests.models.trackers import day, engine_for, report, trained
from tests.service.bots import Bot
from triagebot.clock import wall_clock
from triagebot.demo.sample import DEVELOPERS, generate
from triagebot.evaluation.live import live_accuracy
from triagebot.storage.history import History
from triagebot.tasks.needs_info.labels import needed_info

STORY = generate(1400, end=wall_clock().replace(microsecond=0) - timedelta(hours=1))
OTHERS_OFF = {f"{task}__enabled": False for task in ("duplicates", "severity", "fixers")}


def comments(bot):
    return {entry.id: entry.comment for entry in read_entries(bot_file(bot.tracker))}


def run(folder, *reports, **settings):
    bot = Bot(folder, STORY.end)
    bot.configure(**settings)
    bot.file(*reports)
    bot.command("run", "--once")
    return bot


def change(field, new, who="tess"):
    return Change(time=day(20), who=who, field=field, new=new)


def test_people_give_the_labels_in_the_trackers_own_words(tmp_path):
    signed = Comment(author="bot", time=day(20), by_bot=True)
    cases = {
        1: {"history": (change("status", "NEEDINFO"),)},
        2: {"history": (change(FLAG, "needinfo?"),)},
        3: {"resolution": "Cannot Reproduce", "resolved": day(20)},
        4: {"status": "Waiting for Customer"},
        5: {"history": (change(FLAG, "needinfo?", who="rita"),)},
        6: {"history": (change(FLAG, "needinfo?", who="bot"),), "comments": (signed,)},
        7: {"history": (change("status", "Rückfrage"),)},
    }
    reports = [report(n, "Sync fails", reporter="rita", **fields) for n, fields in cases.items()]
    stock = engine_for(tmp_path / "stock", reports).features
    assert needed_info(stock, day(30).timestamp()) == {"1", "2", "3", "4"}
    assert needed_info(stock, day(10).timestamp()) == {"4"}
    own = engine_for(tmp_path / "own", reports, vocabulary={"needs_info": ["rückfrage"]}).features
    assert needed_info(own, day(30).timestamp()) == {"7"}


def test_a_tracker_with_no_history_asks_once_and_gives_no_figure(tmp_path):
    bot = run(tmp_path, STORY.empty, STORY.vague)
    assert comments(bot).keys() == {STORY.empty.id}
    assert comments(bot)[STORY.empty.id].startswith(
        "Thank you for the report. Could you add the steps that lead to the problem and a log"
    )
    rows = {
        row["id"]: row["needs_info"] for row in json.loads(bot.command("queue", "--json").stdout)
    }
    assert rows[STORY.vague.id] is None and rows[STORY.empty.id]["probability"] is None
    assert "says next to nothing" in rows[STORY.empty.id]["why"]


@pytest.mark.parametrize("asking", [True, False])
def test_the_request_takes_the_place_of_fixers_names(tmp_path, asking):
    settings = {"fixers__precision": 0.5, "fixers__top_n": 10, "needs_info__ask_if_empty": asking}
    placed = replace(STORY.empty, component=STORY.severe.component)  # which has its usual people
    bot = run(tmp_path, *STORY.reports[-300:], placed, **settings)
    comment = comments(bot)[STORY.empty.id]
    assert ("Could you add" in comment, "Who could fix it" in comment) == (asking, not asking)


def test_a_likely_report_is_in_the_queue_and_the_backtest_but_gets_no_comment(tmp_path):
    bot = run(tmp_path, *STORY.reports, *STORY.arrivals, **OTHERS_OFF, needs_info__precision=0.2)
    assert comments(bot).keys() == {STORY.empty.id}
    rows = {
        row["id"]: row["needs_info"] for row in json.loads(bot.command("queue", "--json").stdout)
    }
    assert rows[STORY.vague.id]["probability"] > 0.2 and rows[STORY.severe.id] is None
    answer = json.loads(bot.command("suggest", "--json", STORY.vague.id).stdout)["needs_info"]
    assert answer["probability"] == pytest.approx(rows[STORY.vague.id]["probability"])
    assert "ask for more" in bot.command("explain", STORY.empty.id).stdout

    found = json.loads(bot.command("evaluate", "--json", "--trainings", "1").stdout)
    figures = found["questions"]["needs_info"]["figures"]
    assert figures.keys() == {"triagebot", "shortest first", "logistic regression"}
    assert figures["triagebot"]["info_auc"]["value"] > 0.6


def test_a_site_may_have_the_comment_ask_wherever_something_is_missing(tmp_path):
    vague = [r for r in STORY.reports if r.resolution == "INCOMPLETE"][-5:]
    new = replace(STORY.vague, description="It is hard to describe.")
    lacking = [replace(new, id=f"9{r.id}", summary=f"{r.summary}, and it crashes") for r in vague]
    bot = run(tmp_path, *STORY.reports, *lacking, **OTHERS_OFF, needs_info__ask_precision=0.2)
    assert comments(bot) and all("a log or stack trace" in text for text in comments(bot).values())


def test_live_accuracy_does_not_count_a_request_that_was_answered_as_wrong(tmp_path):
    reports = [replace(STORY.empty, id=str(n)) for n in range(3)]
    bot = run(tmp_path, *reports, **OTHERS_OFF)
    later = wall_clock()
    reply = Comment(author=STORY.empty.reporter, time=later)
    bot.file(
        replace(reports[0], resolution="INCOMPLETE", resolved=later),
        replace(reports[1], resolution="FIXED", resolved=later),
        replace(reports[2], resolution="FIXED", resolved=later, comments=(reply,)),
    )
    bot.command("sync")
    with closing(History(bot.config.state_dir)) as history, bot.ledger() as ledger:
        tallies = live_accuracy(bot.config, history, ledger, wall_clock())
    assert {str(t) for t in tallies if t.section == "empty reports"} == {"1 of 2 right (50%)"}


def test_follow_ups_the_trackers_own_form_and_the_reporters_record_are_read(tmp_path):
    form = "Tell the team everything about your setup here\nDescribe each click below"
    forms = [replace(r, description=f"{r.description}\n{form}") for r in STORY.reports[:150]]
    engine = trained(tmp_path, forms)

    def value(added="", **fields):
        suggestion = engine.suggest(replace(STORY.empty, **fields), added=added)
        return suggestion.of("needs_info")[0].value

    reply = (Comment(author=STORY.empty.reporter, time=STORY.empty.created),)
    assert value() == value(description=form) == value("details soon", comments=reply) == "empty"
    assert value("It happens when I paste a table", comments=reply) == "incomplete"
    assert value("When I paste a table. The log says: out of memory", comments=reply) == "no_gap"
    assert value(comments=reply) == "no_gap"  # what they added is unknown
    assert value(reporter=DEVELOPERS[0]) == "no_gap"
