"""A person's decision is on record as soon as the tracker has confirmed it."""

import pytest

from adapters.triaging import Intent
from tests.fakes.sites import only
from triagebot.triage.conflicts import version
from triagebot.triage.deciding import Decider, Seen
from triagebot.triage.stops import always


class Killed(BaseException):
    """Nothing in the bot catches it."""


@only("bugzilla")
def test_a_kill_in_the_read_after_a_write_loses_no_decision_and_no_undo(site, bot, monkeypatch):
    id = site.file("Saving drops a page")
    triager = bot.tracker.triager(*site.add_triager("tess"))
    who, report, fetch = triager.person().name, bot.tracker.fetch(id), triager.tracker.fetch

    def decider_killed_after_a_write():
        writes = site.writes

        def fetch_or_die(id):
            if site.writes > writes:
                raise Killed
            return fetch(id)

        monkeypatch.setattr(triager.tracker, "fetch", fetch_or_die)
        return Decider(triager, who, bot.ledger, {}, site.now, always)

    seen, intent = Seen(report, version(report, who)), Intent("severity", site.severities[0])
    with pytest.raises(Killed):
        decider_killed_after_a_write().decide([seen], intent)
    (decision,) = bot.ledger.feedback.of(id)

    with pytest.raises(Killed):
        decider_killed_after_a_write().undo(decision, report)
    assert fetch(id).severity == report.severity
    assert bot.ledger.feedback.of(id)[0].undone
