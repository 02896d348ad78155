"""What the comment says of a report's place, and how that is judged later."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.edit import Edit
from adapters.jira.settings import JiraSettings
from adapters.markup import PlainMarkup
from adapters.report import Change
from tests.configs import make_config
from tests.predictions import place
from tests.triage import test_policy
from tests.triage.bot import card
from triagebot.evaluation.judging import Judge
from triagebot.features.outcomes import Outcomes
from triagebot.storage.history import History
from triagebot.tasks.registry import TASKS
from triagebot.triage.comment import render
from triagebot.triage.rules import Participants

REPORT = replace(test_policy.REPORT, product="APP", component="Core", history=())
JIRA = JiraSettings(url="https://jira.example.org")
MOVING = {"actions": {"move": True}}


def plan(*predictions, report=REPORT, **settings):
    others = {"duplicates": (), "severity": (), "fixers": ()}
    model = card(("component", "move", "route"))
    return test_policy.plan(report, model, None, settings, components=predictions, **others)


def changed(report, hours, who, **fields):
    time = report.created + timedelta(hours=hours)
    changes = (
        Change(time=time, who=who, field=field, old=getattr(report, field), new=new)
        for field, new in fields.items()
    )
    closed = time if "resolution" in fields else report.resolved
    return replace(report, history=(*report.history, *changes), resolved=closed, **fields)


def test_a_move_is_suggested_where_the_precision_holds_and_is_made_only_if_asked_for():
    made = plan(place("APP", "I/O", 0.95))
    assert "- I/O (95% likely to end up there)" in render(made, make_config(), PlainMarkup())
    assert not made.actions
    assert not plan(place("APP", "I/O", 0.6))
    assert not plan(place("APP", "Core", 0.99), place("APP", "I/O", 0.01))
    assert not plan(place("APP", "I/O", 0.8), **MOVING).actions


def test_a_report_without_a_component_is_given_one():
    made = plan(place("APP", "I/O", 0.95), report=replace(REPORT, component=None), **MOVING)
    assert [line.section for line in made.lines] == ["route"]
    assert [action.edit for action in made.actions] == [Edit("component", None, "I/O")]


def test_another_product_is_named_only_to_its_readers_and_the_bot_never_moves_there():
    elsewhere = place("LIB", "Core", 0.95)
    assert not plan(elsewhere, tracker=JIRA, **MOVING)
    made = plan(
        elsewhere, tracker=JIRA.model_copy(update={"may_cite": {"APP": ("LIB",)}}), **MOVING
    )
    assert ([line.text for line in made.lines], made.actions) == (["LIB / Core"], ())


def test_nothing_is_said_of_a_component_that_it_has_or_after_the_reporter_moved_it():
    assert not plan(place("APP", "I/O", 0.95), report=replace(REPORT, other_components=("I/O",)))
    assert not plan(place("APP", "I/O", 0.95), report=changed(REPORT, 1, "rita", component="UI"))


BY_BOT = changed(REPORT, 1, "bot", component="I/O")
ADDED = replace(changed(REPORT, 1, "bot", component="Core"), other_components=("I/O",))


@pytest.mark.parametrize(
    ("final", "verdict"),
    [
        (REPORT, None),
        (changed(REPORT, 2, "tess", component="I/O"), True),
        (changed(REPORT, 2, "tess", component="UI"), False),
        (changed(REPORT, 2, "tess", resolution="FIXED"), False),
        (BY_BOT, None),
        (changed(BY_BOT, 2, "tess", resolution="FIXED"), True),
        (changed(BY_BOT, 2, "tess", component="UI"), False),
        (ADDED, None),
        (changed(ADDED, 2, "tess", resolution="FIXED"), True),
    ],
)
def test_a_move_is_judged_by_what_people_did(tmp_path, final, verdict):
    config, history = make_config(), History(tmp_path)
    history.add_own_accounts(["bot"])
    now = REPORT.created + timedelta(days=1)
    judge = Judge(config, Outcomes([final], config), Participants.of(history), now)
    outcome = judge.outcome(final, REPORT.created)
    assert TASKS["components"].judge(place("APP", "I/O"), outcome) is verdict
    history.close()
