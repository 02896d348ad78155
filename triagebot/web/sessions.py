"""Who is signed in, and what each of them may see. Their keys are only here, in memory."""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from time import monotonic

from adapters.report import Person
from adapters.tracker import ListsProducts, LoginFailed, Tracker, Unavailable
from adapters.triaging import SignsPeopleIn, Triager
from triagebot.config import Config
from triagebot.config.vocabulary import among
from triagebot.errors import UserError
from triagebot.ingest.access import FRESH

_FRESH = FRESH.total_seconds()
_RENEWED_AFTER = _FRESH * 0.6  # ahead of time, so that no request waits for it
_IN_USE = 1800  # seconds after its last request, for which a sign-in's checks are renewed
_ATTEMPTS, _ALL_ATTEMPTS, _ATTEMPTS_WINDOW = 5, 50, 300  # failed ones, from one address and all


class TooManyAttempts(Exception):
    """Signing in has failed too often of late."""


class _Answers:
    """Remembers for a few minutes which names the tracker has shown to a person."""

    def __init__(self, ask: Callable[[Collection[str]], set[str]]) -> None:
        self._ask = ask
        self._known: dict[str, tuple[float, bool]] = {}

    def __call__(self, names: Collection[str], lasting: float = _FRESH) -> set[str]:
        now, known = monotonic(), self._known
        if due := [name for name in names if name not in known or now - known[name][0] > lasting]:
            shown = self._ask(due)
            known.update((name, (now, name in shown)) for name in due)
        return {name for name in names if known[name][1]}


class Session:
    """One person's sign-in."""

    def __init__(self, triager: Triager, person: Person, lasts: float) -> None:
        self.triager, self.person = triager, person
        self.csrf = secrets.token_urlsafe()
        self.used = self.admitted = monotonic()
        self.ends = monotonic() + lasts
        self.listed: Collection[str] = ()  # the reports behind the list that they last saw
        tracker = triager.tracker
        self.visible = _Answers(tracker.visible)
        self.readable_products = _Answers(
            tracker.readable_products if isinstance(tracker, ListsProducts) else set
        )


class Sessions:
    """All sign-ins. They end with the process."""

    def __init__(self, config: Config, tracker: Tracker) -> None:
        if not isinstance(tracker, SignsPeopleIn):
            raise UserError("this tracker's adapter cannot sign people in: see docs/adapters.md")
        self._tracker, self._web = tracker, config.web
        self.login_label = tracker.login_label
        # A file has no accounts, so whoever can read the server's output may sign in.
        self.token = secrets.token_urlsafe() if config.tracker.kind == "local" else None
        if not (self.token or self._web.groups or self._web.people):
            raise UserError(
                'nobody may sign in yet: under [web], set groups = ["..."] or people = ["..."]'
            )
        self._by_cookie: dict[str, Session] = {}
        self._attempts: deque[tuple[float, str]] = deque(maxlen=_ALL_ATTEMPTS)
        self._counting = threading.Lock()

    def sign_in(self, key: str, login: str | None, address: str) -> str:
        """Return the cookie's value, or raise `LoginFailed`."""
        attempt = self._count_attempt(address)
        if self.token and not secrets.compare_digest(key.encode(), self.token.encode()):
            raise LoginFailed("open the link that `triagebot serve` printed when it started")
        if not key.isascii() or not key.isprintable() or not key:
            raise LoginFailed("that is no key: copy it again, without anything around it")
        triager = self._tracker.triager(key, None if self.token else login)
        person = triager.person()
        self._admit(triager, person)
        with self._counting, suppress(ValueError):
            self._attempts.remove(attempt)
        cookie, lasts = secrets.token_urlsafe(), self._web.sign_in_lasts.total_seconds()
        self._by_cookie[cookie] = Session(triager, person, lasts)
        return cookie

    def get(self, cookie: str) -> Session | None:
        """Return the sign-in, if it has not ended and the person may still be here."""
        if (session := self._by_cookie.get(cookie)) and self._holds(cookie, session, _FRESH):
            session.used = monotonic()
            return session
        return None

    def sign_out(self, cookie: str) -> None:
        self._by_cookie.pop(cookie, None)

    def renew(self) -> None:
        """Drop the keys of ended sign-ins, and check ahead for those in use."""
        for cookie, session in list(self._by_cookie.items()):
            in_use = monotonic() - session.used < _IN_USE
            with suppress(Unavailable, LoginFailed):  # their next request meets it again
                if self._holds(cookie, session, _RENEWED_AFTER if in_use else None) and in_use:
                    session.visible(session.listed, _RENEWED_AFTER)

    def _holds(self, cookie: str, session: Session, lasting: float | None) -> bool:
        try:
            if monotonic() >= session.ends:
                raise LoginFailed("the sign-in has ended")
            if lasting and monotonic() - session.admitted > lasting:
                self._admit(session.triager, session.triager.person())
                session.admitted = monotonic()
        except LoginFailed:
            self.sign_out(cookie)
            return False
        return True

    def _admit(self, triager: Triager, person: Person) -> None:
        if self.token or among(person.name, self._web.people):
            return
        if not any(among(group, self._web.groups) for group in triager.groups()):
            raise LoginFailed(
                f"{person.name} is not among those who may triage here: ask the administrator to"
                " add you to web.groups or web.people"
            )

    def _count_attempt(self, address: str) -> tuple[float, str]:
        """An attempt counts from its start, so that many at once do not get past the limit."""
        with self._counting:
            recent = [at for time, at in self._attempts if monotonic() - time < _ATTEMPTS_WINDOW]
            if recent.count(address) >= _ATTEMPTS or len(recent) >= _ALL_ATTEMPTS:
                raise TooManyAttempts
            self._attempts.append(attempt := (monotonic(), address))
        return attempt
