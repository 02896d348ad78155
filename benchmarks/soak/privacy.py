"""Turns reports private, and looks for their words and their numbers afterwards."""

import os
import re
import subprocess
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.json import encode
from msgspec.structs import replace

from adapters.report import Report
from benchmarks.soak.replay import ReplayTracker
from benchmarks.soak.world import DAY, Check, World

_IN_THE_WAIT = timedelta(minutes=5)  # after a filing, and before the bot answers
_PURGED_WITHIN = 2 * DAY  # the sweep is daily, and a clock that was set back delays it by a day
_PLAIN_PHRASE = re.compile(r"[A-Za-z ]{25,60}")  # no format escapes any of it
_TRIES = 8  # new reports to choose among, for one with a close forerunner


class PrivateReports:
    """Each report that will turn private has a canary: words that are found nowhere else.

    One that is chosen in advance is given a made-up word. One that is chosen because the bot has
    quoted it is known by a phrase of its own.
    """

    def __init__(self, world: World, tracker: ReplayTracker, state_dir: Path) -> None:
        self._world, self._tracker, self._state_dir = world, tracker, state_dir
        self._turns = _choose(list(tracker.reports.values()), world)
        self._canaries = {id: _canary(number) for number, id in enumerate(self._turns)}
        self._unchecked: dict[str, datetime] = {}  # with the time of turning private
        self._purged: set[str] = set()
        for id, canary in self._canaries.items():
            tracker.reports[id] = _marked(tracker.reports[id], canary)

    def advance(self) -> None:
        world, private = self._world, self._tracker.private
        for id in [id for id, time in self._turns.items() if time <= world.now]:
            del self._turns[id]
            private.add(id)
            self._unchecked[id] = world.now
            world.events["reports turned private"] += 1
            # This shows that the search can find a canary at all.
            world.events["of them stored"] += bool(_search(self._state_dir, [self._canaries[id]]))

    def check_comment(self, id: str, text: str) -> None:
        """Call this before anything more goes out of sight."""
        tracker = self._tracker
        words = set(re.findall(r"#?[\w-]+", text))
        for other in tracker.reports.values():
            is_named = f"#{other.name}" in words if other.name.isdigit() else other.name in words
            if (is_named or other.id == id) and not tracker.shows(other.id):
                self._world.fail(Check.PRIVATE_CITED, f"{other.id} in the comment on {id}")
            elif is_named and other.id not in self._canaries:
                self._follow_quotation(other, text)

    def check_purges(self, steady_since: datetime, *, again: bool = False) -> None:
        """Call this after a good poll. With `again` it searches though no new purge is due."""
        world, tracker = self._world, self._tracker
        if tracker.lost_product:  # its reports can be neither checked nor edited
            return
        limit = world.now - _PURGED_WITHIN
        due = {id for id, time in self._unchecked.items() if max(time, steady_since) <= limit}
        self._unchecked = {id: time for id, time in self._unchecked.items() if id not in due}
        self._purged |= due
        if not self._purged or not (due or again):
            return
        ids = {self._canaries[id]: id for id in self._purged}
        for file, canary in _search(self._state_dir, ids):
            world.fail(Check.PRIVATE_KEPT, f"those of {ids[canary]} in {file}")
        for id in filter(tracker.shows, tracker.comments):
            text = " ".join(comment.text for comment in tracker.comments[id]).lower()
            for canary in (canary for canary in ids if canary in text):
                world.fail(Check.PRIVATE_KEPT, f"those of {ids[canary]} in the comment on {id}")

    def _follow_quotation(self, quoted: Report, comment: str) -> None:
        world, phrase = self._world, _PLAIN_PHRASE.search(quoted.summary)
        if phrase and phrase[0] in comment and world.happens(world.odds.private_quoted):
            canary = phrase[0].lower()
            others = (r for r in self._tracker.reports.values() if r.id != quoted.id)
            if not any(canary.encode() in encode(report).lower() for report in others):
                world.events["quoted reports chosen to turn private"] += 1
                self._canaries[quoted.id] = canary
                self._turns[quoted.id] = min(world.now + DAY, world.end)


def _choose(reports: Sequence[Report], world: World) -> dict[str, datetime]:
    """Choose which reports turn private, and when: at the moments that are worst for the bot."""
    random = world.random
    new = [report for report in reports if report.created >= world.now]
    words = {report.id: set(report.summary.lower().split()) for report in reports}

    def likeness(report: Report, older: Report) -> float:
        own, other = words[report.id], words[older.id]
        return (report.duplicate_of == older.id) + len(own & other) / (len(own | other) or 1)

    def forerunner(report: Report) -> tuple[float, str, datetime]:
        before = report.created - DAY
        found = ((likeness(report, r), r.id, report.created) for r in reports if r.created < before)
        return max(found, default=(0, report.id, report.created))

    turns = {}
    for number in range(round(len(new) * world.odds.private)):
        if number % 2 == 0:  # just before the bot would cite it
            _, id, time = max(map(forerunner, random.choices(new, k=_TRIES)))
            turns[id] = time + _IN_THE_WAIT
        else:  # in its own wait, or soon after its answer
            report = random.choice(new)
            turns[report.id] = min(report.created + random.choice((_IN_THE_WAIT, DAY)), world.end)
    return turns


def _canary(number: int) -> str:
    """It is all consonants, so that it stays whole when text is split into words and stemmed."""
    return "zqx" + f"{number:05}".translate(str.maketrans("0123456789", "bcdfghjkmn")) + "x"


def _marked(report: Report, canary: str) -> Report:
    def mark(text: str | None) -> str | None:
        return text and f"{canary} {text}"

    history = report.history and tuple(
        replace(c, old=mark(c.old), new=mark(c.new)) if c.field in ("summary", "description") else c
        for c in report.history
    )
    summary, description = mark(report.summary), mark(report.description)
    return replace(report, summary=summary, description=description, history=history)


def _search(folder: Path, words: Collection[str]) -> set[tuple[str, str]]:
    """Return each file below the folder with each of the words that it holds.

    Another process reads them: closing a database's file in this one would release its locks.
    """
    command = ["grep", "--recursive", "--text", "--ignore-case", "--only-matching", "-F"]
    found = subprocess.run(
        [*command, "\n".join(words), "."],
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},
        capture_output=True,
        text=True,
        check=False,
    )
    if found.returncode > 1:
        raise RuntimeError(f"the state folder could not be searched: {found.stderr}")
    lines = (line.rpartition(":") for line in found.stdout.splitlines())
    return {(file.removeprefix("./"), word.lower()) for file, _, word in lines}
