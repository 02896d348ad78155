import json
from datetime import timedelta

import pytest

from adapters.local.tracker import LocalTracker, bot_file
from adapters.report import Report
from adapters.tracker import Edit
from tests.fakes.sites import only

pytestmark = only("local")


def append(site, line):
    with site.path.open("a") as file:
        print(line, file=file)


def test_the_users_file_is_never_written(site, bot):
    id = site.file("Saving drops a page")
    before = site.path.read_bytes()
    bot.start(actions={"assign": True}).poll()
    assert site.path.read_bytes() == before
    assert len(site.bot_comments(id)) == 1


def test_an_unchanged_file_gives_no_page_even_to_a_new_process(site, original):
    (page,) = LocalTracker(site.settings()).changes(None)
    assert list(LocalTracker(site.settings()).changes(page.cursor)) == []


def test_imported_history_survives_the_sweep_and_can_be_cited(site, bot):
    created = site.now() - timedelta(days=9)
    bot.history.store([Report(id="77", created=created, summary="Printing is slow")])
    id = site.file("Printing is stuck")
    site.advance(timedelta(days=2))
    bot.poll()
    assert "#77" in site.bot_comments(id)[0]


def test_an_imported_report_is_previewed_but_never_written_to(site, bot):
    imported = Report(id="77", created=site.now(), summary="Saving is slow", product="Widget")
    bot.history.store([imported])
    assert bot.start(dry_run=True).poll() == {"dry": 1}
    assert bot.start(dry_run=False).poll() == {"skipped": 1}
    assert bot.history.get("77") == imported


def test_a_bad_line_holds_up_no_other_and_a_later_line_amends(site, bot, original):
    id = site.file("Something is off")
    append(site, '{"id": "50", "summary": ')
    append(site, json.dumps({"id": id, "summary": "Saving drops a page"}))
    bot.poll()
    assert "the last page" in bot.decision(id).comment
    append(site, json.dumps({"id": original, "restricted": True}))
    bot.poll()
    assert b"the last page" not in bot.stored()


def test_a_line_that_a_crash_cut_short_does_not_count(site, bot):
    id = site.file("Saving drops a page")
    bot_file(site.path).write_text(f'{{"id": "{id}", "time": "2026-03-02T09:00:00Z", "comm')
    bot.poll()
    assert len(site.bot_comments(id)) == 1


@pytest.mark.parametrize("field", ["assignee", "severity"])
def test_a_value_in_the_file_wins_over_the_bots(site, bot, original, field):
    report = bot.tracker.fetch(original)
    bot.tracker.apply(report, Edit(field, getattr(report, field), "the bot's"))
    site.change(original, by=site.people[1], **{field: "a person's"})
    assert getattr(bot.tracker.fetch(original), field) == "a person's"


def test_the_bots_own_write_does_not_bring_the_whole_file_again(site, bot, original):
    id = site.file("Saving drops a page")
    (page,) = bot.tracker.changes(None)
    bot.tracker.add_comment(bot.tracker.fetch(id), "Hello")
    (page,) = bot.tracker.changes(page.cursor)
    assert [(report.id, len(report.comments)) for report in page.reports] == [(id, 1)]


def test_the_watchdog_hears_from_a_start_that_meets_many_people(site, bot):
    id = site.file("Saving drops a page")
    for n in range(120):
        site.comment(id, "Me too.", by=f"visitor{n}@example.org")
    asked = [0]  # the accounts looked up after each heartbeat
    bot.tracker.people = lambda names: asked.append(asked.pop() + len(names)) or []
    bot.cycle_with(bot.tracker, bot.engine, heartbeat=lambda: asked.append(0)).poll()
    assert sum(asked) >= 120 and max(asked) <= 50


def test_a_closed_pipe_ends_a_dry_run_and_sets_no_report_aside(site, bot):
    class Closed:
        def append(self, text):
            raise BrokenPipeError

    id = site.file("Saving drops a page")
    bot.printed = Closed()
    with pytest.raises(BrokenPipeError):
        bot.start(dry_run=True).poll()
    assert bot.decision(id).state == "waiting"
