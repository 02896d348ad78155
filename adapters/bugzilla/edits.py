"""An `Edit` as the body of an update. An empty body means that there is nothing to do."""

import re
from typing import Any

from adapters.bugzilla import site
from adapters.bugzilla.api import Api
from adapters.bugzilla.fields import Json, see_also, whiteboard_tags
from adapters.tracker import Edit, Refused


def update_for(api: Api, bug: Json, edit: Edit, severity_field: str) -> dict[str, Any]:
    match edit.field:
        case "assignee":
            return {"assigned_to": edit.new} if edit.new else {"reset_assigned_to": True}
        case "severity":
            if severity_field not in bug:  # the server would ignore it, and report success
                raise Refused(f"no field {severity_field!r}: correct tracker.severity_field")
            return {severity_field: edit.new or "---"}
        case "link":
            return _link(see_also(bug, api.urlbase), edit)
        case "label":
            return _add_label(api, bug, edit.new) if edit.new else _drop_label(bug, edit.old or "")
    raise Refused(f"Bugzilla's adapter cannot change the field {edit.field!r}")


def _link(links: dict[str, str], edit: Edit) -> dict[str, Any]:
    if edit.new:
        return {} if edit.new in links else {"see_also": {"add": [edit.new]}}
    return {"see_also": {"remove": [links[edit.old]]}} if edit.old in links else {}


def _add_label(api: Api, bug: Json, label: str) -> dict[str, Any]:
    """A keyword, if the site has defined one of that name; else a tag on the whiteboard."""
    if label.casefold() in site.keywords(api):
        return {"keywords": {"add": [label]}}
    tag, whiteboard = label.strip("[]"), bug.get("whiteboard", "")
    # The whiteboard is replaced whole, so what others have put there is sent along.
    return (
        {}
        if tag in whiteboard_tags(whiteboard)
        else {"whiteboard": f"{whiteboard} [{tag}]".strip()}
    )


def _drop_label(bug: Json, label: str) -> dict[str, Any]:
    if label.casefold() in map(str.casefold, bug.get("keywords", ())):
        return {"keywords": {"remove": [label]}}
    tag = re.escape(label.strip("[]"))
    whiteboard, found = re.subn(rf" ?\[{tag}\]", "", bug.get("whiteboard", ""))
    return {"whiteboard": whiteboard.strip()} if found else {}
