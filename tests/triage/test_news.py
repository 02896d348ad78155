"""A comment is news: what it says of copies, fixes, bursts, levels and names."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from adapters.markup import PlainMarkup
from adapters.tracker import Defaults
from tests.configs import make_config
from tests.predictions import duplicate, fixer, hint
from tests.triage.bot import ALL_ACTIONS, CLAIMS, card
from tests.triage.test_policy import NOW, OTHERS, REPORT, plan, shown
from triagebot.ml.card import Cutoff
from triagebot.storage.predictions import Prediction, Reason
from triagebot.triage.comment import render

QUIET = {"duplicates": (), "severity": (), "fixers": ()}
ACTING = {"actions": ALL_ACTIONS}
USUALLY_6_PERCENT = replace(card(), base_rates={"raise": 0.06})


def only(report=REPORT, **options):
    return plan(report, **QUIET | options)


def spelt(made, **settings):
    return render(made, make_config(**settings), PlainMarkup())


def copy(id):
    return Prediction("copy", id, 0.03, (Reason("the same text"),), report=id)


def burst(first, *others):
    reasons = tuple(Reason("it came in with", (id,)) for id in (first, *others))
    return Prediction("burst", first, 0.03, reasons, report=first)


@pytest.mark.parametrize("claims", [CLAIMS, ()], ids=["calibrated", "young"])
def test_a_copy_is_a_duplicate_and_has_no_percentage(claims):
    made = only(duplicates=(copy("812"), copy("881")), model=card(claims), settings=ACTING)
    assert shown(made, "likely", "similar") == ["812"]
    assert '- #812 "Save fails": the same text\n' in spelt(made)
    assert {action.edit.field for action in made.actions} == {"link", "label"}


def test_the_next_copy_is_named_if_the_first_may_not_be_cited():
    assert shown(only(duplicates=(copy("5"), copy("812"))), "likely") == ["812"]


@pytest.mark.parametrize("match", [copy("700"), duplicate("700", 0.95)])
def test_a_match_that_was_fixed_earlier_is_never_labelled_or_linked(match):
    made = only(duplicates=(match,), settings=ACTING)
    assert shown(made, "fixed_earlier") == ["700"] and not made.actions
    assert "fixed on 2026-04-04" in spelt(made) and "this is a regression" in spelt(made)


def test_a_report_from_the_same_template_is_not_cited():
    sibling = Prediction("sibling", "812", 0.95, report="812")
    assert "same template" in only(duplicates=(sibling,)).left_out["duplicates"]


def test_a_burst_counts_this_report_and_those_that_may_be_cited():
    made = only(duplicates=(copy("883"), burst("883", "882", "881", "5")))
    assert "This is one of 4 such reports since 2026-05-03 21:00" in spelt(made)
    assert "such reports" not in spelt(only(duplicates=(copy("883"), burst("883", "5", "6"))))


@pytest.mark.parametrize(("chance", "said"), [(0.2, True), (0.17, False)])
def test_a_likely_raise_joins_a_comment_with_both_rates(chance, said):
    options = {"severity": hint("critical", chance), "model": USUALLY_6_PERCENT}
    assert not only(**options)
    sentence = "People raise 20% of reports like this one, against 6% of all"
    assert (sentence in spelt(only(duplicates=(copy("812"),), **options))) == said


def test_the_rate_is_no_higher_than_what_was_measured():
    model = replace(USUALLY_6_PERCENT, cutoffs={"raise": (Cutoff(0.3, 0.22, 0.02),)})
    made = only(duplicates=(copy("812"),), severity=hint("critical", 0.45), model=model)
    assert "People raise 22%" in spelt(made)


def test_the_lift_is_a_setting():
    options = {"severity": hint("critical", 0.21), "model": USUALLY_6_PERCENT}
    made = only(duplicates=(copy("812"),), settings={"severity": {"lift": 4}}, **options)
    assert not shown(made, "higher")


@pytest.mark.parametrize(("chance", "alone"), [(0.9, True), (0.3, False)])
def test_an_unset_level_is_predicted(chance, alone):
    options = {"severity": (Prediction("level", "S3", chance),), "model": card((*CLAIMS, "level"))}
    unset = replace(REPORT, severity="--")
    assert bool(only(unset, **options)) == alone
    assert shown(only(unset, duplicates=(copy("812"),), **options), "level") == ["S3"]
    assert not only(**options)


@pytest.mark.parametrize("known", [{"assignee": "ann"}, {"reporter": "ann"}])
def test_the_assignee_and_the_reporter_are_no_news(known):
    def named(ann, bob):
        fixers = (fixer("ann", ann), fixer("bob@example.org", bob))
        return shown(
            only(replace(REPORT, **known), defaults=Defaults("ann"), fixers=fixers), "fixers"
        )

    assert named(0.8, 0.15) == []
    assert named(0.1, 0.85) == ["bob@example.org"]


def test_a_reporter_who_will_fix_it_is_still_assigned_and_the_comment_says_so():
    made = only(replace(REPORT, reporter="ann"), fixers=(fixer("ann", 0.95),), settings=ACTING)
    assert spelt(made).startswith("The bot is assigning this report to Ann Example.")


def test_when_the_usual_person_is_away_the_next_is_named_without_a_reason():
    made = only(fixers=(fixer("away", 0.7), fixer("ann", 0.27)))
    assert shown(made, "fixers") == ["ann"] and "away" not in spelt(made)


def test_a_tally_of_someones_work_is_not_public():
    tally = Reason("took 9 of the last 30", public="has worked here")
    made = only(fixers=(fixer("ann", 0.95, (tally,)),))
    assert "has worked here" in spelt(made) and "30" not in spelt(made)


def test_the_footer_can_link_to_the_sites_page():
    footer = spelt(plan(), answer={"about_url": "https://example.org/bot"}).splitlines()[-1]
    assert footer.endswith("About it: https://example.org/bot")


def test_a_report_that_was_still_open_at_the_filing_is_no_earlier_fix(monkeypatch):
    monkeypatch.setitem(OTHERS, "700", replace(OTHERS["700"], resolved=NOW + timedelta(minutes=1)))
    assert shown(only(duplicates=(copy("700"),)), "likely") == ["700"]


def test_names_that_hold_the_precision_only_on_average_cause_no_comment():
    model = replace(card(), cutoffs={"fixers": (Cutoff(0.65, 0.8, 0.3),)})
    options = {"model": model, "fixers": (fixer("ann", 0.7),)}
    assert not only(**options)
    assert shown(only(duplicates=(copy("812"),), **options), "fixers") == ["ann"]
