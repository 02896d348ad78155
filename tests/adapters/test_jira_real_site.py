"""The site for real servers has no real server in CI, so it is kept working on the fakes."""

from adapters.jira import JiraTracker
from tests.fakes.jira_fixtures import jira_fixture  # noqa: F401
from tests.fakes.jira_real import real_jira


def test_it_acts_as_its_people_and_deletes_only_what_it_filed(jira, monkeypatch):
    people = ",".join(map(jira.credentials, jira.people))
    setup = {"URL": jira.url, "BOT": jira.credentials(jira.bot), "PEOPLE": people}
    for name, value in {**setup, "PROJECTS": "WID,GAD"}.items():
        monkeypatch.setenv(f"TRIAGEBOT_TEST_JIRA_{name}", value)
    theirs = jira.file("Was here before")
    with real_jira() as site:
        id, developer = site.file("Crash"), site.people[1]
        site.change(id, by=developer, assignee=developer)
        site.resolve(id, by=developer, duplicate_of=theirs)
        report = JiraTracker(site.settings()).fetch(id)
        assert (report.assignee, report.duplicate_of) == (jira.people[1], theirs)
    assert list(jira.data.issues) == [theirs]
