"""Who can be suggested as a fixer, and the administrator's corrections to that."""

from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches

from msgspec import Struct
from rich.table import Table

from triagebot.errors import UserError
from triagebot.features.roster import Roster
from triagebot.formats import person
from triagebot.triage.context import AppContext
from triagebot.views.screen import line, table


class Member(Struct, frozen=True):
    """One account, as `people` lists it."""

    name: str
    display_name: str
    other_accounts: tuple[str, ...]
    fixes: int
    last_active: datetime | None
    why_not: str | None  # None for one who can be suggested


def members(roster: Roster, *, everyone: bool) -> list[Member]:
    """Those who can be suggested come first. Mere reporters are listed only for `everyone`."""
    listed = [
        Member(
            name=name,
            display_name=roster.display_name(name),
            other_accounts=roster.config.people.same_person.get(name, ()),
            fixes=account.fixes,
            last_active=account.last_active,
            why_not=roster.why_not(name),
        )
        for name, account in roster.accounts.items()
        if everyone or account.fixes or name in roster.absences or roster.not_a_person(name)
    ]
    return sorted(listed, key=lambda member: (bool(member.why_not), -member.fixes, member.name))


def as_table(listed: Sequence[Member]) -> Table:
    rows = table("Person", "Fixes", "Last active", "Suggested")
    rows.columns[1].justify = "right"
    rows.columns[1].no_wrap = rows.columns[2].no_wrap = True
    for member in listed:
        rows.add_row(
            line(person(member.display_name, member.name, *member.other_accounts)),
            f"{member.fixes:,}",
            f"{member.last_active:%Y-%m-%d}" if member.last_active else "",
            line(f"no: {member.why_not}", "yellow") if member.why_not else line("yes", "green"),
        )
    return rows


def mark_absent(
    app: AppContext, typed: str, until: datetime | None, since: datetime | None = None
) -> str:
    """Away until then, or with None, excluded. Returns how the person now stands."""
    roster = app.roster()
    name = _account(roster, typed)
    if until and name in roster.absences and roster.absences[name] is None:
        raise UserError(
            f"{name} is excluded, and would return after a time away: "
            "if you mean that, run `triagebot people back` first"
        )
    if since and until and since >= until:
        raise UserError("--from must come before --until")
    app.ledger.absences.set(name, until, since)
    if since and since > app.now:
        return f"From {since:%Y-%m-%d}, {_standing(app.roster(since), name)}"
    return _standing(app.roster(), name)


def mark_back(app: AppContext, typed: str) -> str:
    name = _account(app.roster(), typed)
    for account in (name, *app.config.people.same_person.get(name, ())):
        app.ledger.absences.clear(account)
    return _standing(app.roster(), name)


def _standing(roster: Roster, name: str) -> str:
    who, why_not = person(roster.display_name(name), name), roster.why_not(name)
    return f"{who} is not suggested: {why_not}." if why_not else f"{who} can be suggested."


def _account(roster: Roster, typed: str) -> str:
    """A login goes before a display name, which anyone can choose."""
    joined = roster.config.people.same_person
    owners = {other: name for name, others in joined.items() for other in others}
    logins = {*roster.accounts, *roster.people, *roster.absences, *owners}
    wanted = typed.strip().casefold()
    found = (
        logins & {typed}
        or {login for login in logins if login.casefold() == wanted}
        or {login for login in logins if roster.display_name(login).casefold() == wanted}
    )
    names = sorted({owners.get(login, login) for login in found})
    if len(names) > 1:
        raise UserError(f'"{typed}" could be {" or ".join(names)}: give the login')
    if not names:
        spellings = {s.casefold(): s for n in sorted(logins) for s in (n, roster.display_name(n))}
        close = [s for s in spellings if wanted and wanted in s][:3]
        close = close or get_close_matches(wanted, spellings)
        guesses = " or ".join(f'"{spellings[spelling]}"' for spelling in close)
        hint = f"did you mean {guesses}?" if close else "see `triagebot people --all`"
        raise UserError(f'nobody has the login or display name "{typed}": {hint}')
    return names[0]
