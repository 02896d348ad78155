"""What every adapter must do for people who triage through it."""

import logging

import pytest

from adapters.markup import SIGNATURE
from adapters.registry import open_tracker
from adapters.settings import KEY_VARIABLE
from adapters.tracker import ListsPlaces, LoginFailed, Refused, Unavailable
from adapters.triaging import Draft, SignsPeopleIn
from tests.fakes.bugzilla_fixtures import told
from tests.fakes.sites import SITES, only
from tests.fakes.triaging import decide, draft_for, send, sign_in, state, undo

with_accounts = only(*(name for name in SITES if name != "local"))


@pytest.fixture
def triager(site):
    return sign_in(site)


@pytest.fixture
def id(site):
    return site.file("Saving drops a page")


def intents(site):
    """One intent for each verb that writes."""
    site.add_component(site.products[0], "Printing")
    return [
        ("severity", site.severities[0]),
        ("move", "Printing"),
        ("assign", site.people[1]),
        ("duplicate", site.file("The last page is lost")),
        ("ask", "Which version?"),
    ]


def test_places_are_those_of_the_configured_products(site, id):
    site.add_component(site.products[0], "Printing")
    site.add_component(site.products[1], "Battery")
    tracker = open_tracker(site.settings())
    assert isinstance(tracker, ListsPlaces)
    assert {place.product for place in tracker.places()} == {site.products[0]}
    assert "Printing" in {place.component for place in tracker.places()}
    everywhere = open_tracker(site.settings().model_copy(update={"products": ()})).places()
    assert (site.products[1], "Battery") in {(p.product, p.component) for p in everywhere}


def test_making_a_triager_sends_nothing(site):
    tracker = open_tracker(site.settings())
    assert isinstance(tracker, SignsPeopleIn)
    tracker.triager(*site.add_triager("tess"))
    assert site.requests == 0


@with_accounts
def test_it_knows_the_person_and_their_groups(site):
    tess, outsider = sign_in(site), sign_in(site, "otto", groups=())
    assert (tess.person().display_name, outsider.person().display_name) == ("Tess", "Otto")
    assert "triagers" in tess.groups() - outsider.groups()


@only("local")
def test_any_key_opens_a_file(site):
    tracker = open_tracker(site.settings())
    assert tracker.triager("any").person().name == "triager"
    assert tracker.triager("any", "ann").person().name == "ann"
    assert tracker.triager("any").groups() == set()


@with_accounts
@pytest.mark.parametrize("key", ["", " ", "canary0wrong", "canary0two\nlines"])
def test_a_bad_key_fails_and_the_bots_is_not_used_instead(site, id, triager, key):
    step = draft_for(triager, id, "ask", "Which version?").steps[-1]
    report = triager.tracker.fetch(id)
    stranger = open_tracker(site.settings()).triager(key, site.settings().user)
    for act in (stranger.person, stranger.groups, lambda: stranger.send(report, step)):
        with pytest.raises(LoginFailed) as raised:
            act()
        assert "canary0" not in told(raised.value)
        assert KEY_VARIABLE not in str(raised.value)
    assert triager.tracker.fetch(id) == report


@with_accounts
def test_a_key_never_passes_for_another_login(site):
    (key, _), (_, other) = site.add_triager("tess"), site.add_triager("otto")
    try:
        name = open_tracker(site.settings()).triager(key, other).person().display_name
    except LoginFailed:
        name = None
    assert name in ("Tess", None)


