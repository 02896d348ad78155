"""The choice of sections and actions, and their wording, with no tracker and no store."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from adapters.markup import PlainMarkup
from adapters.report import Change, Person, Report
from adapters.tracker import Defaults
from tests.configs import make_config
from tests.predictions import duplicate, fixer, hint, suggestion
from tests.triage.bot import ALL_ACTIONS, card
from triagebot.features.roster import Account, Roster
from triagebot.ml.card import Cutoff
from triagebot.storage.predictions import (
    Reason,
)
from triagebot.tasks.registry import sections_off
from triagebot.tasks.selection import Context
from triagebot.triage import policy, rules
from triagebot.triage.comment import render

NOW = datetime(2026, 5, 4, tzinfo=UTC)
EARLIER = NOW - timedelta(days=30)
REPORT = Report(id="900", created=NOW, summary="Cannot save", reporter="rita", severity="normal")
OTHERS = {
    report.id: report
    for report in (
        Report(id="812", created=EARLIER, summary="Save fails"),
        Report(id="700", created=EARLIER, summary="Lost", resolution="FIXED", resolved=EARLIER),
        *(Report(id=f"88{n}", created=NOW - timedelta(hours=n), summary="Down") for n in (1, 2, 3)),
        Report(id="790", created=EARLIER, summary="Slow save", resolution="WONTFIX"),
        Report(id="10001", key="APP-7", created=EARLIER, summary="Save " + "very " * 40 + "slow"),
        Report(id="901", created=NOW + timedelta(seconds=1), summary="Newer"),
    )
}
ACCOUNTS = {
    "ann": Account("ann", 5, NOW),
    "bob@example.org": Account("bob@example.org", 5, NOW),
    "rita": Account("rita", 0, NOW),
    "left": Account("left", 50, NOW - timedelta(weeks=27)),
    "team": Account("team", 50, NOW, "an inbox"),
    **{name: Account(name, 5, NOW) for name in ("app", "locked", "away", "banned", "nobody")},
}
PEOPLE = {
    "ann": Person("ann", "Ann Example"),
    "app": Person("app", human=False),
    "locked": Person("locked", enabled=False),
}
WHY = (Reason("people gave it to the similar", ("812",)),)
FIXED = (Reason("fixed the secret", ("5", "812")), Reason("fixed the similar", ("812", "790")))
PREDICTIONS = {
    "duplicates": (
        duplicate("812", 0.781, (Reason("the same stack trace"),)),
        duplicate("790", 0.35),
    ),
    "severity": hint("critical", 0.85, WHY),
    "fixers": (fixer("ann", 0.92, FIXED), fixer("rita", 0.05), fixer("bob@example.org", 0.05)),
}


def shown(made, *sections):
    return [line.prediction.value for line in made.lines if line.section in sections]


def roster(config):
    return Roster(config, ACCOUNTS, PEOPLE, {"away": NOW + timedelta(days=1), "banned": None}, NOW)


def plan(report=REPORT, model=None, defaults=None, settings=None, **suggested):
    config, answer = make_config(**settings or {}), suggestion("900", **PREDICTIONS | suggested)
    defaults = defaults or Defaults(severity="normal")
    return policy.plan(
        Context(report, answer, model or card(), config, roster(config), OTHERS.get, defaults)
    )


def actions(report=REPORT, defaults=None, **settings):
    made = plan(report, defaults=defaults, settings={"actions": ALL_ACTIONS | settings})
    return {action.edit.field for action in made.actions}


def test_the_whole_comment():
    assert render(plan(), make_config(), PlainMarkup()).splitlines() == [
        "This looks like a duplicate of:",
        '- #812 "Save fails" (78% chance of the same bug): the same stack trace',
        "",
        "If it is the same problem, please follow that one, and add any news there.",
        "",
        "Possibly related, in case it helps:",
        '- #790 "Slow save" (35% chance of the same bug, closed as wontfix)',
        "",
        "Severity:",
        "- Consider raising it from normal to critical (85% chance that people will):"
        " people gave it to the similar #812",
        "",
        "Who could fix it, and how likely each is to be the one:",
        "- Ann Example (92%): fixed the similar #812 and #790",
        "- bob (5%)",
        "",
        "Automatic suggestions by triagebot, which comments once and skips reports with the label"
        " no-triagebot.",
    ]
    assert plan().cited == {"812", "790"}
    assert plan().passed_over == {"rita": "has never fixed a report"}


def test_a_long_summary_is_cut():
    comment = render(plan(duplicates=(duplicate("10001", 0.9),)), make_config(), PlainMarkup())
    assert comment.splitlines()[1].count('..." (90%') and "slow" not in comment


@pytest.mark.parametrize("section", ["duplicates", "severity", "fixers"])
def test_a_section_can_be_switched_off(section):
    assert plan(settings={section: {"enabled": False}}).left_out.keys() - plan().left_out == {
        section
    }


def test_a_precision_that_never_held_keeps_the_section_off():
    weak = replace(card(), cutoffs=dict.fromkeys(card().cutoffs, (Cutoff(0.1, 0.1, 0.01),)))
    assert not plan(model=weak)
    off = {"severity", "components", "fixers"}
    assert set(sections_off(weak, make_config())) == {"duplicates", *off}
    assert set(sections_off(card(claims=()), make_config())) == off
    assert sections_off(card(), make_config()) == {}


@pytest.mark.parametrize(("first", "listed"), [(0.6, ["812"]), (0.3, ["812", "790"]), (0.04, [])])
def test_runners_up_are_listed_only_under_an_unsure_match(first, listed):
    made = plan(
        duplicates=(duplicate("812", first), duplicate("790", 0.02), duplicate("10001", 0.01))
    )
    assert shown(made, "likely", "similar") == listed


def test_hints_that_are_mostly_wrong_are_rationed():
    curve = (Cutoff(0.4, 0.3, 0.1), Cutoff(0.1, 0.2, 0.3))
    noisy = plan(model=replace(card(), cutoffs={"duplicate": curve}))
    assert shown(noisy, "similar") == ["812"]


def test_uncalibrated_duplicates_are_similar_from_one_quarter_on():
    duplicates = (duplicate("812", 0.26), duplicate("790", 0.24))
    young = plan(model=card(claims=()), settings={"actions": ALL_ACTIONS}, duplicates=duplicates)
    assert [(x.section, x.report.id, x.probability) for x in young.lines] == [
        ("similar", "812", None)
    ]
    assert not young.actions


@pytest.mark.parametrize("id", ["901", "900", "5"])
def test_a_duplicate_is_an_older_report_that_may_be_cited(id):
    assert "duplicates" in plan(duplicates=(duplicate(id, 0.99),)).left_out


@pytest.mark.parametrize(
    ("id", "words", "known"),
    [
        ("812", "Like bug 812, but worse", True),
        ("812", "see #812.", True),
        ("812", "https://example.org/show_bug.cgi?id=812", True),
        ("812", "after 812 pages", False),
        ("812", "bug 8120", False),
        ("10001", "as in app-7", True),
        ("10001", "as in APP-71 and WEBAPP-7", False),
    ],
)
def test_a_report_that_it_mentions_is_left_out(id, words, known):
    made = plan(replace(REPORT, description=words), duplicates=(duplicate(id, 0.9),))
    assert ("duplicates" in made.left_out) == known


def test_severity_goes_down_only_if_configured():
    lower = hint("minor", 0.9, kind="lower")
    assert "severity" in plan(severity=lower).left_out
    assert plan(severity=lower, settings={"severity": {"suggest_lower": True}}).by_task.get(
        "severity"
    )


def test_fixers_are_judged_on_the_sum_of_those_who_may_be_named():
    ann, bob = fixer("ann", 0.45), fixer("bob@example.org", 0.4)
    assert len(plan(fixers=(ann, bob)).by_task.get("fixers")) == 2
    assert not plan(fixers=(ann, fixer("left", 0.4))).by_task.get("fixers")
    assert not plan(fixers=(ann, bob), settings={"fixers": {"top_n": 1}}).by_task.get("fixers")


def test_an_inbox_or_a_components_default_is_not_an_assignment():
    held = replace(REPORT, assignee="left")
    chosen = replace(held, history=(Change(time=NOW, who="rita", field="assignee", new="left"),))
    assert plan(replace(REPORT, assignee="team")).by_task.get("fixers")
    assert plan(held, defaults=Defaults("left")).by_task.get("fixers")
    assert not plan(held).by_task.get("fixers")
    assert not plan(chosen, defaults=Defaults("left")).by_task.get("fixers")


def test_each_action_has_its_own_threshold():
    assert plan().actions == ()
    assert actions() == {"assignee", "severity", "link", "label"}
    assert actions(assign_precision=0.95, link_precision=0.8) == {"severity", "label"}
    assert actions(severity_precision=0.9, label_precision=0.8) == {"assignee", "link"}


@pytest.mark.parametrize("chance", [0.49, 0.5])
def test_below_even_odds_nothing_is_likely_and_nothing_is_changed(chance):
    low = {f"{name}_precision": 0.1 for name in ("assign", "severity", "link", "label")}
    made = plan(
        settings={
            "actions": ALL_ACTIONS | low,
            "duplicates": {"likely_precision": 0.1},
            "severity": {"precision": 0.1},
            "fixers": {"precision": 0.1},
        },
        duplicates=(duplicate("812", chance),),
        severity=hint("critical", chance),
        fixers=(fixer("ann", chance),),
    )
    assert made.by_task.keys() == PREDICTIONS.keys()
    counts = len(shown(made, "likely")), len(shown(made, "similar")), len(made.actions)
    assert counts == ((1, 0, 4) if chance == 0.5 else (0, 1, 0))


def test_a_long_shot_is_neither_named_nor_counted():
    fixers = (fixer("ann", 0.88), fixer("bob@example.org", 0.04))
    assert shown(plan(fixers=fixers), "fixers") == ["ann"]
    assert not plan(fixers=(fixer("ann", 0.78), fixers[1])).by_task.get("fixers")
    held = replace(REPORT, assignee="ann")
    assert "present" in plan(held, defaults=Defaults("ann"), fixers=fixers).left_out["fixers"]


def test_no_probability_is_given_as_0_or_100_percent():
    sure = plan(settings={"actions": {"link": True}}, duplicates=(duplicate("812", 0.999),))
    assert sure.actions[0].reason.startswith("99%")
    strict = replace(card(), cutoffs={"duplicate": (Cutoff(0.999, 0.9, 0.1),)})
    assert strict.why_not("duplicate", 0.9, 0.5).endswith(" 99%")


def test_a_value_chosen_at_filing_is_not_changed():
    chosen = replace(REPORT, severity="minor", assignee="team")
    assert actions(chosen, Defaults("other team", "normal")) == {"link", "label"}


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("team", "inbox"),
        ("nobody", "inbox"),
        ("app", "app or customer"),
        ("locked", "disabled"),
        ("left", "inactive since 2025-10-27"),
        ("rita", "never fixed"),
        ("stranger", "never fixed"),
        ("away", "away until 2026-05-05"),
        ("banned", "excluded"),
        ("ann", "excluded in the config"),
    ],
)
def test_the_roster_says_why_not(name, why):
    assert why in roster(make_config(fixers={"exclude": ["ann example"]})).why_not(name)


@pytest.mark.parametrize("setting", ["products", "components", "types"])
def test_the_answered_reports_can_be_narrowed(setting):
    config = make_config(answer={setting: ["wanted"]})
    assert setting in rules.why_not_due(REPORT, config)
    assert rules.why_not_due(replace(REPORT, **{setting[:-1]: "Wanted"}), config) is None
