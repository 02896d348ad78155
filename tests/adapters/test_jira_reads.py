import logging
import traceback

import pytest

from adapters.jira import JiraTracker
from adapters.jira.settings import JiraSettings
from adapters.report import Person
from adapters.settings import KEY_VARIABLE
from adapters.tracker import Defaults, LoginFailed, Refused, TrackerError, Unavailable
from tests.adapters.test_contract import read
from tests.fakes.jira_data import SEVERITY
from tests.fakes.jira_fixtures import connect, jira_fixture, only_cloud, only_data_center  # noqa: F401

EDITS = ["assignee", "severity", "link", "label"]


def faults(findings):
    return {finding.subject: finding.detail for finding in findings if not finding.ok}


def test_the_constructor_sends_nothing_and_wants_an_address(jira):
    connect(jira)
    assert jira.requests == 0
    with pytest.raises(TrackerError, match=r"tracker\.url"):
        JiraTracker(JiraSettings(kind="jira", url="example.org"))


def test_a_wrong_path_is_not_taken_for_a_missing_issue(jira, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    with pytest.raises(Unavailable, match=r"tracker\.url"):
        connect(jira, url=f"{jira.url}/jira").fetch("10001")


def test_each_login_check_asks_afresh_and_no_cookie_outlives_the_token(jira):
    tracker = connect(jira)
    assert tracker.account() == jira.bot
    jira.revoke_key()
    with pytest.raises(LoginFailed):
        tracker.account()
    jira.revoke_key(False)
    assert tracker.account() == jira.bot


@only_data_center
def test_a_site_that_is_closed_to_strangers(jira, monkeypatch):
    jira.closed = True
    assert connect(jira).account() == jira.bot
    monkeypatch.delenv(KEY_VARIABLE)
    with pytest.raises(LoginFailed, match=KEY_VARIABLE):
        read(connect(jira))


@only_data_center
def test_a_captcha_lockout_is_named(jira):
    tracker = connect(jira)
    tracker.account()
    denied = {"X-Authentication-Denied-Reason": "CAPTCHA_CHALLENGE"}
    jira.tamper = lambda path, reply: (403, "<html></html>", denied)
    with pytest.raises(LoginFailed, match="browser"):
        tracker.fetch("10001")


@only_cloud
def test_cloud_needs_the_user(jira):
    with pytest.raises(LoginFailed, match=r"tracker\.user"):
        connect(jira, user="").account()


@only_cloud
def test_a_scoped_token_goes_through_the_gateway_and_links_to_the_site(jira):
    tracker = connect(jira, url=f"{jira.url}/ex/jira/1234-abcd/")
    report = tracker.fetch(jira.file("Crash"))
    tracker.add_comment(report, "Hello")
    assert jira.bot_comments(report.id) == ["Hello"]
    assert tracker.url(report) == f"{jira.url}/browse/WID-1"


def test_the_key_reaches_no_error_or_log(jira, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    tracker, errors = connect(jira), []
    tracker.account()  # the key is read at first use
    monkeypatch.setenv(KEY_VARIABLE, f"{jira.key}\nsecond line")
    echo = (400, {"errorMessages": [f"Bad \x1b[2J{jira.key}"]}, {"Set-Cookie": "id=canary0cookie"})
    jira.tamper = lambda path, reply: echo if path.startswith("issue") else reply
    for call in (connect(jira).account, lambda: tracker.fetch("10001")):
        with pytest.raises(TrackerError) as raised:
            call()
        errors += traceback.format_exception(raised.value)
    assert "Bad" in errors[-1]
    for secret in (jira.key, "canary0cookie", "\x1b"):
        assert secret not in "".join(errors) + caplog.text


def test_a_404_is_believed_only_while_the_login_works(jira):
    jira.public = jira.reports_bad_keys = False
    id, tracker = jira.file("Crash"), connect(jira, query="issuetype = Bug")
    assert tracker.fetch("99999") is None
    jira.revoke_key()
    for call in (tracker.visible, tracker.matching, lambda ids: tracker.fetch(ids[0])):
        with pytest.raises(LoginFailed):
            call([id])


def test_a_moved_issue_keeps_its_id_and_remembers_its_project(jira):
    id, tracker = jira.file("Crash"), connect(jira)
    jira.move(id, "GAD")
    report = tracker.fetch("WID-1")
    assert (report.id, report.key, report.as_filed().product) == (id, "GAD-1", "WID")
    assert tracker.visible([id]) == set()


def test_visible_is_in_bulk_and_survives_deleted_unindexed_and_foreign_ids(jira):
    ids = [jira.file("Crash") for _ in range(230)]
    jira.restrict(ids[0])
    del jira.data.issues[ids[1]]
    jira.unindexed, jira.page_cap = {ids[2]}, 60
    foreign = ['1) OR project = "GAD"', "../myself", "bug 7"]
    assert connect(jira).visible([*ids, *foreign, "WID-9"]) == {*ids[2:], "WID-9"}
    assert jira.requests <= 15


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("", [0, 1, 2]),
        ("labels = crash ORDER BY created DESC", [0]),
        ("order by created", [0, 1, 2]),
        ('summary = "Sort order by date" OR labels = crash', [0, 1]),
        ("labels != crash OR labels IS EMPTY", [1, 2]),
        (" OR ".join(f"labels = label{n}" for n in range(600)) + " OR labels = crash", [0]),
    ],
    ids=["none", "sorted", "only sorted", "quoted", "negated", "too long for a URL"],
)
def test_the_query_narrows(jira, query, wanted):
    ids = [jira.file("A", labels=["crash"]), jira.file("Sort order by date"), jira.file("C")]
    jira.file("Not asked about", labels=["crash"])
    assert connect(jira, query=query).matching(ids) == {ids[index] for index in wanted}


