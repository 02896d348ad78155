"""What a decision leaves in the ledger, and what follows from it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from typer.testing import CliRunner

from tests.fakes.jira_triage import Transition
from tests.fakes.sites import only
from triagebot.cli.app import app
from triagebot.service.daemon import run_once

bugzilla = only("bugzilla")


def command(desk, *words):
    words = ["--config", str(desk.path), *words]
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


@only("local", "bugzilla", "jira-data-center")
def test_a_dry_run_shows_the_write_and_keeps_the_report(site, desk):
    client = desk.start().client()
    desk.configure(dry_run=True)  # the running server stops at once
    result = client.decide(desk.copy, "duplicate", desk.original)
    assert result["state"] == "dry" and "this would" in result["sentences"][0]
    assert site.writes == 0 and desk.copy in client.listed()


@bugzilla
def test_live_for_the_page_alone_the_bot_writes_nothing(site, desk):
    site.advance(timedelta(hours=1))
    assert run_once(desk.config, site.now)["dry"] == 1
    assert site.writes == 0


@bugzilla
def test_decisions_are_recorded_and_outside_the_cap(site, desk, monkeypatch):
    monkeypatch.setattr("triagebot.cli.triage.wall_clock", lambda: site.now() + timedelta(hours=1))
    desk.configure(answer__writes_per_hour=1)
    client = desk.start().client()
    assert client.decide(desk.copy, "assign", desk.fixer)["state"] == "done"
    assert client.decide(desk.other, "assign", site.people[3])["state"] == "done"
    with desk.ledger() as ledger:
        (write,) = ledger.writes.of(desk.copy)
        assert (write.who, write.state, write.is_suggestion) == (desk.login, "done", False)
    report = json.loads(command(desk, "report", "--json", "--since", "2020-01-01"))
    assert {"task": "fixers", "first": 1, "other": 0, "own": 1, "rejected": 0} in report["uptake"]
    assert report["filed"] == report["triaged"] == 9
    assert "the first suggestion in 1 of 2" in command(desk, "report", "--since", "2020-01-01")
    assert json.loads(command(desk, "queue", "--json")) == []


@bugzilla
def test_an_unclear_write_is_never_sent_again(site, desk):
    client = desk.start().client()
    site.fail("503")
    assert client.decide(desk.copy, "assign", desk.fixer)["state"] == "failed"
    site.fail(None)
    run_once(desk.config, site.now)
    assert site.writes == 1 and desk.copy in client.listed()


@only("local", "bugzilla", "jira-cloud")
def test_a_report_stays_while_it_is_worked_on_and_returns_after_an_undo(site, desk):
    client = desk.start().client()
    client.decide(desk.copy, "severity", site.severities[0])
    client.decide(desk.copy, "assign", desk.fixer)
    desk.sync()
    assert desk.copy not in client.listed()
    assert client.post("/undo").json()["state"] == "done"
    assert desk.copy in desk.start().client().listed()


@bugzilla
def test_an_undo_leaves_what_someone_has_changed_since(site, desk):
    client = desk.start().client()
    client.decide(desk.other, "assign", desk.fixer)
    client.decide(desk.copy, "assign", desk.fixer)
    site.change(desk.copy, by=desk.fixer, assignee=site.people[3])
    assert client.post("/undo").json()["state"] == "changed"
    assert desk.fetch(desk.copy).assignee == site.people[3]
    assert client.post("/undo").json()["ids"] == [desk.other]


@bugzilla
def test_ones_own_comment_is_no_change_by_someone_else(site, desk):
    client = desk.start().client()
    seen = client.version(desk.other)
    site.comment(desk.other, "*** Bug 9 has been marked as a duplicate ***", by=desk.login)
    assert client.decide(desk.other, "assign", desk.fixer, seen)["state"] == "done"


@bugzilla
def test_of_two_decisions_at_once_the_second_meets_the_first(site, desk):
    clients = desk.start().client(), desk.client(*site.add_triager("tom"))
    seen = clients[0].version(desk.copy)
    with ThreadPoolExecutor() as threads:
        results = threads.map(
            lambda client, name: client.decide(desk.copy, "assign", name, seen),
            *(clients, site.people[1:3]),
        )
    assert sorted(result["state"] for result in results) == ["changed", "done"]


@bugzilla
def test_without_a_model_reports_can_still_be_decided_and_be_stale(site, desk):
    shutil.rmtree(desk.config.models_dir)
    site.advance(timedelta(days=61))
    client = desk.start().client()
    assert client.listed("/stale") == [desk.original]
    assert client.decide(desk.copy, "assign", desk.fixer)["state"] == "done"


@bugzilla
def test_a_snooze_ends_and_an_answered_question_returns(site, desk):
    client = desk.start().client()
    client.post("/snooze", id=desk.copy, days=1)
    client.decide(desk.other, "ask", "Which printer?")
    assert client.listed() == []
    site.advance(timedelta(days=2))
    site.comment(desk.other, "A laser printer.", by=site.people[0])
    desk.sync()
    assert set(client.listed()) == {desk.copy, desk.other}


@bugzilla
def test_a_rejection_keeps_the_suggestion_out_of_the_comment_and_the_groups(site, desk):
    client = desk.start().client()
    assert client.listed("/groups") == [desk.original]
    client.post("/reject", id=desk.copy, task="duplicates", value=desk.original)
    assert client.listed("/groups") == json.loads(command(desk, "groups", "--json")) == []
    site.advance(timedelta(hours=1))
    assert not run_once(desk.config, site.now)["dry"]


@only("jira-cloud")
def test_where_jira_offers_several_ways_to_close_the_person_chooses(site, desk):
    site.workflow.append(Transition("51", "Reject", "Done", resolutions=("Duplicate",)))
    client = desk.start().client()
    first = client.decide(desk.copy, "duplicate", desk.original)
    assert first["state"] == "unfinished" and desk.copy in client.listed()
    intent = {"verb": "duplicate", "value": desk.original, "option": next(iter(first["options"]))}
    assert (
        client.post("/decide", versions=first["versions"], intent=intent).json()["state"] == "done"
    )
    assert desk.fetch(desk.copy).duplicate_of == desk.original
    assert client.post("/undo").json()["state"] == "done"
    assert not desk.fetch(desk.copy).duplicate_of and client.post("/undo").status_code == 409
