"""Addresses, keys and errors: where python-bugzilla's defaults would do harm."""

import logging
import subprocess
import sys

import pytest

from adapters import http
from adapters.bugzilla import BugzillaTracker
from adapters.settings import KEY_VARIABLE, TrackerSettings
from adapters.tracker import LoginFailed, Refused, TrackerError, Unavailable
from tests.fakes.bugzilla_fixtures import Time, connect, read, site_fixture, told
from tests.fakes.bugzilla_front import HTML, Reply

fake = site_fixture("bugzilla")
mozilla = site_fixture("bugzilla-mozilla")
stock = site_fixture("bugzilla", "bugzilla-real")
dialect = site_fixture("bugzilla", "bugzilla-mozilla", "bugzilla-redhat", "bugzilla-real")


@pytest.mark.parametrize("tail", ["", "/", "/rest", "/rest/", "/xmlrpc.cgi", "/index.cgi"])
def test_any_spelling_of_a_sub_directory_leads_to_rest(fake, tail):
    tracker = connect(fake, url=f"{fake.front.url}/bugzilla{tail}")
    assert fake.requests == 0
    report = tracker.fetch(fake.file("Crash"))
    assert tracker.url(report) == f"{fake.front.url}/bugzilla/show_bug.cgi?id=1"
    assert all(request.target.startswith("/bugzilla/rest/") for request in fake.front.log)


@pytest.mark.parametrize(
    "url", ["", "example.org", "https://bot:hunter2@example.org", "https://example.org/?k=hunter2"]
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(TrackerError, match=r"tracker\.url") as raised:
        BugzillaTracker(TrackerSettings(url=url))
    assert "hunter2" not in str(raised.value)


def test_an_address_with_no_bugzilla_says_so(fake):
    with pytest.raises(Unavailable, match=r"404: check tracker\.url"):
        connect(fake, url=fake.front.url).account()


def test_the_key_goes_where_the_dialect_wants_it(dialect):
    assert connect(dialect).account() == dialect.bot
    version, login = dialect.front.log
    assert dialect.key not in repr(version)
    assert (dialect.key in login.target) == (dialect.dialect.name == "stock")


def test_a_wrong_key_is_not_taken_for_anonymous_access(dialect, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "wrong")
    for call in (BugzillaTracker.account, read):
        with pytest.raises(LoginFailed, match=f"invalid.*{KEY_VARIABLE}"):
            call(connect(dialect))


def test_a_key_that_a_proxy_strips_fails_the_login(dialect):
    def answer(request):
        request.target = request.target.replace("Bugzilla_api_key", "stripped")
        request.headers = {}
        return dialect.answer(request)

    dialect.front.answer = answer
    with pytest.raises(LoginFailed):
        connect(dialect).account()


def test_a_closed_account_is_not_taken_for_a_hidden_bug(stock):
    id = stock.file("Crash")
    stock.disable(stock.bot)
    with pytest.raises(LoginFailed):
        connect(stock).fetch(id)


def test_under_another_name_the_bot_does_not_deny_having_commented(stock):
    report = connect(stock).fetch(stock.file("Crash"))
    for user in ("", stock.people[1]):
        with pytest.raises(LoginFailed, match=r"tracker\.user"):
            connect(stock, user=user).own_comment_time(report)


def test_a_key_file_is_read_afresh_and_a_bad_one_is_not_quoted(fake, tmp_path, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    file = tmp_path / "key"
    tracker = connect(fake, api_key_file=file)
    with pytest.raises(LoginFailed, match="unreadable"):
        tracker.account()
    for tail in (b"\nsecond line", b"\xff"):
        file.write_bytes(fake.key.encode() + tail)
        with pytest.raises(LoginFailed) as raised:
            tracker.account()
        assert fake.key not in told(raised.value)
    file.write_text(f"{fake.key}\n")
    assert tracker.account() == fake.bot


def test_anonymous_access_reads_and_borrows_no_saved_key(dialect, tmp_path, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    monkeypatch.setenv("HOME", str(tmp_path))
    host = dialect.front.url.removeprefix("http://")
    (tmp_path / ".bugzillarc").write_text(f"[{host}]\napi_key = {dialect.key}\n")
    id, tracker = dialect.file("Crash", "Steps"), connect(dialect)
    report = read(tracker)[0][id]
    assert (tracker.account(), report.description) == (None, "Steps")
    assert tracker.defaults(report).assignee == report.assignee
    assert tracker.own_comment_time(report) is None
    assert all(person.enabled for person in tracker.people([dialect.people[1], "no-domain"]))
    with pytest.raises(LoginFailed):
        tracker.add_comment(report, "Hello")
    assert dialect.key not in repr(dialect.front.log)


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (200, '{"error": true, "code": 100500, "message": "Died at KEY"}', Unavailable),
        (400, '{"error": true, "code": 68000, "message": "Could not send mail"}', Unavailable),
        (404, '{"error": true, "code": 51, "message": "No\\n\\u001b[2Jsuch KEY"}', Refused),
        (403, '{"error": true, "code": 306, "message": "Bad key KEY"}', LoginFailed),
        (200, '{"comments": [{"text": "KEY', Unavailable),
        (200, '{"bugs": {}}', Unavailable),
        (401, "<h1>KEY</h1>", LoginFailed),
        (413, "<h1>KEY</h1>", Refused),
    ],
)
def test_a_failed_write_is_judged_by_its_code_and_gives_nothing_away(
    fake, caplog, status, body, error
):
    for logger in ("bugzilla", "urllib3"):
        caplog.set_level(logging.DEBUG, logger)
    tracker = connect(fake)
    report = tracker.fetch(fake.file("Crash"))
    fake.front.answer = lambda request: Reply(status, body.replace("KEY", fake.key).encode())
    with pytest.raises(error) as raised:
        tracker.add_comment(report, "Hello")
    assert fake.writes == 1
    assert str(raised.value).isprintable()
    assert "POST /bugzilla/rest/bug/1/comment" in caplog.text
    assert fake.key not in told(raised.value) + caplog.text


def test_mozillas_block_is_sat_out_in_silence(mozilla, monkeypatch):
    monkeypatch.setattr(http, "time", Time())
    tracker = connect(mozilla)
    tracker.account()
    mozilla.front.log.clear()
    mozilla.front.answer = lambda request: Reply(429, b"<h1>Too Many Requests</h1>", HTML)
    for _ in range(61):
        with pytest.raises(Unavailable) as raised:
            tracker.account()
        http.time.sleep(60)
    assert (mozilla.requests, raised.value.retry_after) == (1, 60)
    mozilla.front.answer = mozilla.answer
    assert tracker.account() == mozilla.bot


def test_the_field_mapping_does_not_import_the_client():
    code = "import sys, adapters.bugzilla.fields; sys.exit('bugzilla' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
