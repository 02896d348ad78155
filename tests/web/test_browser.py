"""Every decision, by keyboard, in Chromium."""

import shutil
from datetime import timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.fakes.sites import only
from tests.web.desk import TEXT

both_trackers = only("bugzilla", "jira-cloud")
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-sync", "--disable-component-update"),
    *(
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ),
]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


class Screen:
    def __init__(self, page):
        self.page, self.errors = page, []
        page.on("pageerror", self.errors.append)
        page.on("console", lambda m: "Content Security" in m.text and self.errors.append(m.text))
        self.status, self.alerts = page.locator("#status"), page.locator("#alerts")

    def sign_in(self, desk, path="/", key=None, login=None):
        self.page.goto(desk.url + path)
        if self.page.locator("[name=login]").count():
            self.page.fill("[name=login]", login or desk.login)
        self.page.fill("[name=key]", key or desk.key)
        self.page.keyboard.press("Enter")

    def shows(self, id):
        expect(self.page.locator("[aria-busy=false] > article")).to_have_attribute("data-id", id)

    def press(self, *keys, says=None):
        for key in keys:
            self.page.keyboard.press(key)
        if says:
            expect(self.status).to_contain_text(says)

    def pick(self, key, typed, says):
        self.press(key)
        self.page.keyboard.type(typed)
        self.press("Enter", says=says)

    def undo(self, id):
        self.press("u", says="undone")
        self.shows(id)


@pytest.fixture
def screen(browser):
    context = browser.new_context()
    screen = Screen(context.new_page())
    yield screen
    context.close()
    assert not screen.errors


@both_trackers
def test_every_decision_and_its_undo(site, desk, screen):
    site.add_component(site.products[0], "Printing")
    screen.sign_in(desk.start(), "/?sort=newest")
    screen.shows(desk.copy)
    before = desk.fetch(desk.copy)

    screen.press("c")
    expect(screen.page.locator(".comparison mark").first).to_contain_text("Uploading")
    screen.press("d", says="duplicate")
    screen.shows(desk.other)
    assert desk.fetch(desk.copy).duplicate_of == desk.original
    screen.undo(desk.copy)
    assert not desk.fetch(desk.copy).resolution

    screen.press("a", says="assign")
    assert desk.fetch(desk.copy).assignee == desk.fixer
    screen.undo(desk.copy)
    assert desk.fetch(desk.copy).assignee == before.assignee

    screen.pick("S", site.severities[0], says=site.severities[0])
    screen.pick("M", "print", says="Printing")
    screen.shows(desk.copy)
    after = desk.fetch(desk.copy)
    assert (after.severity, after.component) == (site.severities[0], "Printing")
    assert {c.who for c in after.history if c.field == "severity"} != {site.bot}
    expect(screen.page.locator(".facts")).to_contain_text("Printing")

    screen.press("i")
    screen.page.fill("textarea", "Which version is this?")
    screen.press("Control+Enter")
    screen.shows(desk.other)
    expect(screen.status).not_to_contain_text("Printing")
    asker = desk.fetch(desk.copy).comments[-1].author
    assert "Which version is this" in site.comments_of(desk.copy, asker)[-1]

    screen.press("z", says="snoozed")
    expect(screen.page.locator("#panel")).to_contain_text("All clear")
    screen.undo(desk.other)
    screen.press("y", says=desk.fetch(desk.other).name)
    expect(screen.page.locator("#count")).to_have_text("0")
    desk.sync()
    screen.page.reload()
    expect(screen.page.locator("#panel")).to_contain_text("All clear")
    assert not site.bot_comments(desk.copy)


@both_trackers
def test_a_rejected_suggestion_never_returns(desk, screen):
    screen.sign_in(desk.start(), f"/?id={desk.copy}")
    offer = screen.page.locator(f".offer[data-other='{desk.original}']")
    expect(offer).to_have_attribute("aria-current", "true")
    screen.press("x", says="not come back")
    screen.sign_in(desk.start(), f"/?id={desk.copy}")
    screen.shows(desk.copy)
    expect(offer).to_have_count(0)
    screen.undo(desk.copy)
    expect(offer).to_have_count(1)


@both_trackers
def test_a_refusal_is_shown_and_loses_nothing(site, desk, screen):
    key, login = site.add_triager("rob", may_edit=False)
    screen.sign_in(desk.start(), "/?sort=newest", key, login)
    screen.shows(desk.copy)
    screen.press("a")
    expect(screen.alerts).to_contain_text("Refused")
    expect(screen.page.locator("#count")).to_have_text("2")

    site.fail("503")
    screen.shows(desk.other)
    screen.press("i")
    screen.page.fill("textarea", "My careful question")
    screen.press("Control+Enter")
    expect(screen.alerts).to_contain_text("No answer")
    screen.alerts.get_by_text("Show it").last.click()
    screen.shows(desk.other)
    screen.press("i")
    expect(screen.page.locator("textarea")).to_have_value("My careful question")


