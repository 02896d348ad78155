import logging
import threading

import pytest
import requests

from adapters import http
from adapters.settings import TrackerSettings
from adapters.tracker import Unavailable
from tests.fakes.bugzilla_fixtures import Time, told
from tests.fakes.bugzilla_front import FAULTS, Reply, serve
from tests.fakes.site import KEY

OK = Reply(200, b"{}")
FAILURES = {
    **FAULTS,
    "502": Reply(502),
    "dropped": None,
    "cut short": Reply(200, b'{"bugs": [', {"Content-Length": 99}),
    "redirect": Reply(302, headers={"Location": f"/login?next=/rest/bug?key={KEY}"}),
}


@pytest.fixture
def time(monkeypatch):
    monkeypatch.setattr(http, "time", Time())
    return http.time


def replying(*replies):
    """A server that gives these replies in turn, and then keeps to the last."""
    queue = list(replies)
    return serve(lambda request: queue.pop(0) if len(queue) > 1 else queue[0])


def session(is_read=http.is_get, **settings):
    transport = http.Transport(
        TrackerSettings(**{"requests_per_minute": 1e6, **settings}),
        is_read=is_read,
        sign=lambda request: request.prepare_url(request.url, {"key": KEY}),
    )
    return transport.install(requests.Session())


@pytest.mark.parametrize("failure", FAILURES)
def test_a_read_is_retried(failure):
    with replying(FAILURES[failure], FAILURES[failure], OK) as server:
        assert session().get(server.url).json() == {}


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize(("method", "sent"), [("GET", 3), ("POST", 1), ("PUT", 1)])
def test_only_reads_are_repeated_and_no_failure_shows_the_key(
    failure, method, sent, caplog, capsys
):
    caplog.set_level(logging.DEBUG, "urllib3")
    with replying(FAILURES[failure]) as server, pytest.raises(Unavailable) as raised:
        session().request(method, server.url)
    assert [request.target for request in server.log] == [f"/?key={KEY}"] * sent
    assert "urllib3" in caplog.text
    assert KEY not in told(raised.value) + caplog.text + str(capsys.readouterr())


def test_a_post_may_be_a_read():
    searching = session(is_read=lambda request: request.path_url == "/search")
    with replying(Reply(503), OK) as server:
        assert searching.post(f"{server.url}/search", json={"jql": "x"}).ok
    assert [request.body for request in server.log] == [b'{"jql": "x"}'] * 2


def test_a_refusal_is_the_callers_to_read_and_holds_no_key():
    with replying(Reply(404, b'{"code": 101}')) as server:
        response = session().get(server.url)
    assert (response.json(), len(server.log)) == ({"code": 101}, 1)
    assert KEY not in response.url + response.request.url


def test_a_server_that_is_down_is_named_without_the_key():
    with replying(OK) as server:
        pass
    with pytest.raises(Unavailable, match=r"127\.0\.0\.1 is out of reach") as raised:
        session().get(server.url)
    assert KEY not in told(raised.value)


def test_the_configured_timeout_overrides_the_librarys():
    over = threading.Event()
    with serve(lambda request: over.wait(30) and OK) as server:
        with pytest.raises(Unavailable, match="did not answer in") as raised:
            session(timeout_seconds=0.05).put(server.url, timeout=300)
        over.set()
    assert KEY not in told(raised.value)


def test_requests_keep_to_the_rate_after_a_burst(time):
    polite = session(requests_per_minute=30)
    with replying(OK) as server:
        for _ in range(http.BURST):
            polite.get(server.url)
        assert time.now == 0
        for _ in range(15):
            polite.get(server.url)
    assert time.now == 30


def test_a_short_retry_after_is_waited_out(time):
    with replying(Reply(429, headers={"Retry-After": "3"}), OK) as server:
        assert session().get(server.url).ok
    assert time.now == 3


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("value", ["120", "Mon, 04 Jan 2027 09:02:00 GMT"])
def test_nothing_is_sent_during_a_long_retry_after(time, status, value):
    headers = {"Retry-After": value, "Date": "Mon, 04 Jan 2027 09:00:00 GMT"}
    polite = session()
    with replying(Reply(status, headers=headers), OK) as server:
        for remaining in (120, 60):
            with pytest.raises(Unavailable) as raised:
                polite.get(server.url)
            assert (raised.value.retry_after, len(server.log)) == (remaining, 1)
            time.sleep(60)
        assert polite.get(server.url).ok
    assert time.now == 120


@pytest.mark.parametrize(
    ("value", "pause"),
    [("soon", None), ("-5", None), ("Mon, 04 Jan 1999 09:02:00 GMT", None), ("9" * 400, 86_400)],
    ids=["words", "negative", "past", "endless"],
)
def test_a_senseless_retry_after_is_bounded(value, pause):
    reply = Reply(429, headers={"Retry-After": value})
    with replying(reply) as server, pytest.raises(Unavailable) as raised:
        session().post(server.url)
    assert raised.value.retry_after == pause
