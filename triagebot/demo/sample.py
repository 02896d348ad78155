"""Two years of an invented product's tracker, generated from a seed. Nobody in it is real."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

from msgspec.structs import replace

from adapters.report import Change, Comment, Person, Report
from triagebot.demo.bugs import TOPICS, Bug, describe, describe_vaguely, invent_bug

PRODUCT = "Larkspur"
END = datetime(2026, 6, 1, 9, tzinfo=UTC)
SPAN = timedelta(days=730)
BACKLOG = timedelta(days=9)  # nobody has looked at the reports of these last days
_MISFILED = 0.15  # of the reports that describe a bug


def _account(name: str) -> str:
    return f"{name.split()[0].lower()}@example.org"


_STAFF = (
    *("Amara Okafor", "Bruno Costa", "Chen Wei", "Dalia Haddad", "Emil Novak", "Farah Khan"),
    *("Goran Ilic", "Hana Sato", "Ines Duarte", "Jonas Berg"),  # the regular developers
    *("Lars Holm", "Nia Mensah", "Tess Moreau", "Buildbot"),
)
*DEVELOPERS, LEAVER, NEWCOMER, TRIAGER, ROBOT = map(_account, _STAFF)
PEOPLE = tuple(Person(_account(name), name) for name in _STAFF)
REPORTERS = tuple(f"user{n}@example.org" for n in range(1, 121))
INBOXES = {part: f"{part.lower()}-inbox@example.org" for part in (*TOPICS.values(), "General")}
_OWNERS = {topic: DEVELOPERS[n % len(DEVELOPERS)] for n, topic in enumerate(TOPICS)}


@dataclass(frozen=True)
class Sample:
    """The tracker as it stood at `end`, and four reports filed in the four minutes after."""

    end: datetime
    reports: tuple[Report, ...]
    original: Report  # the one of `reports` that `duplicate` repeats
    duplicate: Report
    severe: Report  # a crash or a loss of data, filed as normal
    misfiled: Report  # the one of `reports` that is open, and plainly in the wrong component
    vague: Report  # there is nothing useful to say about it
    empty: Report  # it says next to nothing
    burst: tuple[Report, ...]  # four people report one outage, right after the `arrivals`

    @property
    def arrivals(self) -> tuple[Report, ...]:
        return self.duplicate, self.severe, self.vague, self.empty


def generate(size: int = 1500, *, end: datetime = END, seed: int = 1) -> Sample:
    """The same size and seed give the same story, whenever it ends. It takes 50 reports or more."""
    story = _Story(Random(seed), end)
    ages = sorted(story.random.randrange(SPAN // timedelta(minutes=1)) for _ in range(size))
    reports = tuple(story.live(end - timedelta(minutes=age)) for age in reversed(ages[1:]))

    bug, original = next(
        (bug, report)
        for bug, report in reversed(story.originals)
        if bug.severity == "normal" and report.history
    )
    misfiled = story.misfile(story.file(end - timedelta(seconds=30), story.new_bug("normal")))
    severe = story.new_bug("critical")
    first, second, third, fourth = (end + timedelta(minutes=n) for n in (1, 2, 3, 4))
    return Sample(
        end=end,
        reports=(*reports, misfiled),
        misfiled=misfiled,
        original=original,
        duplicate=story.file(first, bug),
        severe=story.file(second, severe),
        vague=story.file(third, None),
        empty=replace(story.file(fourth, None), summary="crash", description="will add details"),
        burst=tuple(story.file_outage(fourth + timedelta(seconds=10 * n)) for n in (1, 2, 3, 4)),
    )


class _Story:
    def __init__(self, random: Random, end: datetime) -> None:
        self.random = random
        self._misfiling = Random(0)
        self.end = end
        self.originals: list[tuple[Bug, Report]] = []
        self._summaries: set[str] = set()
        self._last_id = 1000

    def live(self, created: datetime) -> Report:
        """A report filed at `created`, with all that happened to it until the end."""
        kind = self.random.choices(("duplicate", "vague", "new"), (12, 20, 68))[0]
        bug, original = None, None
        if kind == "duplicate" and self.originals:
            bug, original = self.random.choice(self.originals[-40:])
        elif kind != "vague":
            bug = self.new_bug()
        report = self.file(created, bug)
        if bug and (bug.severity == "enhancement" or self._chance(0.15)):
            report = replace(report, severity=bug.severity)  # the reporter got it right
        if bug and self._misfiling.random() < _MISFILED:
            report = self.misfile(report)
        if created < self.end - BACKLOG and not self._chance(0.003):
            triaged = self._triage(report, bug, original)
            hopeless = not bug and int(report.id) % 5 < 2  # two in five of the vague ones
            report = (_give_up(report) if hopeless else triaged).as_of(self.end)
        if bug and not original:
            self.originals.append((bug, report))
        return report

    def new_bug(self, severity: str | None = None) -> Bug:
        """One that is not easily taken for a recent one."""
        while True:
            bug = invent_bug(self.random, severity)
            if not any(
                bug.thing == other.thing and bug.symptom == other.symptom
                for other, _ in self.originals[-150:]
            ):
                return bug

    def file(self, created: datetime, bug: Bug | None) -> Report:
        summary = description = ""
        for _ in range(10):  # people seldom choose the very same words
            summary, description = (
                describe(self.random, bug) if bug else describe_vaguely(self.random)
            )
            if summary not in self._summaries:
                break
        self._summaries.add(summary)
        self._last_id += 1
        component = TOPICS[bug.topic] if bug else "General"
        return Report(
            id=str(self._last_id),
            created=created,
            summary=summary,
            description=description,
            product=PRODUCT,
            component=component,
            reporter=self.random.choice(REPORTERS),
            severity="normal",
            version=f"3.{8 - (self.end - created).days // 92}",
            os=self.random.choice(("Linux", "macOS", "Windows")),
            status="NEW",
            assignee=INBOXES[component],
            history=(),
        )

    def file_outage(self, created: datetime) -> Report:
        """People paste the same message, and little else."""
        message = "Could not reach the account server: its certificate has expired (error 4017)"
        return replace(
            self.file(created, None),
            summary="Sign-in fails: certificate has expired (error 4017)",
            description=f"Since this morning I cannot sign in. The dialog says:\n\n{message}",
        )

    def misfile(self, report: Report) -> Report:
        """Put it in another component, as a reporter does who picks one at random."""
        component = self._misfiling.choice([name for name in INBOXES if name != report.component])
        return replace(report, component=component, assignee=INBOXES[component])

    def _triage(self, report: Report, bug: Bug | None, original: Report | None) -> Report:
        time = self._after(report.created, days=2)
        report = _comment(report, time, TRIAGER)
        if bug and (component := TOPICS[bug.topic]) != report.component:
            report = _edit(report, time, TRIAGER, component=component, assignee=INBOXES[component])
        if bug and bug.severity != report.severity and self._chance(0.9):
            report = _edit(report, time, TRIAGER, severity=bug.severity)
        if original:
            report = _close(report, self._after(time, days=2), TRIAGER, "DUPLICATE")
            return replace(report, duplicate_of=original.id)
        if bug and self._chance(0.1):
            resolution = self.random.choice(("WONTFIX", "WORKSFORME"))
            return _close(report, self._after(time, days=20), TRIAGER, resolution)
        if self._chance(0.05):
            return _edit(report, time, TRIAGER, status="CONFIRMED")
        return self._fix(report, time, self._fixer(bug, time))

    def _fix(self, report: Report, time: datetime, fixer: str) -> Report:
        report = _edit(report, time, TRIAGER, assignee=fixer, status="ASSIGNED")
        time = self._after(time, days=5)
        report = _comment(report, time, fixer)
        if self._chance(0.4):
            time = self._after(time, days=2)
            report = _comment(report, time, report.reporter)
        time = self._after(time, days=14)
        return _close(_comment(report, time, ROBOT), time, fixer, "FIXED")

    def _fixer(self, bug: Bug | None, time: datetime) -> str:
        """Mostly the topic's owner. The leaver owned PDF export; the newcomer took over feeds."""
        age = (self.end - time).days
        team, owners = list(DEVELOPERS), dict(_OWNERS)
        if age > 385:
            team.append(LEAVER)
            owners["pdf"] = LEAVER
        if age < 100:
            team.append(NEWCOMER)
            owners["feeds"] = NEWCOMER
        return owners[bug.topic] if bug and self._chance(0.9) else self.random.choice(team)

    def _after(self, time: datetime, *, days: int) -> datetime:
        return time + timedelta(minutes=self.random.randrange(30, days * 24 * 60))

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability


def _give_up(report: Report) -> Report:
    """The triager asks for more, and closes the report when no answer comes."""
    time = report.created + timedelta(days=1)
    asked = _edit(_comment(report, time, TRIAGER), time, TRIAGER, status="NEEDINFO")
    return _close(asked, time + timedelta(days=14), TRIAGER, "INCOMPLETE")


def _comment(report: Report, time: datetime, author: str | None) -> Report:
    return replace(report, comments=(*report.comments, Comment(author=author, time=time)))


def _edit(report: Report, time: datetime, who: str, **fields: str) -> Report:
    changes = (
        Change(time=time, who=who, field=field, old=getattr(report, field), new=new)
        for field, new in fields.items()
    )
    return replace(report, history=(*(report.history or ()), *changes), **fields)


def _close(report: Report, time: datetime, who: str, resolution: str) -> Report:
    closed = _edit(report, time, who, status="RESOLVED", resolution=resolution)
    return replace(closed, resolved=time)