@both_trackers
def test_a_change_by_someone_else_is_shown_and_nothing_is_written(site, desk, screen):
    screen.sign_in(desk.start(), "/?sort=newest")
    screen.shows(desk.copy)
    site.change(desk.copy, by=desk.fixer, severity=site.severities[0])
    screen.press("d")
    expect(screen.alerts).to_contain_text(f"changed the severity from {site.severities[1]}")
    assert site.writes == 0


@only("bugzilla")
def test_an_undo_after_a_failed_decision_does_not_take_back_another(site, desk, screen):
    screen.sign_in(desk.start(), "/?sort=newest")
    screen.shows(desk.copy)
    screen.press("a", says="assign")
    screen.shows(desk.other)
    site.comment(desk.other, "Mine.", by=desk.fixer)
    screen.press("y", "u")
    expect(screen.alerts).to_contain_text("changed nothing")
    assert desk.fetch(desk.copy).assignee == desk.fixer


@only("bugzilla")
def test_the_pointer_stays_near_a_rejected_suggestion(desk, screen):
    screen.sign_in(desk.start(), f"/?id={desk.copy}")
    screen.shows(desk.copy)
    with screen.page.expect_response(f"**/panel?id={desk.copy}"):
        screen.press("n", "x", says="not come back")
    expect(screen.page.locator("[data-task=duplicates] .offer")).to_have_count(3)
    assert screen.page.locator(".offer[aria-current]").get_attribute("data-other") != desk.original


@both_trackers
def test_a_burst_is_one_row_and_is_marked_together(site, desk, screen):
    summary = "The calendar shows every meeting twice"
    burst = [site.file(summary, TEXT[::-1] + " since today", by=name) for name in site.people[:4]]
    screen.sign_in(desk.start())
    screen.shows(burst[0])
    expect(screen.page.locator(".row").first).to_contain_text("Burst of 4")
    expect(screen.page.locator(".row")).to_have_count(3)
    screen.press("n", "Space", "d", says="duplicate")
    assert [desk.fetch(id).duplicate_of for id in burst] == [None, None, burst[0], burst[0]]
    expect(screen.page.locator(".row")).to_have_count(4)  # the two that are left await triage
    screen.press("u", says="undone")
    assert not any(desk.fetch(id).resolution for id in burst)


@only("bugzilla")
def test_a_stale_report_is_given_to_someone_else(site, desk, screen):
    site.change(desk.other, by=desk.fixer, assignee=site.people[3])
    site.advance(timedelta(days=61))
    screen.sign_in(desk.start(), "/stale?q=printing")
    screen.shows(desk.other)
    expect(screen.page.locator(".row")).to_contain_text("has not touched it for 61 days")
    screen.press("a", says="assign")
    assert desk.fetch(desk.other).assignee == desk.fixer
    assert desk.client().listed("/stale") == [desk.original]


@only("bugzilla")
def test_words_stay_text_and_the_address_keeps_the_view(site, desk, screen):
    words = '<img src=x onerror="throw 1"></script> {{7*7}}'
    id = site.file(f"Zeppelin {words}", words)
    site.comment(id, f"Also {words}", by=site.people[0])
    screen.sign_in(desk.start())
    screen.shows(id)
    screen.press("/")
    screen.page.keyboard.type("zeppelin\n")
    expect(screen.page).to_have_url(f"{desk.url}/?q=zeppelin&id={id}")
    expect(screen.page.locator(".follow-ups")).to_contain_text(f"Also {words}")
    expect(screen.page.locator(".row")).to_contain_text(words)
    expect(screen.page.locator("img")).to_have_count(0)


@only("bugzilla")
def test_on_a_phone_the_buttons_do_it_all(desk, screen):
    screen.page.set_viewport_size({"width": 375, "height": 700})
    screen.sign_in(desk.start(), "/?sort=newest")
    screen.page.locator(".row").first.click()
    screen.page.get_by_role("button", name=f"Duplicate: {desk.original}").click()
    expect(screen.status).to_contain_text("duplicate")
    screen.page.get_by_role("button", name="List").click()
    expect(screen.page.locator(".row:visible")).to_have_count(1)
    assert screen.page.evaluate("document.documentElement.scrollWidth") == 375
