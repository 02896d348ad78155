import pytest
from msgspec.structs import replace

from adapters.report import Change, Comment
from tests.configs import make_config
from tests.models.trackers import day, engine_for, report, trained
from triagebot.features.outcomes import Outcomes
from triagebot.features.own import without_own


def change(n, who, field, old, new):
    return Change(time=day(n), who=who, field=field, old=old, new=new)


REOPENED = report(
    0,
    "new words",
    assignee="ann",
    resolution="DUPLICATE",
    resolved=day(6),
    duplicate_of="9",
    comments=(Comment(author="ann", time=day(3)),),
    history=(
        change(1, "tia", "summary", "old words", "new words"),
        change(1, "tia", "assignee", "team", "ann"),
        change(2, "ann", "resolution", None, "FIXED"),
        change(4, "rob", "resolution", "FIXED", None),
        change(6, "ann", "resolution", None, "DUPLICATE"),
    ),
)


@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        (0, ("old words", "team", None, None, None, 0)),
        (3, ("new words", "ann", "FIXED", day(2), None, 1)),
        (5, ("new words", "ann", None, None, None, 1)),
        (6, ("new words", "ann", "DUPLICATE", day(6), "9", 1)),
    ],
)
def test_a_report_is_rewound(moment, expected):
    r = REOPENED.as_of(day(moment))
    found = r.summary, r.assignee, r.resolution, r.resolved, r.duplicate_of, len(r.comments)
    assert found == expected


def test_without_a_history_the_assignee_is_unknown_until_the_closing():
    closed = replace(REOPENED, history=None)
    assert (closed.as_of(day(5)).assignee, closed.as_of(day(6)).assignee) == (None, "ann")


EDITED = report(
    0,
    "fault",
    severity="critical",
    assignee="ann",
    comments=(Comment(author="bot", time=day(1)),),
    history=(
        change(1, "bot", "severity", "normal", "critical"),
        change(1, "bot", "assignee", "team", "ann"),
    ),
)


def test_the_bot_s_own_edits_are_not_evidence():
    clean = without_own(EDITED, ["bot"])
    assert (clean.severity, clean.assignee, clean.comments, clean.history) == (
        "normal",
        "team",
        (),
        (),
    )


def test_its_assignment_counts_from_when_the_assignee_takes_it_up():
    clean = without_own(replace(EDITED, comments=(Comment(author="ann", time=day(4)),)), ["bot"])
    assert (clean.as_of(day(3)).assignee, clean.as_of(day(4)).assignee) == ("team", "ann")


def test_a_person_s_correction_starts_from_the_filed_value():
    history = (*EDITED.history, change(2, "tia", "severity", "critical", "major"))
    clean = without_own(replace(EDITED, severity="major", history=history), ["bot"])
    assert (clean.as_filed().severity, clean.severity) == ("normal", "major")


def fixed(n, holder, fixer):
    history = (
        change(n + 0.1, fixer, "assignee", "team", holder),
        change(n + 0.2, fixer, "resolution", None, "FIXED"),
    )
    fields = {"resolution": "FIXED", "resolved": day(n + 0.2), "history": history}
    return report(n, "fault", reporter="rob", assignee=holder, **fields)


def test_an_account_that_holds_reports_and_never_acts_is_an_inbox(tmp_path):
    reports = [fixed(n, "ann" if n % 2 else "team", "ann") for n in range(10)]
    accounts = engine_for(tmp_path, reports).accounts(day(20))
    assert set(accounts.not_people()) == {"team"}
    assert (accounts["ann"].fixes, accounts["ann"].last_active) == (5, day(9.2))


def test_a_robot_that_is_newer_than_the_model_is_not_offered(tmp_path):
    reports = [fixed(n, "ann", "ann") for n in range(10)]
    engine = trained(tmp_path, reports)

    def offered_after(comments):
        chatter = [Comment(author="ci", time=day(11 + n / 200)) for n in range(comments)]
        engine.features.add_unstored([replace(reports[0], comments=tuple(chatter))])
        return {fixer.value for fixer in engine.suggest(report(12, "fault")).of("fixers")}

    assert {"ann", "ci"} <= offered_after(3)
    assert offered_after(100) & {"ann", "ci"} == {"ann"}


def test_one_person_s_accounts_are_joined(tmp_path):
    reports = [fixed(1, "ann", "ann"), fixed(2, "ann.old", "ann.old")]
    engine = engine_for(tmp_path, reports, fixers={"same_person": {"ann": ["ann.old"]}})
    assert engine.accounts(day(9))["ann"].fixes == 2
    assert "ann.old" not in list(engine.accounts(day(9)))


def test_duplicate_groups_survive_circles_and_absent_reports():
    links = {1: "2", 2: "1", 3: "gone", 4: "gone", 5: None}
    reports = [report(n, "fault", duplicate_of=other) for n, other in links.items()]
    assert Outcomes(reports, make_config()).repeats(reports) == {"2", "4"}