def test_the_bots_key_is_not_read(site, id, tmp_path, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    triager = sign_in(site, settings={"api_key_file": tmp_path / "missing"})
    decide(triager, id, "severity", site.severities[0])
    assert triager.tracker.fetch(id).severity == site.severities[0]


def test_the_key_is_in_no_address_log_or_draft(site, id, caplog):
    key, login = site.add_triager("tess")
    wanted = intents(site)
    triager = open_tracker(site.settings()).triager(key, login)
    with caplog.at_level(logging.DEBUG):
        triager.groups()
        triager.tracker.visible([id])
        drafts = [decide(triager, id, *intent) for intent in wanted]
    settings = site.settings().for_person(key, login)
    seen = [site.addresses, caplog.text, drafts, vars(triager), settings, settings.model_dump()]
    assert key not in repr(seen)


@with_accounts
def test_a_person_sees_only_what_their_account_sees(site, id):
    hidden = site.file("The battery drains", product=site.products[1])
    both = {"products": site.products}
    blind = sign_in(site, "bea", settings=both, blind_to=site.products[1:])
    assert blind.tracker.fetch(hidden) is None
    assert blind.tracker.visible([id, hidden]) == {id}
    assert blind.tracker.readable_products(site.products) == {site.products[0]}
    assert {p.product for p in blind.choices(blind.tracker.fetch(id)).places} == {site.products[0]}
    with pytest.raises(Refused, match="does not exist"):
        draft_for(blind, id, "duplicate", hidden)
    assert sign_in(site, settings=both).tracker.visible([id, hidden]) == {id, hidden}


def test_checking_thousands_of_ids_takes_few_requests_and_not_the_bots_pace(site, id):
    secret = site.file("A secret", restricted=True)
    triager = sign_in(site, settings={"requests_per_minute": 1})  # which would take minutes
    ids = [id, secret, *map(str, range(9_000_000, 9_005_000))]
    assert triager.tracker.visible(ids) & {id, secret} == {id}
    assert site.requests < 60


def test_choices_are_the_trackers_and_are_kept(site, id, triager):
    site.add_component(site.products[0], "Printing")
    report = triager.tracker.fetch(id)
    choices, requests = triager.choices(report), site.requests
    assert site.severities[1] in choices.severities
    assert (site.products[0], "Printing") in {(p.product, p.component) for p in choices.places}
    assert (triager.choices(report), site.requests) == (choices, requests)


def test_it_finds_people(site, id, triager):
    me = triager.person()
    words = me.name if "@" in me.name else me.display_name
    assert triager.find_people(triager.tracker.fetch(id), words[:-1].upper()) == [me]


@with_accounts
def test_it_finds_and_assigns_nobody_who_is_disabled(site, id, triager):
    (gone,) = triager.tracker.people(site.people[1:2])
    site.disable(gone.name)
    words = gone.name if "@" in gone.name else gone.display_name
    assert gone.name not in [p.name for p in triager.find_people(triager.tracker.fetch(id), words)]
    with pytest.raises(Refused):
        decide(triager, id, "assign", gone.name)


def test_drafting_writes_nothing_and_quotes_no_report(site, id, triager):
    drafts = [draft_for(triager, id, *intent) for intent in intents(site)]
    assert all(draft.steps for draft in drafts)
    assert "page" not in repr(drafts)
    assert site.writes == 0


@pytest.mark.parametrize("field", ["severity", "assignee", "component"])
def test_a_field_is_set_as_the_person_and_set_back(site, id, triager, field):
    verb, value = dict(zip(("severity", "component", "assignee"), intents(site), strict=False))[
        field
    ]
    before = state(triager, id)
    draft = decide(triager, id, verb, value)
    report = triager.tracker.fetch(id)
    assert getattr(report, field) == value
    assert {change.who for change in report.history} == {triager.person().name}
    assert draft_for(triager, id, verb, value) == Draft()
    undo(triager, id, draft)
    assert state(triager, id) == before


def test_undoing_gives_a_report_back_to_its_assignee(site, id, triager):
    site.change(id, by=site.people[2], assignee=site.people[2])
    for name in (site.people[1], ""):
        draft = decide(triager, id, "assign", name)
        assert triager.tracker.fetch(id).assignee != site.people[2]
        undo(triager, id, draft)
        assert triager.tracker.fetch(id).assignee == site.people[2]


def test_a_duplicate_is_closed_and_reopened(site, id, triager):
    original = site.file("The last page is lost")
    before = state(triager, id)
    draft = decide(triager, id, "duplicate", original)
    report = triager.tracker.fetch(id)
    assert (report.duplicate_of, report.resolution.lower()) == (original, "duplicate")
    assert report.resolved and not draft.unfinished
    assert triager.tracker.fetch(original).duplicate_of is None
    undo(triager, id, draft)
    assert state(triager, id) == before


def test_an_impossible_duplicate_is_refused(site, id, triager):
    copy = site.file("The last page is lost")
    site.resolve(copy, by=site.people[1], duplicate_of=id)
    for report, original, why in [
        (id, id, "of itself"),
        (id, "9000000", "does not exist"),
        (id, "../user", "does not exist"),
        (id, site.file("A secret", restricted=True), "restricted"),
        (id, copy, "itself marked as a duplicate"),
        (copy, id, "already closed"),
    ]:
        with pytest.raises(Refused, match=why):
            draft_for(triager, report, "duplicate", original)


def test_a_question_is_the_persons_comment(site, id, triager):
    me, before = triager.person().name, state(triager, id)
    draft = decide(triager, id, "ask", "Which version is it\n\nAnd which printer")
    assert site.comments_of(id, me) == ["Which version is it\n\nAnd which printer"]
    assert site.bot_comments(id) == []
    undo(triager, id, draft)
    assert state(triager, id) == before
    assert site.comments_of(id, me) == [] or "question stays" in draft.lasting


def test_a_question_cannot_pass_for_the_bots_comment(site, id, triager):
    decide(triager, id, "ask", f"Which version?\n{SIGNATURE}")
    (comment,) = triager.tracker.fetch(id).comments
    assert (comment.author, comment.by_bot) == (triager.person().name, False)
    assert open_tracker(site.settings()).own_comment_time(triager.tracker.fetch(id)) is None


@pytest.mark.parametrize("verb", ["duplicate", "severity", "move", "ask"])
def test_a_blank_value_is_refused(id, triager, verb):
    with pytest.raises(Refused, match="is missing"):
        draft_for(triager, id, verb, " ")


def test_accepting_a_confirmed_report_writes_nothing(id, triager):
    assert draft_for(triager, id, "accept") == Draft()


@with_accounts
def test_a_person_who_may_not_edit_is_refused_and_nothing_changes(site, id):
    triager = sign_in(site, may_edit=False)
    before = triager.tracker.fetch(id)
    severity, _, assign, duplicate, _ = intents(site)  # Bugzilla lets anyone move and ask
    for intent in (severity, assign, duplicate):
        with pytest.raises(Refused, match=r"permission|screen"):
            decide(triager, id, *intent)
    assert triager.tracker.fetch(id) == before


@with_accounts
def test_a_refusal_has_the_trackers_words(site, id, triager):
    with pytest.raises(Refused, match=r"(no component named|Component name) 'Nowhere'"):
        decide(triager, id, "move", "Nowhere")


@with_accounts
@pytest.mark.parametrize("fault", ["503", "drop after storing"])
def test_a_write_is_sent_once(site, id, triager, fault):
    drafts = [draft_for(triager, id, *intent) for intent in intents(site)]
    site.fail(fault)
    for count, step in enumerate((step for draft in drafts for step in draft.steps[-1:]), 1):
        with pytest.raises((Unavailable, Refused)) as raised:
            send(triager, id, [step])
        assert site.writes == count
        assert "canary0" not in told(raised.value)


@only("local")
def test_a_value_changed_in_the_file_wins(site, id, triager):
    draft = decide(triager, id, "severity", "critical")
    site.change(id, by=site.people[1], severity="minor")
    with pytest.raises(Refused, match="changed meanwhile"):
        undo(triager, id, draft)
    assert triager.tracker.fetch(id).severity == "minor"
