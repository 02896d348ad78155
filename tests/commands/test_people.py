from contextlib import closing
from datetime import timedelta

import pytest

from adapters.report import Person
from triagebot.clock import wall_clock
from triagebot.demo.sample import INBOXES, LEAVER, NEWCOMER, REPORTERS, ROBOT
from triagebot.errors import UserError
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger


def why_not(triager, *options):
    return {member["name"]: member["why_not"] for member in triager.json("people", *options)}


def test_it_tells_who_can_be_suggested_and_why_not(triager):
    reasons = why_not(triager)
    assert reasons[NEWCOMER] is None
    assert "inactive since" in reasons[LEAVER]
    assert "robot" in reasons[ROBOT]
    assert "inbox" in reasons[INBOXES["Sync"]]
    assert REPORTERS[0] not in reasons
    assert "never fixed" in why_not(triager, "--all")[REPORTERS[0]]


def test_someone_away_is_not_named_until_they_are_back(triager):
    def first_fixers():
        return [entry["fixers"][0] for entry in triager.json("queue") if entry["fixers"]]

    fixer = first_fixers()[0]
    told = triager.run("people", "away", fixer["display_name"].upper(), "--until", "2w")
    assert "away until" in told
    assert fixer["name"] not in triager.run("queue", "--json")
    with closing(Ledger(triager.folder / "state")) as ledger:
        assert not ledger.absences.at(wall_clock() + timedelta(days=15))
    assert "can be suggested" in triager.run("people", "back", fixer["name"])
    assert first_fixers()[0]["name"] == fixer["name"]


def test_an_exclusion_is_not_shortened_by_accident(triager):
    triager.run("people", "exclude", NEWCOMER)
    with pytest.raises(UserError, match="is excluded"):
        triager.run("people", "away", NEWCOMER, "--until", "1d")
    assert "no: excluded" in triager.run("people")


def test_any_of_a_persons_accounts_names_them(triager):
    triager.configure(add=f'[fixers.same_person]\n"{NEWCOMER}" = ["{LEAVER}"]')
    triager.run("people", "exclude", "Lars Holm")
    reasons = why_not(triager)
    assert reasons[NEWCOMER] == "excluded" and LEAVER not in reasons


@pytest.mark.parametrize(
    ("name", "until", "error"),
    [
        ("Farah", "1w", r'did you mean .*"Farah Khan"'),
        ("Zzyzx", "1w", "people --all"),
        ("Nia Mensah", "1w", f"could be {NEWCOMER} or other@example.org"),
        (NEWCOMER, "2020-01-01", "in the past"),
    ],
)
def test_an_unclear_name_or_date_is_refused(triager, name, until, error):
    with closing(History(triager.folder / "state")) as history:
        history.store_people([Person("other@example.org", "Nia Mensah")])
    with pytest.raises(UserError, match=error):
        triager.run("people", "away", name, "--until", until)
    with closing(Ledger(triager.folder / "state")) as ledger:
        assert not ledger.absences.at(wall_clock())


def test_an_absence_can_start_later(triager):
    name = next(name for name, why in why_not(triager).items() if not why)
    assert "is not suggested: away" in triager.run(
        "people", "away", name, "--from", "1w", "--until", "2w"
    )
    assert not why_not(triager)[name]
    with pytest.raises(UserError, match="must come before"):
        triager.run("people", "away", name, "--from", "3w", "--until", "2w")
