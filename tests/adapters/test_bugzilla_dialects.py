"""Where real Bugzillas differ from a fresh one: robots, fields, size and version."""

import pytest

from adapters.settings import KEY_VARIABLE
from adapters.tracker import Edit, Refused
from tests.adapters.triaged import is_triaged
from tests.fakes.bugzilla import harmony
from tests.fakes.bugzilla_fixtures import connect, site_fixture

fake = site_fixture("bugzilla")
stock = site_fixture("bugzilla", "bugzilla-real")
red_hat = site_fixture("bugzilla-redhat")


@pytest.mark.parametrize(
    ("login", "robot"),
    [
        ("release-mgmt-account-bot@mozilla.tld", True),
        ("automation@bmo.tld", True),
        ("pulsebot@bots.tld", True),
        ("errata-xmlrpc@redhat.com", True),
        ("someone@disabled.tld", False),
    ],
)
def test_a_bug_that_a_robot_reaches_first_is_still_new(fake, login, robot):
    fake.data.add_user(login, "editbugs")
    id = fake.file("Crash")
    fake.comment(id, "Noted.", by=login)
    assert is_triaged(connect(fake).fetch(id)) != robot


def test_a_site_without_see_also_refuses_links_and_says_so_beforehand(red_hat):
    other, id, tracker = red_hat.file("Original"), red_hat.file("Crash"), connect(red_hat)
    for edit in Edit("link", None, other), Edit("link", other, None):
        with pytest.raises(Refused, match="See Also"):
            tracker.apply(tracker.fetch(id), edit)
    assert [f.subject for f in tracker.check(["link"]) if not f.ok] == ["field see_also"]


@pytest.mark.parametrize(
    ("ignored", "edit"),
    [
        ("assigned_to", Edit("assignee", None, "bob@example.org")),
        ("severity", Edit("severity", "normal", "minor")),
        ("see_also", Edit("link", None, "1")),
        ("keywords", Edit("label", None, "regression")),
        ("whiteboard", Edit("label", None, "maybe-duplicate")),
    ],
)
def test_a_write_that_the_server_passes_over_is_not_done(fake, ignored, edit):
    fake.file("Original")
    tracker = connect(fake)
    fake.data.ignored.add(ignored)
    with pytest.raises(Refused, match="did not"):
        tracker.apply(tracker.fetch(fake.file("Crash")), edit)


def test_a_products_components_are_not_downloaded_for_each_bug(stock):
    tracker = connect(stock)
    reports = [tracker.fetch(stock.file("Crash")) for _ in range(3)]
    assert {tracker.defaults(report).assignee for report in reports} == {"nobody@example.org"}
    assert sum("/product?" in request.target for request in stock.front.log) == 1


def test_the_scale_is_in_the_sites_order(stock):
    assert connect(stock).severity_scale()[:3] == ["blocker", "critical", "major"]
    assert connect(stock, severity_field="priority").severity_scale()[:2] == ["Highest", "High"]
    assert connect(stock, severity_field="cf_missing").severity_scale() == []


def test_harmony_is_known_by_a_plain_version_number(monkeypatch):
    with harmony(None) as site:
        monkeypatch.setenv(KEY_VARIABLE, site.key)
        assert connect(site).account() == site.bot
        assert not any(site.key in request.target for request in site.front.log)
