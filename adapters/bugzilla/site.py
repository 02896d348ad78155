"""What a site says about itself: accounts, products, fields and rights."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from urllib.parse import quote

from adapters.bugzilla.api import MOZILLAS_API, NO_SUCH_OBJECT, Api, Rejected
from adapters.bugzilla.bugs import batches, each_known
from adapters.bugzilla.fields import COLUMNS, Json
from adapters.http import this_hour
from adapters.report import Person, Report
from adapters.tracker import Finding, LoginFailed, TrackerError

NAMES_PER_URL = 50
NO_SEE_ALSO = "this Bugzilla shows no See Also field, so links cannot be made: unset actions.link"


def account(api: Api, user: str) -> str | None:
    """Most routes serve a caller whose key got lost on the way as anonymous. These two tell."""
    if not api.key():
        return None
    if api.dialect() in MOZILLAS_API:
        return str(api.get("whoami", "name", str))
    if not user or not api.get("valid_login", "result", bool, login=user):
        raise LoginFailed(
            f"the API key is not that of tracker.user {user!r}: set that to the key's login,"
            " in the same letter case"
        )
    return user


def people(api: Api, names: Collection[str]) -> list[Person]:
    def read(batch: list[str]) -> list[Json]:
        return list(api.get("user", "users", names=batch, include_fields=fields))

    fields = "name,real_name,can_login"
    # Some sites show anonymous callers logins without the domain, which cannot be looked up.
    logins = [name for name in names if "@" in name or api.key()]
    users: dict[str, Json] = {name.casefold(): {} for name in set(names).difference(logins)}
    for batch in batches(logins, NAMES_PER_URL):
        found = each_known(batch, NO_SUCH_OBJECT, read)
        users.update((user["name"].casefold(), user) for user in found)
    return [_person(name, users.get(name.casefold(), {"can_login": False})) for name in names]


def _person(name: str, user: Json) -> Person:
    # Anonymous callers are not told who is disabled.
    return Person(name, user.get("real_name") or None, enabled=bool(user.get("can_login", True)))


class DefaultAssignees:
    """Keeps each product's for an hour: stock Bugzilla tells them only all at once."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._by_component = lru_cache(256)(self._read)

    def of(self, report: Report) -> str | None:
        if not (report.product and report.component):
            return None
        return self._by_component(report.product, this_hour()).get(report.component) or None

    def _read(self, product: str, hour: int) -> dict[str, str | None]:
        fields = "components.name,components.default_assigned_to"
        products = self._api.get("product", "products", names=product, include_fields=fields)
        return {c["name"]: c.get("default_assigned_to") for p in products for c in p["components"]}


def levels(api: Api, field: str) -> list[str]:
    """Return the field's values in the order of its drop-down list."""
    column = next((column for column, name in COLUMNS.items() if name == field), field)
    with suppress(Rejected):
        fields = api.get(f"field/bug/{quote(column, safe='')}", "fields")
        return [v["name"] for found in fields for v in found.get("values", ()) if v.get("name")]
    return []


def keywords(api: Api) -> set[str]:
    fields = api.get("field/bug/keywords", "fields")
    return {value["name"].casefold() for field in fields for value in field.get("values", ())}


def readable_products(api: Api) -> set[str]:
    """A product that is only `accessible` may be open for filing bugs, and closed for reading."""
    products = api.get("product", "products", type="selectable", include_fields="name")
    return {product["name"] for product in products}


def require_products(api: Api, names: Collection[str]) -> None:
    """A search in a misspelt product would just find nothing."""
    for finding in _check_products(api, names):
        if not finding.ok:
            raise TrackerError(f"{finding.subject}: {finding.detail}")


def check(
    api: Api, user: str | None, products: Collection[str], field: str, edits: Collection[str]
) -> list[Finding]:
    return [
        Finding("dialect", True, f"{api.dialect().value} Bugzilla"),
        *_check_products(api, products),
        _check_field(api, field),
        *(_check_see_also(api, products) if "link" in edits else ()),
        *(_check_rights(api, user, edits) if user else ()),  # a dry run needs none
    ]


def _check_products(api: Api, names: Collection[str]) -> Iterator[Finding]:
    if not names:
        return
    products = api.get("product", "products", type="accessible", include_fields="name")
    known = {product["name"] for product in products}
    for name in names:
        if name in known:
            yield Finding(f"product {name}", True, "can be read")
        else:
            hint = f"correct tracker.products{_hint(name, known)}, or grant access"
            yield Finding(f"product {name}", False, f"unknown, or hidden from the bot: {hint}")


def _check_field(api: Api, name: str) -> Finding:
    fields = api.get("field/bug", "fields", include_fields="name")
    known = {COLUMNS.get(field["name"], field["name"]) for field in fields}
    if name in known:
        return Finding(f"field {name}", True, "plays severity")
    hint = f"correct tracker.severity_field{_hint(name, known)}"
    return Finding(f"field {name}", False, f"no such field: {hint}")


def _check_see_also(api: Api, products: Collection[str]) -> Iterator[Finding]:
    bugs = api.get("bug", "bugs", product=list(products), limit=1, include_fields="id,see_also")
    if bugs and "see_also" not in bugs[0]:
        yield Finding("field see_also", False, NO_SEE_ALSO)


def _check_rights(api: Api, user: str, edits: Collection[str]) -> Iterator[Finding]:
    yield Finding("right: comment", True, "any account may, unless the product is read-only")
    users = api.get("user", "users", names=user, include_fields="groups")
    may_edit = any(group["name"] == "editbugs" for own in users for group in own["groups"])
    for edit in edits:
        detail = "is in editbugs" if may_edit else "must be added to the group editbugs"
        yield Finding(f"right: {edit}", may_edit, f"{user} {detail}")


def _hint(name: str, known: Collection[str]) -> str:
    return "".join(f" (did you mean {near!r}?)" for near in get_close_matches(name, known, n=1))
