"""Who is behind the accounts: what each has done, and which are not people at all."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from triagebot.arrays import Array
from triagebot.config.vocabulary import Vocabulary
from triagebot.features.event_logs import TIME
from triagebot.features.events import EventType
from triagebot.features.roster import Account
from triagebot.features.timeline import Scope, Timeline, second

_OWN_DOING = (EventType.JOINED, EventType.FILED, EventType.FOLLOWED_UP)
_PART_TAKEN = (*_OWN_DOING, EventType.FIXED, EventType.ASSIGNED, EventType.DEFAULTED)


class Accounts(Mapping[str, Account]):
    """Maps the name of every account that had appeared by `now` to its record, on demand."""

    def __init__(self, timeline: Timeline, vocabulary: Vocabulary, now: float) -> None:
        self._timeline, self._vocabulary, self._now = timeline, vocabulary, second(now + 1)
        joined, filed = (
            len(timeline.log(Scope.ALL, 0, event_type, self._now))
            for event_type in (EventType.JOINED, EventType.FILED)
        )
        self._actors_known = joined > filed / 4  # many exports name nobody but the reporter
        self._known: dict[str, Account] = {}

    def __iter__(self) -> Iterator[str]:
        return (name for name in list(self._timeline.people.names) if name and name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Account:
        if name not in self._known:
            self._known[name] = self._account(name)
        return self._known[name]

    def _account(self, name: str) -> Account:
        logs = {
            event_type: log for event_type in _PART_TAKEN if len(log := self._log(name, event_type))
        }
        if not logs:
            raise KeyError(name)
        # Others can close a report in the name of someone who has left.
        signs = _OWN_DOING if self._actors_known else (*_OWN_DOING, EventType.FIXED)
        last = max(
            (int(logs[event_type][-1, TIME]) for event_type in signs if event_type in logs),
            default=None,
        )
        active = None if last is None else datetime.fromtimestamp(last, UTC)
        return Account(
            name, len(logs.get(EventType.FIXED, ())), active, self.why_not_a_person(name)
        )

    def not_people(self) -> dict[str, str]:
        return {name: one.not_a_person for name, one in self.items() if one.not_a_person}

    def why_not_a_person(self, name: str) -> str | None:
        count = {event_type: len(self._log(name, event_type)) for event_type in _PART_TAKEN}
        held = count[EventType.ASSIGNED] + count[EventType.DEFAULTED]
        done = sum(count[event_type] for event_type in _OWN_DOING)
        if self._vocabulary.is_named_like_inbox(name):
            return "an inbox: its name is in vocabulary.not_people"
        if self._actors_known and held >= 3 and done < held / 20:
            return "an inbox: it holds reports and hardly ever acts"
        if not self._actors_known and count[EventType.DEFAULTED] >= max(
            20, 10 * count[EventType.FIXED]
        ):
            return "an inbox: reports start with it and are fixed by others"
        if count[EventType.JOINED] >= 100 and not held and not count[EventType.FILED]:
            return "a robot or a triager: it comments a lot and has never held a report"
        return None

    def _log(self, name: str, event_type: EventType) -> Array:
        return self._timeline.log(Scope.PERSON, self._timeline.person(name), event_type, self._now)