def test_matching_survives_a_deleted_issue_but_not_a_faulty_query(jira):
    id = jira.file("Crash")
    assert connect(jira, query="issuetype = Bug").matching([id, "99999"]) == {id}
    with pytest.raises(TrackerError, match=r"tracker\.query.*colour") as raised:
        connect(jira, query="colour = red").matching([id])
    assert not isinstance(raised.value, Refused)  # it is not this report's fault


@only_cloud
def test_matching_does_not_wait_for_the_index(jira):
    ids = {jira.file("Crash") for _ in range(60)}
    jira.unindexed = ids
    assert connect(jira, query="issuetype = Bug").matching(ids) == ids


def test_another_project_is_cited_only_where_allowed_and_one_way(jira):
    strict, lenient = connect(jira), connect(jira, may_cite={"WID": ["GAD"]})
    widget, gadget = (strict.fetch(jira.file("Crash", product=key)) for key in jira.products)
    assert strict.may_cite(widget, widget)
    assert not strict.may_cite(widget, gadget)
    assert lenient.may_cite(widget, gadget)
    assert not lenient.may_cite(gadget, widget)


@pytest.mark.parametrize("field", ["severity", SEVERITY])
def test_a_custom_field_plays_severity(jira, field):
    id = jira.file("Crash", severity="Minor")
    jira.data.edit(jira.data.issues[id], jira.people[1], severity="Critical", priority="High")
    report = read(connect(jira, severity_field=field))[0][id]
    assert (report.severity, report.priority) == ("Critical", "High")
    assert (report.as_filed().severity, report.as_filed().priority) == ("Minor", "Medium")


def test_an_unknown_or_ambiguous_severity_field_is_named(jira):
    jira.custom_fields["customfield_10099"] = "Severity"
    with pytest.raises(TrackerError, match=f"{SEVERITY} or customfield_10099"):
        read(connect(jira, severity_field="Severity"))
    assert (
        "'Impact'" in faults(connect(jira, severity_field="Impact").check(EDITS))["severity field"]
    )


@pytest.mark.parametrize("access", ["full", "may not browse users", "anonymous"])
def test_people_are_found_exactly_whatever_the_access(jira, access, monkeypatch):
    _, anna, ann, *_ = jira.people
    for name in (anna, ann):
        jira.file("Crash", assignee=name)
    jira.disable(ann)
    if access != "full":
        jira.lacks = {"USER_PICKER"}
    if access == "anonymous":
        monkeypatch.delenv(KEY_VARIABLE)
    assert connect(jira).people([anna, ann, 'no "one"']) == [
        Person(anna, "Anna"),
        Person(ann, "Ann", enabled=False),
        Person('no "one"', enabled=False),
    ]


@only_cloud
def test_apps_and_customers_are_not_human(jira):
    names = [jira.data.add_user(kind, kind=kind) for kind in ("app", "customer", "atlassian")]
    assert [person.human for person in connect(jira).people(names)] == [False, False, True]


def test_defaults_come_from_the_component_the_project_and_the_create_screen(jira):
    _, lead, owner, *_ = jira.people
    jira.data.projects["WID"].lead = lead
    jira.data.projects["WID"].component_leads = {"Printing": owner}
    tracker = connect(jira)
    places = [{}, {"components": ["Printing"]}, {"product": "GAD"}]
    found = [tracker.defaults(tracker.fetch(jira.file("Crash", **place))) for place in places]
    assert found == [Defaults(lead, "Medium"), Defaults(owner, "Medium"), Defaults(None, "Medium")]


def test_without_create_issues_only_cloud_tells_the_default_priority(jira):
    jira.lacks = {"CREATE_ISSUES"}
    tracker = connect(jira)
    level = tracker.defaults(tracker.fetch(jira.file("Crash"))).severity
    assert level == ("Medium" if jira.data.cloud else None)


def test_check_passes_on_a_sound_site_and_writes_nothing(jira):
    jira.file("Crash")
    findings = connect(jira, query="issuetype = Bug").check(EDITS)
    assert (len(findings), faults(findings), jira.writes) == (6, {}, 0)


def test_check_names_what_is_missing(jira):
    jira.file("Crash")
    jira.lacks, jira.off_screen = {"ASSIGN_ISSUES"}, {"priority"}
    settings = {"products": ["WID", "NOPE", "gad"], "link_type": "duplicates", "query": "a = b"}
    tracker = connect(jira, **settings)
    found = faults(tracker.check(EDITS))
    assert "lacks Assign Issues:" in found["rights in WID"]
    assert "Browse Projects" in found["project NOPE"]
    assert "its key is GAD" in found["project gad"]
    assert "Duplicate, Relates" in found["link type"]
    assert "'a' does not exist" in found["query"]
    assert "put Priority on the edit screen" in faults(tracker.check(["severity"]))["fields in WID"]
