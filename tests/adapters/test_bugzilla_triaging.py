"""People's decisions, where Bugzilla has ways of its own."""

import pytest

from adapters.registry import open_tracker
from adapters.tracker import Refused
from tests.fakes.bugzilla import SITES
from tests.fakes.sites import only
from tests.fakes.triaging import decide, draft_for, sign_in, state, undo

every = only(*SITES)
stock = only(*(name for name in SITES if name in ("bugzilla", "bugzilla-real")))


@pytest.fixture
def triager(site):
    return sign_in(site)


@pytest.fixture
def id(site):
    return site.file("Saving drops a page")


def requestees(site, id):
    return [flag["requestee"] for flag in site.bug(id)["flags"]]


def request_needinfo(site, id, name):
    site.update(id, flags=[{"name": "needinfo", "status": "?", "requestee": name, "new": True}])


@stock
def test_a_login_may_be_in_any_letter_case(site):
    key, login = site.add_triager("tess")
    assert open_tracker(site.settings()).triager(key, login.upper()).person().name == login


@only("bugzilla")
def test_closed_products_and_components_are_no_places(site):
    site.add_component("Widget", "Fax")
    site.data.catalog.products["Widget"].components["Fax"]["is_active"] = False
    site.data.catalog.products["Gadget"].is_active = False
    (place,) = open_tracker(site.settings().model_copy(update={"products": ()})).places()
    assert (place.product, place.component) == ("Widget", "General")
    assert place.id == str(site.data.catalog.products["Widget"].components["General"]["id"])


@stock
def test_accepting_confirms_and_says_if_the_workflow_has_no_way_back(site, triager):
    id = site.file("Saving drops a page", status="UNCONFIRMED")
    draft = decide(triager, id, "accept")
    assert site.bug(id)["status"] == "CONFIRMED"
    undo(triager, id, draft)
    lasts = "no way back to UNCONFIRMED" in (draft.lasting or "")
    assert site.bug(id)["status"] == ("CONFIRMED" if lasts else "UNCONFIRMED")


@only("bugzilla-mozilla")
def test_accepting_follows_the_sites_workflow(site, triager):
    id = site.file("Saving drops a page", status="UNCONFIRMED")
    draft = decide(triager, id, "accept")
    assert (site.bug(id)["status"], draft.lasting) == ("NEW", None)
    undo(triager, id, draft)
    assert site.bug(id)["status"] == "UNCONFIRMED"


@stock
@pytest.mark.parametrize("status", ["UNCONFIRMED", "IN_PROGRESS"])
def test_a_duplicate_is_reopened_in_its_old_status(site, id, triager, status):
    copy = site.file("The last page is lost", status=status)
    draft = decide(triager, copy, "duplicate", id)
    assert "comments stay" in draft.lasting
    undo(triager, copy, draft)
    assert (site.bug(copy)["status"], site.bug(copy)["dupe_of"]) == (status, None)


@only("bugzilla-mozilla")
def test_undoing_s1_restores_the_priority_and_says_what_stays(site, id, triager):
    before = state(triager, id)
    draft = decide(triager, id, "severity", "S1")
    assert site.bug(id)["priority"] == "P1"
    assert "tracking requests stay" in draft.lasting
    undo(triager, id, draft)
    assert state(triager, id) == before


@every
def test_a_move_changes_only_a_default_assignee(site, id, triager):
    owner, volunteer = site.people[1:3]
    site.add_component(site.products[0], "Printing", owner)
    taken = site.file("The last page is lost")
    site.change(taken, by=volunteer, assignee=volunteer)
    for bug, assignee in ((id, owner), (taken, volunteer)):
        before = state(triager, bug)
        draft = decide(triager, bug, "move", "Printing")
        assert state(triager, bug).assignee == assignee
        undo(triager, bug, draft)
        assert state(triager, bug) == before


@every
def test_a_move_may_cross_products(site, id, triager):
    site.add_component(site.products[1], "Battery", site.people[1])
    before = state(triager, id)
    draft = decide(triager, id, "move", "Battery", product=site.products[1])
    after = state(triager, id)
    assert (after.product, after.component) == (site.products[1], "Battery")
    assert after.assignee == site.people[1]
    undo(triager, id, draft)
    assert state(triager, id) == before


@only("bugzilla")
def test_a_move_fits_version_and_milestone_and_its_undo_restores_flags(site, id, triager):
    gadget = site.data.catalog.products["Gadget"]
    gadget.versions, gadget.milestones = ["7", "unspecified", "8"], ["Later", "Soon"]
    gadget.has_needinfo = False
    request_needinfo(site, id, site.people[2])
    draft = decide(triager, id, "move", "General", product="Gadget")
    assert (site.bug(id)["version"], site.bug(id)["target_milestone"]) == ("unspecified", "Later")
    assert requestees(site, id) == []
    undo(triager, id, draft)
    assert (site.bug(id)["version"], site.bug(id)["target_milestone"]) == ("1.0", "---")
    assert requestees(site, id) == [site.people[2]]


@every
def test_a_move_never_takes_a_bug_out_of_its_group(site, id):
    group = site.products[0]
    site.restrict(id)
    triager = sign_in(site, groups=(group,), settings={"readable_groups": (group,)})
    with pytest.raises(Refused, match="group"):
        decide(triager, id, "move", "General", product=site.products[1])
    assert (site.bug(id)["product"], site.bug(id)["groups"]) == (site.products[0], [group])


@every
def test_asking_sets_needinfo_and_leaves_other_requests(site, id, triager):
    reporter, other = site.people[0], site.people[2]
    request_needinfo(site, id, other)
    draft = decide(triager, id, "ask", "Which version?")
    assert sorted(requestees(site, id)) == sorted([reporter, other])
    assert decide(triager, id, "ask", "And which printer?").undo == ((),)
    for _ in range(2):  # the second time, nothing is left to clear
        undo(triager, id, draft)
        assert requestees(site, id) == [other]


@every
def test_a_disabled_reporter_gets_the_question_without_a_flag(site, id, triager):
    site.disable(site.people[0])
    decide(triager, id, "ask", "Which version?")
    assert site.comments_of(id, triager.person().name) == ["Which version?"]
    assert requestees(site, id) == []


@only("bugzilla")
def test_a_site_without_the_flag_may_have_a_status(site, id, triager):
    catalog = site.data.catalog
    catalog.products["Widget"].has_needinfo = False
    catalog.workflow |= {"CONFIRMED": ("NEEDINFO", "RESOLVED"), "NEEDINFO": ("CONFIRMED",)}
    draft = decide(triager, id, "ask", "Which version?")
    assert site.bug(id)["status"] == "NEEDINFO"
    undo(triager, id, draft)
    assert site.bug(id)["status"] == "CONFIRMED"


@every
def test_a_severity_field_that_the_bug_lacks_is_refused(site, id):
    with pytest.raises(Refused, match="no field cf_impact"):
        draft_for(sign_in(site, settings={"severity_field": "cf_impact"}), id, "severity", "high")
