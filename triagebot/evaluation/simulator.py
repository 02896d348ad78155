"""Puts a replayed answer through the daemon's rules and policy, as they would have run then."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from adapters.report import Report
from adapters.tracker import Defaults
from triagebot.config import Config
from triagebot.features.roster import Roster
from triagebot.ml.card import ModelCard
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.engine import Engine
from triagebot.tasks.selection import Context
from triagebot.triage import policy, rules

_RECENT = 20  # reports of a component, by which its default assignee is told


@dataclass(frozen=True)
class Turn:
    """The bot's one look at a report."""

    report: Report  # as it stood when the wait was over
    plan: policy.Plan
    due: bool  # the config asks for an answer to it
    new: bool  # nobody had triaged it first, and no robot filed it
    owned: bool  # a person had been given it


class PolicySimulator:
    """Decides on each replayed report as the daemon would have when its wait was over."""

    def __init__(
        self, config: Config, known: Sequence[Report], start: int, participants: rules.Participants
    ) -> None:
        # `answer_from`, absences and disabled accounts are facts of today, not of those days.
        self._config = config.model_copy(update={"answer_from": None})
        self._people = {
            name: replace(person, enabled=True) for name, person in participants.people.items()
        }
        self._participants = participants
        self._known = {report.id: report for report in known}
        self._first_assignees: dict[object, deque[str | None]]
        self._first_assignees = defaultdict(lambda: deque(maxlen=_RECENT))
        for report in known[:start]:
            self._note(report.as_filed())

    def turn(self, filed: Report, answer: Suggestion, card: ModelCard, engine: Engine) -> Turn:
        """Call it for each replayed report, in order."""
        config, now = self._config, filed.created + self._config.schedule.wait
        report, defaults = self._seen(filed.id, now), self._defaults(filed)
        self._note(filed)

        roster = Roster(config, engine.accounts(now), self._people, {}, now)

        citable = policy.citable_by_settings(lambda id: self._seen(id, now), config, report)
        due = rules.why_not_due(report, config) is None
        new = rules.why_no_comment(report, config, self._participants) is None
        plan = policy.Plan()
        if due and new:
            plan = policy.plan(Context(report, answer, card, config, roster, citable, defaults))
        owner = report.assignee
        owned = owner is not None and owner != defaults.assignee and not roster.not_a_person(owner)
        return Turn(report, plan, due, new, owned)

    def _seen(self, id: str, now: datetime) -> Report:
        """Links are not dated, and most were made in the very triage that is being replayed."""
        return replace(self._known[id].as_of(now), links=())

    def _note(self, filed: Report) -> None:
        self._first_assignees[filed.product, filed.component].append(filed.assignee)

    def _defaults(self, filed: Report) -> Defaults:
        """A tracker tells only today's default: take whoever most recent reports began with."""
        counts = Counter(self._first_assignees[filed.product, filed.component])
        return Defaults(next((name for name, n in counts.items() if n > _RECENT / 2), None))
