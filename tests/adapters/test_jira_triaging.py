"""People's decisions, where Jira has ways of its own."""

import pytest

from adapters.registry import open_tracker
from adapters.tracker import Place, Refused
from tests.fakes.jira_triage import Transition
from tests.fakes.sites import only
from tests.fakes.triaging import decide, draft_for, sign_in, state, undo

pytestmark = only("jira-cloud", "jira-data-center")


@pytest.fixture
def triager(site):
    return sign_in(site)


@pytest.fixture
def id(site):
    return site.file("Saving drops a page")


@pytest.fixture
def original(site):
    return site.file("The last page is lost")


def drop(site, name):
    site.workflow = [way for way in site.workflow if way.name != name]


def test_an_archived_component_is_no_place(site):
    for name in ("Printing", "Fax"):
        site.add_component("WID", name)
    site.data.projects["WID"].archived_components.add("Fax")
    places = open_tracker(site.settings(products=())).places()
    assert places == [Place("WID", "Printing", "100000"), Place("GAD", None)]


def test_of_several_fitting_transitions_the_person_chooses(site, id, original, triager):
    site.workflow.append(Transition("51", "Reject", "Done", resolutions=("Duplicate",)))
    site.workflow.append(Transition("61", "Ship", "Done", sets="Fixed"))
    before = state(triager, id)
    first = decide(triager, id, "duplicate", original)
    assert first.options == {"31": "Done", "51": "Reject (to Done)"}
    assert "Several" in first.unfinished
    assert (state(triager, id).duplicate_of, state(triager, id).resolved) == (original, None)
    second = decide(triager, id, "duplicate", original, option="51")
    assert (len(second.steps), state(triager, id).resolution) == (1, "Duplicate")
    undo(triager, id, second)
    undo(triager, id, first)
    assert state(triager, id) == before


def test_with_no_fitting_transition_the_closing_ones_are_offered(site, id, original, triager):
    drop(site, "Done")
    site.workflow.append(Transition("61", "Ship", "Done", sets="Fixed"))
    site.workflow.append(
        Transition("71", "Close", "Done", resolutions=("Duplicate",), requires=("cause",))
    )
    draft = draft_for(triager, id, "duplicate", original)
    assert (len(draft.steps), set(draft.options)) == (1, {"61", "71"})
    with pytest.raises(Refused, match="no longer offers"):
        draft_for(triager, id, "duplicate", original, option="31")
    with pytest.raises(Refused, match="Cause is required"):
        decide(triager, id, "duplicate", original, option="71")
    decide(triager, id, "duplicate", original, option="61")
    assert (state(triager, id).status, state(triager, id).links) == ("Done", (original,))


def test_with_no_closing_transition_it_is_only_linked(site, id, original, triager):
    drop(site, "Done")
    draft = decide(triager, id, "duplicate", original)
    assert not draft.options and "stays open" in draft.unfinished
    assert state(triager, id).links == (original,)


def test_undoing_leaves_a_link_that_someone_else_made(site, id, original, triager):
    site.data.link("Duplicate", site.data.issues[id], site.data.issues[original], site.people[1])
    undo(triager, id, decide(triager, id, "duplicate", original, option="31"))
    assert (state(triager, id).status, state(triager, id).links) == ("To Do", (original,))


def test_undoing_says_when_nothing_reopens_it(site, id, original, triager):
    draft = decide(triager, id, "duplicate", original)
    drop(site, "Reopen")
    with pytest.raises(Refused, match=r"stays in Done.*no transition that reopens it"):
        undo(triager, id, draft)


@pytest.mark.parametrize(("old", "new"), [(["A"], ["C"]), (["A", "B"], ["A", "B", "C"])])
def test_a_move_replaces_only_a_single_component(site, triager, old, new):
    for name in "ABC":
        site.add_component("WID", name)
    id = site.file("Saving drops a page", components=old)
    draft = decide(triager, id, "move", "C", product="WID")
    assert site.data.issues[id].components == new
    undo(triager, id, draft)
    assert site.data.issues[id].components == old


def test_a_move_to_another_project_is_left_to_jira(id, triager):
    with pytest.raises(Refused, match="its own Move"):
        draft_for(triager, id, "move", "Battery", product="GAD")


def test_severity_is_the_configured_field(site, id):
    triager = sign_in(site, settings={"severity_field": "Severity"})
    assert triager.choices(triager.tracker.fetch(id)).severities == ("Critical", "Major", "Minor")
    draft = decide(triager, id, "severity", "Major")
    assert (site.data.issues[id].severity, site.data.issues[id].priority) == ("Major", "Medium")
    undo(triager, id, draft)
    assert site.data.issues[id].severity is None


def test_a_question_stays_text_and_only_it_is_deleted(site, id, triager):
    me = triager.person().name
    draft = decide(triager, id, "ask", "h1. Logs\n[~rita] {code}")
    assert site.comments_of(id, me) == ["h1 . Logs\n\\[\\~rita\\] \\{code\\}"]
    assert site.data.issues[id].status == "Waiting for reporter"
    site.comment(id, "Never mind.", by=me)
    undo(triager, id, draft)
    assert site.comments_of(id, me) == ["Never mind."]


def test_of_two_ways_to_wait_neither_is_taken(site, id, triager):
    site.workflow.append(Transition("81", "Hold", "Needs info"))
    decide(triager, id, "ask", "Which version?")
    assert site.data.issues[id].status == "To Do"


def test_a_question_stays_where_the_person_may_not_delete_it(site, id, triager):
    site.triagers[triager.person().name].lacks.add("DELETE_OWN_COMMENTS")
    draft = decide(triager, id, "ask", "Which version?")
    assert draft.undo[-1] == () and "question stays" in draft.lasting
