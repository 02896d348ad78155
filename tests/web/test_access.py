"""Who may sign in, what they see, and what the server answers to everyone else."""

import re

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families
from structlog.testing import capture_logs

from adapters.settings import KEY_VARIABLE
from tests.fakes.sites import only
from tests.web.desk import TEXT
from triagebot.errors import UserError
from triagebot.web import sessions

bugzilla = only("bugzilla")
trackers = only("bugzilla", "jira-cloud", "jira-data-center")


def sign_in(desk, key, login, **options):
    form = {"key": key, "login": login}
    return requests.post(f"{desk.url}/sign-in", form, allow_redirects=False, **options)


@bugzilla
def test_before_signing_in_only_three_addresses_answer(desk):
    desk.start()
    answered = {}
    for rule in desk.server.app.url_map.iter_rules():
        method = "GET" if "GET" in rule.methods else "POST"
        address = f"{desk.url}{rule.rule}?id={desk.copy}"
        if (
            response := requests.request(method, address, allow_redirects=False)
        ).status_code == 200:
            answered[rule.rule] = response.text
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert answered.keys() == {"/sign-in", "/healthz", "/metrics"}
    for secret in "invoice", desk.fixer, desk.site.products[0]:
        assert secret not in "".join(answered.values())
    families = text_string_to_metric_families(answered["/metrics"])
    values = {sample.name: sample.value for family in families for sample in family.samples}
    assert values["triagebot_untriaged_reports"] == 2 and values["triagebot_bursts"] == 0


@trackers
def test_only_the_named_groups_and_people_get_in(site, desk):
    outsider = site.add_triager("olga", groups=())
    desk.start()
    assert sign_in(desk, desk.key, desk.login).status_code == 303
    assert sign_in(desk, "wrong", desk.login).status_code == 401
    assert "not among those who may triage" in sign_in(desk, *outsider).text
    desk.configure(web__groups=[], web__people=[desk.tracker.triager(*outsider).person().name])
    assert sign_in(desk.start(), *outsider).status_code == 303
    desk.configure(web__groups=[])
    with pytest.raises(UserError, match="nobody may sign in"):
        desk.start()


@only("local")
def test_the_local_tracker_takes_the_printed_link_alone(desk):
    desk.start()
    assert requests.get(f"{desk.url}/sign-in?token=guess").status_code == 401
    assert "Open the link" in sign_in(desk, "any", "one").text
    assert desk.client().decide(desk.copy, "duplicate", desk.original)["state"] == "done"


@trackers
def test_people_see_only_what_their_own_account_can(site, desk):
    summary = "Uploading an invoice freezes the ledger"
    secret = site.file(summary, TEXT, product=site.products[1], by=site.people[3])
    new = site.file(summary, TEXT, by=site.people[4])
    blind = site.add_triager("bea", blind_to=site.products[1:])
    sighted, client = desk.start().client(), desk.client(*blind)

    def everything(client):
        pages = [client.get(path) for path in ("/", "/groups", "/report")]
        pages += [client.get("/panel", id=new), client.get("/panel", group=new)]
        pages.append(client.get("/choices", id=new, verb="duplicate", q="invoice"))
        return "".join(page.text for page in pages)

    for sign in f'"{secret}"', site.products[1], "Burst of 4":
        assert sign in everything(sighted) and sign not in everything(client)
    assert "Burst of 3" in everything(client)
    counted = re.compile(r"\d+ of the (last )?\d+ |fixed \d+ report")
    assert counted.search(everything(sighted)) and not counted.search(everything(client))
    assert client.get("/panel", id=secret).status_code == 404
    assert client.get("/compare", id=new, other=secret).status_code == 404
    assert client.decide(secret, "accept", version=sighted.version(secret))["state"] == "failed"


@bugzilla
def test_a_report_that_turns_private_goes_without_a_sync(site, desk, monkeypatch):
    client = desk.start().client()
    assert desk.copy in client.listed()
    site.restrict(desk.copy)
    later = sessions.monotonic() + 301
    monkeypatch.setattr(sessions, "monotonic", lambda: later)
    assert client.listed() == [desk.other]


@bugzilla
def test_forged_and_oversized_requests_are_refused(desk):
    client = desk.start().client()
    address, body = f"{desk.url}/snooze", {"id": desk.copy, "days": 1}
    for headers in (
        {"X-CSRF-Token": "guess"},
        {"X-CSRF-Token": None},
        {"Origin": "http://a.example"},
    ):
        assert client.http.post(address, json=body, headers=headers).status_code == 403
    assert requests.get(f"{desk.url}/metrics", headers={"Host": "a.example"}).status_code == 400
    too_long = {"Content-Length": str(10**7)}
    request = client.http.prepare_request(requests.Request("POST", address))
    request.headers.update(too_long)
    assert client.http.send(request).status_code == 413
    assert client.post("/snooze", id=desk.copy, days="many").status_code == 400
    assert desk.copy in client.listed()
    for elsewhere in "//a.example", "/\\a.example", "https://a.example":
        response = sign_in(desk, desk.key, desk.login, params={"next": elsewhere})
        assert response.headers["Location"] == "/"


@bugzilla
def test_attempts_are_limited_and_a_sign_in_ends(desk, monkeypatch):
    client = desk.start().client()
    statuses = [sign_in(desk, f"wrong{n}", desk.login).status_code for n in range(6)]
    assert statuses == [401] * 5 + [429]
    later = sessions.monotonic() + 10 * 3600
    monkeypatch.setattr(sessions, "monotonic", lambda: later)
    assert client.get("/").status_code == 401
    assert sign_in(desk, desk.key, desk.login).status_code == 303


@trackers
def test_the_key_is_in_no_file_cookie_address_or_log(site, desk, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)  # as under systemd, the page cannot read the bot's key
    monkeypatch.setattr(desk, "sync", lambda: None)
    desk.configure(tracker__api_key_file="$CREDENTIALS_DIRECTORY/api-key")
    with capture_logs() as logs:
        client = desk.start().client()
        assert client.decide(desk.copy, "assign", desk.fixer)["state"] == "done"
        page = client.get("/").text
    files = (path for path in desk.path.parent.rglob("*") if path.is_file())
    assert not any(desk.key.encode() in path.read_bytes() for path in files)
    assert logs and desk.key not in f"{logs}{client.http.cookies}{site.addresses}{page}"
