"""One name for each priority, status, type and resolution, found by its id.

An issue's fields are in the account's language. Its changelog is untranslated, and keeps the names
that the values had at the time.
"""

from collections.abc import Mapping

from adapters.jira.values import Json, text

Names = Mapping[str, Mapping[str, str]]  # by field, then by id

_FIELDS = ("priority", "status", "issuetype", "resolution")
_STOCK_RESOLUTIONS = ("fixed", "done", "duplicate")


def with_one_name_each(issue: Json, names: Names) -> Json:
    """Return the issue with a changelog that spells each value as `names` and the fields do.

    A resolution goes the other way, since the bot knows what it means by its untranslated name.
    """
    log = issue.get("changelog")
    if not log:
        return issue
    fields = dict(issue["fields"])
    if logged := _logged_resolution(fields.get("resolution"), log["histories"]):
        fields["resolution"] = {**fields["resolution"], "name": logged}
    known = {field: {**names.get(field, {}), **_by_id(fields.get(field))} for field in _FIELDS}
    entries = [
        {**entry, "items": [_renamed(item, known) for item in entry["items"]]}
        for entry in log["histories"]
    ]
    return {**issue, "fields": fields, "changelog": {**log, "histories": entries}}


def changed_fields(issue: Json) -> set[str]:
    """Name the built-in fields that the issue's changelog mentions."""
    entries = (issue.get("changelog") or {}).get("histories", ())
    return {_field(item) for entry in entries for item in entry["items"]}


def _by_id(value: object) -> dict[str, str]:
    if isinstance(value, dict) and value.get("id") and value.get("name"):
        return {str(value["id"]): value["name"]}
    return {}


def _logged_resolution(resolution: object, entries: list[Json]) -> str | None:
    for id, name in _by_id(resolution).items():
        for item in (item for entry in entries for item in entry["items"]):
            is_this = _field(item) == "resolution" and item.get("to") == id
            if is_this and name.casefold() not in _STOCK_RESOLUTIONS:
                return text(item.get("toString"))
    return None


def _renamed(item: Json, known: Names) -> Json:
    names = known.get(_field(item), {})
    ends = (end for end in ("from", "to") if item.get(end) in names)
    return item | {f"{end}String": names[item[end]] for end in ends}


def _field(item: Json) -> str:
    return "" if item.get("fieldtype") == "custom" else str(item.get("field", "")).casefold()
