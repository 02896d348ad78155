import pytest

from triagebot.clock import wall_clock
from triagebot.errors import UserError


@pytest.fixture
def raised(triager, sample):
    """The id of a report whose severity the bot has just raised."""
    triager.configure(add="[actions]\nset_severity = true\nseverity_precision = 0.5")
    triager.file("9001", sample.severe)
    triager.run("run", "--once")
    assert [e.edit.new for e in triager.written() if e.edit] == ["critical"]
    return "9001"


def test_it_shows_its_plan_then_takes_all_back_once(triager, raised):
    before = triager.written()
    plan = triager.run("undo", raised, typing="n\n")
    assert "change the severity from critical to normal" in plan and "withdraw the comment" in plan
    assert triager.written() == before

    assert "Took back 2 of 2" in triager.run("undo", raised, raised, typing="y\n")
    edit, comment = triager.written()[len(before) :]
    assert edit.edit.new == "normal" and comment.withdrawn
    assert "comment (undone" in triager.run("explain", raised)
    assert "Nothing to undo" in triager.run("undo", raised, "--yes")
    triager.run("run", "--once")
    assert len(triager.written()) == len(before) + 2


def test_a_persons_later_change_stands(triager, raised):
    change = {"time": wall_clock(), "who": "tess", "field": "severity", "old": "critical"}
    triager.amend(raised, severity="minor", history=[change | {"new": "minor"}])
    assert "a person has changed the severity since" in triager.run("undo", raised, "--yes")
    assert [e.edit.new for e in triager.written() if e.edit] == ["critical"]


def test_a_dry_run_only_shows_the_plan(triager, sample):
    triager.configure(dry_run=True)
    before = triager.written()
    told = triager.run("undo", sample.severe.id, "--yes")
    assert "withdraw the comment" in told and "dry_run is on" in told
    assert triager.written() == before


def test_since_takes_back_only_the_later_writes(triager, sample):
    moment = wall_clock()
    triager.file("9001", sample.severe)
    triager.run("run", "--once")
    triager.run("undo", "--since", moment.isoformat(), "--yes")
    assert [entry.id for entry in triager.written() if entry.withdrawn] == ["9001"]
    others = len({entry.id for entry in triager.written()}) - 1
    assert f"Took back {others} of {others}" in triager.run("undo", "--since", "1d", "--yes")


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ((), "say what to undo"),
        (("2501", "7"), "no stored report is called 7"),
        (("--since", "yesterday"), "not a time"),
        (("--since", "999999999999w"), "not a time"),
        (("--since", "2999-01-01"), "in the future"),
    ],
)
def test_a_mistake_undoes_nothing(triager, words, error):
    with pytest.raises(UserError, match=error):
        triager.run("undo", "--yes", *words)
    assert not any(entry.withdrawn for entry in triager.written())
