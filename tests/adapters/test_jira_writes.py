import pytest

from adapters.settings import KEY_VARIABLE
from adapters.tracker import Edit, LoginFailed, Refused, Unavailable
from tests.fakes.jira_fixtures import connect, jira_fixture, only_cloud  # noqa: F401


@pytest.fixture
def tracker(jira):
    return connect(jira)


@pytest.fixture
def report(jira):
    return connect(jira).fetch(jira.file("Crash"))


@pytest.fixture
def issue(jira, report):
    return jira.data.issues[report.id]


@pytest.mark.parametrize("fault", ["429", "503", "login page", "drop after storing"])
def test_a_comment_is_sent_once_whatever_the_answer(jira, tracker, report, fault):
    jira.fail(fault)
    with pytest.raises(Unavailable):
        tracker.add_comment(report, "Hello")
    assert jira.writes == 1
    assert (tracker.own_comment_time(report) is not None) == (fault == "drop after storing")


def test_the_own_comment_is_found_on_any_page_and_without_the_index(jira, tracker, report):
    for _ in range(120):
        jira.comment(report.id, "Automatic suggestions by triagebot", by=jira.people[1])
    assert tracker.own_comment_time(report) is None
    tracker.add_comment(report, "Hello")
    jira.unindexed = {report.id}
    assert tracker.own_comment_time(report) == jira.now()


@only_cloud
def test_a_thread_that_shrinks_between_pages_is_not_trusted(jira, tracker, report, issue):
    for _ in range(100):
        jira.comment(report.id, "More", by=jira.people[1])
    tracker.add_comment(report, "Hello")
    jira.comment(report.id, "More", by=jira.people[1])
    jira.tamper = lambda path, reply: issue.comments.pop(0) and reply
    with pytest.raises(Unavailable):
        tracker.own_comment_time(report)


def test_a_dead_key_neither_misses_an_internal_comment_nor_writes_as_nobody(jira, tracker, report):
    jira.data.projects["WID"].kind, jira.reports_bad_keys = "service_desk", False
    tracker.add_comment(report, "Hello")
    jira.revoke_key()
    with pytest.raises(LoginFailed):
        tracker.own_comment_time(report)
    with pytest.raises(LoginFailed):
        tracker.add_comment(report, "Again")
    assert jira.bot_comments(report.id) == ["Hello"]


