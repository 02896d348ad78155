"""A site's products: their components, versions, milestones and flag types."""

from collections.abc import Collection
from typing import Any

from adapters.bugzilla.api import Api
from adapters.bugzilla.fields import Json
from adapters.tracker import Place, Refused

# Versions that claim nothing about the bug, best first.
NEUTRAL_VERSIONS = ("unspecified", "---", "unknown", "other", "trunk", "main", "master", "rawhide")


def places(api: Api, names: Collection[str] = (), kind: str = "selectable") -> list[Place]:
    """Return the open components of these products, or of all that are of this `kind`."""
    which: dict[str, Any] = {"names": list(names)} if names else {"type": kind}
    fields = "name,is_active,components.id,components.name,components.is_active"
    return [
        Place(product["name"], component["name"], str(component["id"]))
        for product in api.get("product", "products", include_fields=fields, **which)
        if product.get("is_active", True)
        for component in product["components"]
        if component.get("is_active", True)
    ]


def releases(api: Api, name: str) -> Json:
    """Return the product's versions and milestones."""
    return _product(api, name, "versions,milestones,default_milestone")


def version_in(product: Json, present: str | None) -> str | None:
    """Choose the version for a bug that moves here: its own, a neutral one, or the last."""
    versions = {name.casefold(): name for name in _active(product.get("versions", ()))}
    for wanted in ((present or "").casefold(), *NEUTRAL_VERSIONS):
        if wanted in versions:
            return versions[wanted]
    return next(reversed(versions.values()), present)


def milestone_in(product: Json, present: str) -> str:
    if present in _active(product.get("milestones", ())):
        return present
    return str(product.get("default_milestone") or "---")


def flag_types(api: Api, name: str) -> dict[str, list[Json]]:
    """Return the types of flag that a bug can have, by component."""
    product = _product(api, name, "components.name,components.flag_types")
    return {c["name"]: c.get("flag_types", {}).get("bug", []) for c in product["components"]}


def _product(api: Api, name: str, fields: str) -> Json:
    for product in api.get("product", "products", names=[name], include_fields=fields):
        return dict(product)
    raise Refused(f"The product {name} does not exist, or is hidden from you.")


def _active(values: Collection[Json]) -> list[str]:
    ordered = sorted(values, key=lambda value: value.get("sort_key", 0))
    return [value["name"] for value in ordered if value.get("is_active", True)]
