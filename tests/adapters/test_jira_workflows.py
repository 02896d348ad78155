"""Sites that differ from a fresh English Jira: in workflow, language, token or paging."""

import pytest

from adapters.tracker import Edit, LoginFailed, Refused
from tests.adapters.test_contract import read
from tests.adapters.triaged import is_triaged
from tests.fakes.jira import SCOPES
from tests.fakes.jira_data import DUTCH, PRIORITIES, SEVERITIES
from tests.fakes.jira_fixtures import connect, jira_fixture, only_cloud  # noqa: F401
from triagebot.config.vocabulary import Vocabulary

WORDS = Vocabulary()


def through_gateway(jira):
    return connect(jira, url=f"{jira.url}/ex/jira/cloud-id")


@pytest.mark.parametrize("language", [{}, DUTCH], ids=["English", "Dutch"])
@pytest.mark.parametrize(
    ("status", "fixed"), [("Done", True), ("Released", True), ("Cancelled", False)]
)
def test_a_done_status_stands_in_for_a_missing_resolution(jira, language, status, fixed):
    jira.translations = language
    id, dev = jira.file("Crash"), jira.people[3]
    jira.data.close(jira.data.issues[id], dev, None, status)
    report = read(connect(jira))[0][id]
    assert report.resolution
    assert WORDS.is_fixed(report.resolution) == fixed
    closings = [(c.time, c.who, c.new) for c in report.history if c.field == "resolution"]
    assert closings == [(report.resolved, dev, report.resolution)]
    assert WORDS.is_open(report.as_filed())


def test_done_with_a_duplicate_link_and_no_resolution_is_no_fix(jira):
    original, copy = (jira.data.issues[jira.file(words)] for words in ("Crash", "Crash again"))
    jira.data.link("Duplicate", copy, original, jira.people[1])
    jira.data.close(copy, jira.people[1], None)
    assert connect(jira).fetch(copy.id).resolution == "Duplicate"


def test_an_account_in_another_language_reads_one_name_for_each_value(jira):
    jira.translations = DUTCH
    untouched, id, dev = jira.file("Typo"), jira.file("Crash"), jira.people[3]
    jira.change(id, by=dev, severity="Highest", type="Task")
    jira.data.close(jira.data.issues[id], dev, "Fixed")
    tracker = connect(jira)
    reports = read(tracker)[0]
    report, filed, other = reports[id], reports[id].as_filed(), reports[untouched]
    assert report.resolution == "Fixed"
    assert (filed.severity, filed.type, filed.status) == (other.severity, other.type, other.status)
    assert tracker.defaults(filed).severity == filed.severity
    scale = tracker.severity_scale()
    assert (scale.index(report.severity), scale.index(filed.severity)) == (0, 2)
    assert report.severity == ("Highest" if jira.data.cloud else "Hoogste")
    tracker.apply(other, Edit("severity", other.severity, scale[0]))
    assert jira.data.issues[untouched].priority == "Highest"


def test_the_scale_is_that_of_the_field_that_plays_severity(jira):
    jira.file("Crash")
    assert connect(jira).severity_scale() == list(PRIORITIES)
    assert connect(jira, severity_field="Severity").severity_scale() == list(SEVERITIES)
    jira.lacks = {"EDIT_ISSUES"}
    assert connect(jira, severity_field="Severity").severity_scale() == list(SEVERITIES)
    jira.lacks = {"EDIT_ISSUES", "CREATE_ISSUES"}
    assert connect(jira, severity_field="Severity").severity_scale() == []


def test_whoever_files_for_another_has_not_triaged_by_adding_to_it(jira):
    agent = jira.people[1]
    id = jira.file("Crash", creator=agent)
    jira.comment(id, "The customer's log is attached.", by=agent)
    assert not is_triaged(connect(jira).fetch(id))
    jira.change(id, by=agent, severity="High")
    assert is_triaged(connect(jira).fetch(id))


@only_cloud
@pytest.mark.parametrize("edits", [40, 70, 130])
def test_a_changelog_is_whole_even_if_its_total_counts_only_the_page(jira, edits):
    jira.total_counts_page = True
    id, tracker = jira.file("Edit 0"), connect(jira)
    for number in range(1, edits + 1):
        jira.change(id, by=jira.people[1], summary=f"Edit {number}")
    for report in read(tracker)[0][id], tracker.fetch(id):
        assert (len(report.history), report.as_filed().summary) == (edits, "Edit 0")


@only_cloud
def test_the_three_scopes_are_enough_and_checking_them_stores_nothing(jira):
    id, tracker = jira.file("Crash"), through_gateway(jira)
    jira.lacks = {"CREATE_ISSUES"}
    assert all(finding.ok for finding in tracker.check(["severity"]))
    assert jira.bot_comments(id) == []
    tracker.add_comment(read(tracker)[0][id], "Hello")
    assert jira.bot_comments(id) == ["Hello"]


@only_cloud
@pytest.mark.parametrize("scope", SCOPES[:2])
def test_the_checks_name_a_missing_scope(jira, scope):
    jira.scopes.remove(scope)
    faults = [finding.detail for finding in through_gateway(jira).check([]) if not finding.ok]
    assert faults
    assert all(scope in fault and "scope does not match" in fault for fault in faults)


@only_cloud
def test_a_missing_scope_is_not_blamed_on_the_tokens_age(jira):
    tracker = through_gateway(jira)
    report = tracker.fetch(jira.file("Crash"))
    jira.scopes.remove("write:jira-work")
    with pytest.raises(Refused, match=r"scope does not match.*write:jira-work"):
        tracker.add_comment(report, "Hello")
    jira.scopes.remove("read:jira-user")
    with pytest.raises(LoginFailed, match=r"scope does not match.*read:jira-user"):
        tracker.account()


@only_cloud
def test_a_refusal_by_the_gateway_is_quoted_and_hides_no_issue(jira):
    id, blocked = jira.file("Crash"), (403, {"code": 403, "message": "Address not allowed"}, {})
    jira.tamper = lambda path, reply: blocked if path.startswith("issue/") else reply
    with pytest.raises(Refused, match="Address not allowed"):
        through_gateway(jira).fetch(id)