def test_nothing_is_written_without_a_key(jira, report, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    with pytest.raises(LoginFailed, match=KEY_VARIABLE):
        connect(jira).add_comment(report, "Hello")
    assert jira.writes == 0


@pytest.mark.parametrize("event", ["move", "restrict"])
def test_nothing_is_written_to_an_issue_that_has_other_readers_now(jira, tracker, report, event):
    jira.move(report.id, "GAD") if event == "move" else jira.restrict(report.id)
    with pytest.raises(Refused, match="WID-1"):
        tracker.add_comment(report, "See WID-7")
    with pytest.raises(Refused):
        tracker.apply(report, Edit("label", None, "duplicate"))
    assert jira.writes == 0


def test_on_a_service_desk_the_comment_is_internal_and_stays_so(jira, tracker, report, issue):
    jira.data.projects["WID"].kind = "service_desk"
    tracker.add_comment(report, "Hello")
    assert jira.data.is_internal(issue, issue.comments[0])
    tracker.withdraw_comment(report)
    assert jira.data.is_internal(issue, issue.comments[0])
    assert jira.bot_comments(report.id) == ["This suggestion was withdrawn."]


def test_a_comment_that_customers_can_see_after_all_is_blanked(jira, tracker, report):
    jira.data.projects["WID"].kind, jira.ignores_internal = "service_desk", True
    with pytest.raises(Refused, match="customers"):
        tracker.add_comment(report, "See WID-7")
    assert jira.bot_comments(report.id) == ["This suggestion was withdrawn."]


def test_after_one_comment_that_customers_saw_no_other_is_sent(jira, tracker, report):
    jira.data.projects["WID"].kind, jira.ignores_internal = "service_desk", True
    second = tracker.fetch(jira.file("Another request"))
    for each in (report, second):
        with pytest.raises(Refused, match="agent"):
            tracker.add_comment(each, "See WID-7")
    assert jira.bot_comments(second.id) == []


def test_withdrawing_spares_other_comments_of_the_account(jira, tracker, report, issue):
    tracker.add_comment(report, "Hello")
    written = jira.now()
    issue.comments[0]["visibility"] = limit = {"type": "role", "value": "Developers"}
    jira.comment(report.id, "Typed by the token's owner", by=jira.bot)
    tracker.withdraw_comment(report)
    assert jira.bot_comments(report.id)[1] == "Typed by the token's owner"
    assert "Hello" not in issue.comments[0]["body"]
    assert issue.comments[0]["visibility"] == limit
    assert tracker.own_comment_time(report) == written


@pytest.mark.parametrize("unit", ["\\*", "\N{BUG}"])
def test_a_comment_over_the_limit_is_cut_between_escapes(jira, tracker, report, unit):
    tracker.add_comment(report, "x" + unit * 20_000)
    assert jira.bot_comments(report.id) == ["x" + unit * 16_382 + "\N{HORIZONTAL ELLIPSIS}"]


def test_assigning_is_exact_and_survives_a_rename(jira, tracker, report, issue):
    ann = jira.people[2]  # "anna" comes first in a search for "ann"
    tracker.apply(report, Edit("assignee", None, ann))
    assert issue.assignee == ann
    tracker.apply(report, Edit("assignee", ann, None))
    assert issue.assignee is None
    jira.data.users[ann].login = "ann.married"
    tracker.apply(report, Edit("assignee", None, ann))
    now = tracker.fetch(report.id)
    assert now.assignee == now.history[0].new == ann


def test_a_missing_right_or_a_disabled_person_is_no_login_failure(jira, tracker, report):
    jira.disable(jira.people[1])
    with pytest.raises(Refused, match="cannot be assigned"):
        tracker.apply(report, Edit("assignee", None, jira.people[1]))
    jira.lacks = {"ASSIGN_ISSUES"}  # 401 on Data Center
    with pytest.raises(Refused, match="ASSIGN_ISSUES"):
        tracker.apply(report, Edit("assignee", None, jira.people[2]))


def test_labels_leave_those_of_other_people_alone(jira, tracker, report, issue):
    jira.change(report.id, by=jira.people[1], label="added-meanwhile")
    for _ in range(2):
        tracker.apply(report, Edit("label", None, "duplicate"))
    assert issue.labels == ["added-meanwhile", "duplicate"]
    tracker.apply(report, Edit("label", "duplicate", None))
    assert issue.labels == ["added-meanwhile"]
    with pytest.raises(Refused, match="spaces"):
        tracker.apply(report, Edit("label", None, "two words"))


def test_the_severity_must_be_one_that_the_edit_screen_offers(jira, tracker, report, issue):
    tracker.apply(report, Edit("severity", "Medium", "highest"))
    assert issue.priority == "Highest"
    with pytest.raises(Refused, match="no Priority 'Blocker'"):
        tracker.apply(report, Edit("severity", "Highest", "Blocker"))
    jira.off_screen = {"priority"}
    with pytest.raises(Refused, match="edit screen"):
        tracker.apply(report, Edit("severity", "Highest", "Low"))
    assert jira.writes == 1


def test_a_custom_severity_is_set_and_cleared(jira, report, issue):
    tracker = connect(jira, severity_field="Severity")
    tracker.apply(report, Edit("severity", None, "Critical"))
    assert (issue.severity, issue.priority) == ("Critical", "Medium")
    tracker.apply(report, Edit("severity", "Critical", None))
    assert issue.severity is None


def test_a_duplicate_link_points_at_the_original_and_waits_for_a_person(jira, report):
    tracker = connect(jira, link_type="Duplicate")
    new = tracker.fetch(jira.file("Crash again"))
    for _ in range(2):
        tracker.apply(new, Edit("link", None, report.id))
    assert (list(jira.data.links.values()), jira.writes) == ([("Duplicate", new.id, report.id)], 1)
    assert tracker.fetch(new.id).duplicate_of is None
    jira.data.close(jira.data.issues[new.id], jira.people[1], "Duplicate")
    assert tracker.fetch(new.id).duplicate_of == report.id
    assert tracker.fetch(report.id).duplicate_of is None


def test_removing_a_link_leaves_other_kinds_alone(jira, tracker, report):
    new = tracker.fetch(jira.file("Crash again"))
    tracker.apply(new, Edit("link", None, report.id))
    jira.resolve(new.id, by=jira.people[1], duplicate_of=report.id)
    for _ in range(2):
        tracker.apply(new, Edit("link", report.id, None))
    assert list(jira.data.links.values()) == [("Duplicate", new.id, report.id)]
